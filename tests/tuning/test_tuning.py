"""Rows that chose a setting never score it."""

from pathlib import Path

import pandas as pd
import pytest

from rfcli.config.overrides import Overrides
from rfcli.config.sources import resolve
from rfcli.tuning import nested
from rfcli.tuning.nested import choose_again
from tests.analyses.truths import report_text, table
from tests.models.samples import mixed
from tests.running import rf

GRID = ("--max-depth", "1,none", "--trees", 12, "--repeats", 1, "--no-figures")


@pytest.fixture
def choices(monkeypatch):
    """The rows that each repeated choice was made on."""
    table("plain", 0, signal=1).to_csv("t.csv", index=False)
    seen = []

    def spy(tunings, model, sample, **options):
        seen.append(set(sample.row))
        return choose_again(tunings, model, sample, **options)

    monkeypatch.setattr(nested, "choose_again", spy)
    return seen


def best(*options, source=("t.csv", "--target", "y")):
    return rf("sweep", *source, *GRID, *options).folder / "best.yaml"


def scored(*arguments):
    folder = rf("train", *arguments, "--no-figures", "--jobs", 1).folder  # The spy sees no worker.
    splits = set(pd.read_csv(folder / "metrics.csv").query("model == 'forest'")["split"])
    return splits - {"train"}, set(pd.read_csv(folder / "predictions.csv")["row"])


@pytest.mark.parametrize("split", ["split.folds=5", "split.test=0"])
def test_the_choice_is_repeated_inside_each_fold(choices, split):
    config = best("--set", split)
    splits, rows = scored(config)
    assert splits == {"cv"} and len(choices) == 5
    assert sorted(row for chose in choices for row in rows - chose) == sorted(rows)
    assert "tuned the number of trees and maximum depth for" in report_text(config)


def test_test_rows_score_it_only_if_they_are_the_sweeps_own(choices):
    config = best()
    assert (scored(config)[0], choices) == ({"test"}, [])
    _, rows = scored(config, "--set", "split.seed=1")
    assert len(choices) == 1 and not rows & choices[0]
    assert scored(config, "--set", "model.kind=linear") and len(choices) == 1


def test_two_sweeps_are_both_repeated_and_an_edit_is_kept(choices):
    second = best("--set", "model.min_samples_leaf=3", source=[best()])
    config = resolve(str(second), "train", Overrides(["model.criterion=entropy"])).config
    again = choose_again(config.tunings, config.model, mixed(rows=400), seed=0, jobs=1)
    assert len(config.tunings) == 2
    assert (again.max_depth, again.min_samples_leaf, again.criterion) == (None, 3, "entropy")


def test_a_sweep_in_which_the_main_model_has_no_score_fails(choices):
    done = rf("sweep", "t.csv", "--target", "y", *GRID, "--set", "model.max_features=99")
    assert done.status == 2 and "none is best" in done.err
    assert not list(Path("outputs").glob("*/best.yaml"))
