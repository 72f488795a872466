import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rfcli.models.fits import Fits
from tests.report import examples
from tests.running import rf

# One feature has no decision regions, which would take most of the time.
TINY = "data: {path: tiny.csv, target: y}\nsplit: {test: 0.25}\n"
TINY += "sweep: {grid: {trees: [2, 9]}, repeats: 1}\n"
SMALL = ("--trees", "6", "--no-figures")


@pytest.fixture(autouse=True)
def _tiny_configs():
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=80)})
    table.assign(y=table["x"].abs() > 0.6).to_csv("tiny.csv", index=False)
    for name in ("tiny.yaml", "twin.yaml"):
        Path(name).write_text(TINY)


@pytest.fixture
def fits(monkeypatch):
    """The kind, number of features and seed of each model fitted."""
    made, fit = [], Fits._fit

    def counting(own, settings, progress):
        made.append((settings.kind, own.sample.x.shape[1], own.seed))
        return fit(own, settings, progress)

    monkeypatch.setattr(Fits, "_fit", counting)
    return made


def contents(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def page_of(done):
    return (done.folder / "report.html").read_text(encoding="utf-8")


def test_a_config_runs_every_command_and_fits_no_forest_twice(fits):
    folder = rf("report", "tiny.yaml", *SMALL, "--set", "search=false").folder
    for part in ("data/train.csv", "train/model.npz", "sweep/sweep.csv", "importance/weights.csv"):
        assert (folder / part).is_file()
    assert fits.count(("forest", 1, 42)) == 1


def test_a_run_is_redrawn_with_no_fit_and_no_table(fits):
    pd.read_csv(examples.anomalies().parent / "table.csv").to_csv("gone.csv", index=False)
    rf("train", "gone.csv", "--task", "anomaly", "--trees", "5", "--no-figures", "--out", "run")
    Path("gone.csv").unlink()
    before, fits[:] = contents("run"), []
    done = rf("report", "run", "--set", "figures.formats=pdf")
    assert fits == []
    assert contents("run") == before
    assert (done.folder / "train/figures/anomalies.pdf").is_file()
    assert "train/figures/anomalies.svg" in page_of(done)
    assert "run outputs" in rf("report", "--no-figures").out.splitlines()[0]


def test_missing_sections_name_commands_that_work(monkeypatch):
    rf("train", "tiny.yaml", *SMALL, "--out", "run")
    done = rf("report", "run", "--no-figures")
    assert "<code>rf importance train</code>" in page_of(done)
    assert f"rf sweep {done.folder.as_posix()}/train" in done.out
    monkeypatch.chdir(done.folder)
    assert "saved model" in rf("importance", "train", "--no-figures").out


def test_runs_of_one_model_are_joined_and_others_set_side_by_side():
    rf("train", "tiny.yaml", *SMALL, "--out", "deep")
    rf("importance", "tiny.yaml", *SMALL, "--out", "ranked")
    rf("train", "tiny.yaml", *SMALL, "--max-depth", "1", "--out", "stump")
    done = rf("report", "deep", "stump", "ranked", "--no-figures")
    parts = [
        name.removesuffix("/run.json") for name in contents(done.folder) if "/run.json" in name
    ]
    assert sorted(parts) == [
        "tiny.1",
        "tiny.1/importance",
        "tiny.1/train",
        "tiny.2",
        "tiny.2/train",
    ]
    scores = pd.read_csv(done.folder / "runs.csv")
    assert scores["run"].tolist() == ["tiny (1)", "tiny (2)"]
    summary = (done.folder / "report.md").read_text(encoding="utf-8")
    assert "| model.max_depth | none | 1 |" in summary
    assert "model.trees" not in summary


def test_several_configs_get_a_subfolder_each_and_can_be_checked():
    arguments = ("report", "tiny.yaml", "twin.yaml", *SMALL, "--out", "both")
    rf(*arguments)
    assert Path("both/tiny/train/metrics.csv").is_file()
    assert Path("both/twin/train/metrics.csv").is_file()
    assert rf(*arguments, "--check").status == 0


def test_regenerating_changes_nothing_but_the_logs_and_spares_the_user_s_files():
    arguments = ("report", "tiny.yaml", *SMALL, "--out", "results")
    rf(*arguments)
    Path("results/notes.txt").write_text("mine")
    before = contents("results")
    assert rf(*arguments).status == 0
    after = contents("results")
    assert set(after) == set(before)
    assert {Path(name).name for name in before if before[name] != after[name]} == {"run.log"}


def test_a_report_redrawn_in_place_keeps_its_model():
    rf("report", "tiny.yaml", *SMALL, "--out", "results")
    before = contents("results")
    done = rf("report", "results", "--out", "results", "--language", "zh", "--no-figures")
    assert "模型效果如何" in page_of(done)
    after = contents("results")
    assert all(after[name] == before[name] for name in before if name.endswith((".csv", ".npz")))


def test_an_option_that_redrawing_would_ignore_is_refused():
    rf("train", "tiny.yaml", *SMALL, "--out", "run")
    done = rf("report", "run", "--set", "importance.shap=true")
    assert done.status == 2
    assert "config.yaml" in done.err
    assert (rf("report", "run", "--seed", "1", "--no-figures").folder / "sweep").is_dir()


def test_a_report_never_replaces_the_run_it_is_about():
    rf("train", "tiny.yaml", *SMALL, "--out", "run")
    assert rf("report", "run", "--out", "run").status == 2
    assert json.loads(Path("run/run.json").read_text())["command"] == "train"


def test_tables_saved_by_a_spreadsheet_are_read_and_damaged_ones_are_named():
    rf("train", "tiny.yaml", *SMALL, "--out", "run")
    expected = page_of(rf("report", "run", "--no-figures"))
    metrics = pd.read_csv("run/metrics.csv")
    metrics.to_csv("run/metrics.csv", index=False, float_format="%.9g", lineterminator="\r\n")
    assert page_of(rf("report", "run", "--no-figures")) == expected
    for content in ("model,split\nforest,test\n", ""):
        Path("run/metrics.csv").write_text(content)
        done = rf("report", "run", "--no-figures")
        assert done.status == 2
        assert "metrics.csv" in done.err


def test_a_prediction_run_is_reported():
    table = examples.quantity().parent / "table.csv"
    rf("predict", examples.quantity(), table, "--no-figures", "--out", "predicted")
    done = rf("report", "predicted", "--set", "figures.formats=svg")
    assert "predict/figures/predictions.svg" in page_of(done)
    assert "predicted: 300," in done.out
    assert "on the test rows" not in done.out


class TestCheck:
    arguments = ("report", "tiny.yaml", *SMALL, "--out", "results", "--check")

    @pytest.fixture(autouse=True)
    def _stored(self, _tiny_configs):
        rf(*self.arguments[:-1])

    def shift_test_accuracy(self, by):
        table = pd.read_csv("results/train/metrics.csv")
        table.loc[table.eval("split == 'test' and metric == 'accuracy'").idxmax(), "value"] += by
        table.to_csv("results/train/metrics.csv", index=False)

    def test_rounding_passes_and_nothing_is_written(self, tmp_path):
        self.shift_test_accuracy(1e-7)
        before = contents(tmp_path)
        assert rf(*self.arguments).status == 0
        assert contents(tmp_path) == before

    def test_a_drifted_number_is_named(self):
        self.shift_test_accuracy(0.001)
        for done in (rf(*self.arguments), rf("report", "results", "--check")):
            assert done.status == 3
            (line,) = [line for line in done.out.splitlines() if "is now" in line]
            assert "metrics.csv" in line
            assert "(forest test accuracy), value" in line

    def test_missing_results_and_other_settings_are_drift(self):
        assert rf(*self.arguments, "--seed", "1").status == 3
        Path("results/train/mdi.csv").unlink()
        shutil.rmtree("results/sweep")
        done = rf(*self.arguments)
        assert done.status == 3
        assert "mdi.csv: missing" in done.out
        assert "sweep is missing" in done.out


def test_a_check_needs_something_to_compare_with():
    assert "--out" in rf("report", "moons", "--check").err
    assert rf("report", "moons", "--check", "--out", "nowhere").status == 2
    assert not any(path.is_dir() for path in Path().iterdir())
