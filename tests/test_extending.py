"""A new kind needs only a model that predicts, and a new analysis only its own folder."""

import sys
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from rfcli import Experiment
from rfcli.analyses import result as results
from rfcli.analyses.result import Analysis
from rfcli.explain.rerouting import Sets
from rfcli.explain.swaps import Swapper
from rfcli.metrics.names import TOLERANCES, scale_of
from rfcli.models.kind import KINDS, Kind
from rfcli.render.document import DisplayTable, Section
from rfcli.runs.record import Summary
from rfcli.task import TASKS
from rfcli.words import Words
from tests.models.samples import fitted, mixed


@dataclass(frozen=True)
class Neighbours:
    x: np.ndarray
    answers: np.ndarray

    def predict(self, x, jobs=1):
        distance = np.square(x[:, None] - self.x).sum(axis=2)
        return self.answers[distance.argsort(axis=1)[:, :7]].mean(axis=1)


def fit(settings, sample, **_):
    is_class = sample.task.predicts_classes
    return Neighbours(sample.x, np.eye(sample.outputs)[sample.y] if is_class else sample.y[:, None])


@pytest.mark.parametrize("generator", ["xor", "friedman1"])
@pytest.mark.filterwarnings("ignore:No SHAP values")
def test_a_bare_model_works_in_every_analysis(generator, monkeypatch):
    monkeypatch.setitem(sys.modules, "rfcli.models.kinds.near", SimpleNamespace(fit=fit))
    monkeypatch.setitem(KINDS, "near", Kind("near.fit"))
    study = Experiment(
        "rectangle", data={"generator": generator, "rows": 240, "noise_features": 1},
        model={"kind": "near"}, sweep={"grid": None, "repeats": 1, "metric": "auto"}, jobs=1,
        importance={"metric": "auto", "repeats": 2, "shap": True},
    )  # fmt: skip
    with pytest.warns(UserWarning, match="no stored form"):
        assert study.train().scores.skill() is not None
    ranking = study.importance().tables["importance"]
    assert ranking["feature"].iloc[0].startswith("x") and ranking["low"].iloc[0] > 0
    assert "near" in study.sweep().tables["sweep"]["model"].tolist()
    assert "leans most on" in study.report("report", figures=False).read_text("utf-8")


class Spread(Summary):
    widest: str


def spreads(draft):
    dataset = draft.session.dataset
    table = pd.DataFrame({"feature": dataset.schema.features, "sd": dataset.train.x.std(axis=0)})
    draft.tables["spread"] = table
    return Spread(widest=table.loc[table["sd"].idxmax(), "feature"])


def spread_section(result, say):
    rows = [[name, f"{sd:.2f}"] for name, sd in result.table("spread").to_numpy()]
    table = DisplayTable("Spread of each", ["Feature", "SD"], rows, "lr")
    return Section("Spread", texts=[f"Widest: {result.summary.widest}"], tables=[table])


def test_an_analysis_gets_a_folder_a_view_and_a_place_in_the_report(monkeypatch):
    module = SimpleNamespace(ANALYSIS=Analysis("spread", Spread, spreads, spread_section))
    monkeypatch.setitem(sys.modules, "rfcli.analyses.spread.section", module)
    for user in ("analyses.result", "report.studies", "report.chapters"):
        monkeypatch.setattr(f"rfcli.{user}.ANALYSES", (*results.ANALYSES[:5], "spread"))
    study = Experiment("rectangle", model={"trees": 5}, sweep={"grid": None, "repeats": 1})
    result = study.run("spread")
    assert "Spread of each" in result._repr_html_()
    assert (result.save("run") / "spread.csv").is_file()
    for source in (study, Experiment("run")):
        page = source.report(figures=False).read_text("utf-8")
        assert f"Widest: {result.summary.widest}" in page


def test_the_plain_way_of_swapping_agrees_with_the_quick_one():
    sample = mixed(rows=30, classes=3)
    predictor = fitted(sample, trees=5).predictor
    bare = replace(predictor, model=SimpleNamespace(predict=predictor.model.predict))
    sets, donors = Sets.of([[0, 2]], 3), np.array([np.roll(np.arange(30), k) for k in (1, 7)])
    quick, plain = (Swapper(each, sets).scores(sample.x, donors) for each in (predictor, bare))
    np.testing.assert_allclose(plain, quick, atol=1e-12)


@pytest.mark.parametrize("task", TASKS.values(), ids=str)
def test_a_task_has_declared_its_metrics_and_its_words(task):
    words = Words("zh")
    named = {task.headline, task.skill_metric, *task.swept_metrics, *task.quoted_metrics}
    for metric in named | {*task.metrics, *task.other_metrics}:
        assert scale_of(metric) and words.has(f"metric.{metric}")
    assert task.smooth_loss in (None, *TOLERANCES)
    keys = [f"task.{task}", f"output.{task}", f"text.data_{task}"]
    keys += [f"answer.guess_{task}", f"text.guess_{task}"] * task.is_supervised
    keys += [f"own_output.{task.output}"] * bool(task.output)
    keys += [f"label.target_{task}"] * task.is_indirect
    keys += [f"role.{key}" for key in task.companion_keys]
    assert [key for key in keys if not words.has(key)] == []
