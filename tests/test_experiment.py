"""The library gives what the commands give, and prints and writes nothing unless asked."""

import json
from collections import Counter
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from rfcli import Experiment, InputError
from rfcli.runs.folder import RunFolder
from tests.data.tables import mixed, saved
from tests.running import rf

FRAME = mixed(120).assign(y=lambda frame: np.where(frame["amount"] > 1800, "=yes", "no"))
QUICK = {"model": {"trees": 20}, "sweep": {"repeats": 2}, "importance": {"repeats": 2}}
OPTIONS = ("--trees", 20, "--set", "sweep.repeats=2", "--set", "importance.repeats=2")


def experiment(**sections):
    return Experiment(FRAME, target="y", **QUICK | sections)


def results_in(folder):
    own = (path for path in folder.iterdir() if path.suffix in (".csv", ".npz", ".jsonl", ".txt"))
    return {path.name: path.read_bytes() for path in own}


@pytest.mark.parametrize("name", ["data", "train", "sweep", "importance"])
def test_a_frame_gives_the_commands_folder(name, capsys):
    result = getattr(experiment(), name)()
    assert result.findings is not None and result._repr_html_().count("<table") > 0
    assert (list(Path().iterdir()), *capsys.readouterr()) == ([], "", "")
    options = OPTIONS[2:] + (("--set", "model.trees=20") if name == "sweep" else OPTIONS[:2])
    theirs = rf(name, saved(FRAME), "--target", "y", *options, "--no-figures").folder
    assert results_in(result.save("ours", figures=False)) == results_in(theirs)
    run = RunFolder.open(theirs)
    assert sorted(result.tables) == run.table_names
    for table in result.tables:
        pd.testing.assert_frame_equal(result.tables[table], run.read_table(table))
    assert [finding._asdict() for finding in result.findings] == run.info["findings"]


def test_a_saved_frame_can_be_checked_reopened_and_used_by_the_commands():
    result = experiment().train()
    result.save("run", figures=False)
    assert rf("report", "run", "--check").status == 0
    assert rf("predict", "run", saved(FRAME), "--no-figures").status == 0
    again = Experiment("run").train()
    assert "Using the run's saved model." in again.notes
    assert again.tables["metrics"].equals(result.tables["metrics"])


def test_figures_are_drawn_on_demand_with_names_as_typed():
    result = Experiment(FRAME.rename(columns={"amount": "$a_$"}), "y", **QUICK).train()
    assert {"roc", "mdi"} <= set(result.figures) and isinstance(result.figures["mdi"], Figure)
    assert result.figures["mdi"]._repr_png_()[0].startswith(b"\x89PNG")
    assert "$a_$" in [label.get_text() for label in result.figures["mdi"].axes[0].get_yticklabels()]
    with pytest.raises(KeyError, match=r"Choose from.*roc"):
        result.figures["rock"]


def test_the_notebook_view_keeps_users_text_as_text():
    hostile = FRAME.rename(columns={"amount": "<script>"})
    page = Experiment(hostile, "y", **QUICK).importance()._repr_html_()
    assert "<script>" not in page and "&lt;script&gt;" in page


def test_the_model_predicts_and_a_new_table_is_scored():
    study, new = experiment(), FRAME.assign(age=FRAME["age"] + 0.5)[:30]
    with pytest.warns(UserWarning, match="Outside the training range"):
        result = study.predict(new.assign(amount=new["amount"] * 1.5), explain=True)
    assert len(result.tables["predictions"]) == len(result.tables["shap"]) == 30
    assert "accuracy" in result.tables["metrics"]["metric"].tolist()
    assert (study.train().model.predict(new) == new["y"]).mean() > 0.9


def test_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="Dropped 3 rows") as caught:
        Experiment(FRAME.assign(y=FRAME["y"].mask(FRAME.index < 3)), target="y").data()
    assert [Path(each.filename) for each in caught] == [Path(__file__)]


def test_the_frame_is_left_alone_and_its_categories_are_categories():
    frame = FRAME.assign(code=pd.Categorical(np.arange(120) % 3))[::-1]
    before = frame.copy()
    columns = Experiment(frame, target="y").data().tables["columns"].set_index("column")
    assert columns.loc["code", "type"] == "category" and frame.equals(before)


def test_keywords_are_laid_over_a_preset_key_by_key():
    config = Experiment("moons", data={"rows": np.int64(90)}, seed=3, compare=["linear"]).config
    assert (config.data.generator, config.data.rows, config.seed) == ("moons", 90, 3)
    assert [model.kind for model in config.compare] == ["linear"]
    assert Experiment("moons", data={"task": "anomaly"}).config.model.kind == "isolation"


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: Experiment(FRAME).train(), "Name it with data.target"),
        (lambda: Experiment(FRAME, "y", model={"tres": 5}), "Did you mean model.trees"),
        (lambda: Experiment("mons"), "Did you mean moons"),
        (lambda: Experiment(np.ones((3, 3))), "not ndarray"),
        (lambda: Experiment(FRAME, "y", jobs=0), "1 or more"),
        (lambda: Experiment(FRAME[:0], "y").train(), "no data rows"),
        (lambda: Experiment(FRAME.set_axis([*"aabcy"], axis=1), "y").train(), "'a' is repeated"),
        (lambda: experiment().data().save(saved(FRAME).parent), "is not a run"),
    ],
)
def test_faults_are_named_without_options_of_the_command_line(act, message):
    with pytest.raises(InputError, match=message) as caught:
        act()
    assert "--" not in str(caught.value)


def test_a_report_keeps_the_frame_once_and_can_be_checked():
    page = experiment().report("report", figures=False)
    assert page == Path("report/report.html") and "amount" in page.read_text("utf-8")
    assert [path.parent.name for path in page.parent.rglob("*.gz")] == ["report"]
    assert json.loads(Path("report/run.json").read_text("utf-8"))["status"] == "done"
    assert rf("report", "report", "--check").status == 0


def test_the_example_notebook_runs_and_shows_tables_and_figures():
    notebook = nbformat.read(Path(__file__).parents[1] / "docs/example.ipynb", as_version=4)
    nbclient.execute(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = Counter(kind for output in outputs for kind in output.get("data", ()))
    assert (shown["text/html"], shown["image/png"]) == (5, 2)
    assert [output for output in outputs if output["output_type"] == "stream"] == []
    assert Path("runs/penguins/figures/roc.png").is_file()


NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["a", "b", "y"])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_predict_answers_every_row_with_the_model_that_was_trained_last():
    study, new = Experiment(NUMBERS, target="y", **QUICK), NUMBERS[["a", "b"]][:6] + 0.1
    new.iloc[2] = np.nan
    model, table = study.train(refit=True).model, study.predict(new).tables["predictions"]
    assert table["row"].tolist() == [1, 2, 3, 4, 5, 6]
    np.testing.assert_allclose(table["prediction"], model.predict(new))


@pytest.mark.parametrize(
    "frame",
    [
        NUMBERS.assign(wait=pd.to_timedelta(np.arange(80) % 9 * 7, "h")),
        NUMBERS.assign(note=["a\rb", "c"] * 40),
        NUMBERS.set_axis([0, 1, 2], axis=1),
        NUMBERS.set_axis(pd.MultiIndex.from_product([NUMBERS.columns, ["mean"]]), axis=1),
    ],
)
def test_a_run_from_an_awkward_frame_reproduces(frame):
    first = Experiment(frame, target=str(frame.columns[2]), **QUICK).train()
    again = Experiment(first.save("run", figures=False) / "config.yaml").train()
    pd.testing.assert_frame_equal(first.tables["metrics"], again.tables["metrics"])
