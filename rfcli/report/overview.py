"""Several studies side by side."""

from collections.abc import Sequence

import pandas as pd

from rfcli.report.exhibits import Exhibit
from rfcli.results import answers
from rfcli.results.prose import MISSING, Prose, number, span
from rfcli.results.study import Study


def score_table(studies: Sequence[Study]) -> pd.DataFrame:
    """runs.csv: each study's leading score."""
    scores = [{"run": s.label, **score} for s in studies if (score := s.score()) is not None]
    return pd.DataFrame(scores, columns=["run", "model", "split", "metric", "value", "low", "high"])


def side_by_side(studies: Sequence[Study], say: Prose) -> Exhibit:
    """A column per study, and a row for each result and each setting in which they differ."""
    columns = [_results(study, say) | _settings(study) for study in studies]
    results = {name for study in studies for name in _results(study, say)}
    names = sorted(
        dict.fromkeys(n for column in columns for n in column), key=lambda n: n not in results
    )
    rows = [[name, *(column.get(name, MISSING) for column in columns)] for name in names]
    rows = [row for row in rows if row[0] in results or len(set(row[1:])) > 1]
    same_rows = (
        len({(next(iter(s.runs.values())).info["data_hash"], s.config.split) for s in studies}) == 1
    )
    note = say("table.same_rows" if same_rows else "table.other_rows")
    header = ["", *(study.label for study in studies)]
    return Exhibit(say("table.runs"), header, rows, "l" + "r" * len(studies), note)


def _results(study: Study, say: Prose) -> dict[str, str]:
    cells = {say("section.data"): str(study.facts["source"])}
    if (score := study.score()) is not None:
        cells[say("head.scored_on")] = say.term("rows", score["split"])
        cells[say.metric(score["metric"], capital=True)] = f"{number(score['value'])} {span(score)}"
    for answer in (answers.features(study, say), answers.trees(study, say)):
        if answer:
            cells[answer.question] = answer.short
    return cells


def _settings(study: Study) -> dict[str, str]:
    config = study.config.model_dump(mode="json")
    settings = {"seed": config["seed"]} | {
        f"{section}.{key}": value
        for section in ("model", "split", "data")
        for key, value in config[section].items()
    }
    del settings["data.path"], settings["data.test_path"]  # they hold the machine's own folders
    settings["data.join"] = [step["table"] for step in study.facts.get("joins", ())]
    return {
        key: "none" if value in (None, [], {}) else str(value) for key, value in settings.items()
    }
