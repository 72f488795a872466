"""A run of each format version, as it was written. Never regenerate one: add the next."""

from pathlib import Path

import pandas as pd
import pytest

from rfcli.analyses.result import Result
from rfcli.runs.folder import FORMAT, RunFolder
from tests.running import rf

STORED = Path(__file__).parent / "stored"
each_format = pytest.mark.parametrize("run", [STORED / f"format{n + 1}" for n in range(FORMAT)])


@each_format
def test_its_model_still_gives_its_predictions(run):
    rows = rf("data", run, "--no-figures").folder / "test.csv"
    now = RunFolder.open(rf("predict", run, rows, "--no-figures").folder)
    columns = ["prediction", "p_0", "p_1"]
    then = RunFolder.open(run).read_table("predictions")
    pd.testing.assert_frame_equal(now.read_table("predictions")[columns], then[columns])


@each_format
def test_it_can_still_be_reported_and_listed(run):
    score = f"{Result.open(RunFolder.open(run)).summary.headline.value:.3f}"
    assert score in (rf("report", run, "--no-figures").folder / "report.html").read_text("utf-8")
    assert score in rf("runs", STORED).out
