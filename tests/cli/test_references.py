"""The reference pages say what the program does."""

import pkgutil
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from rfcli.cli.app import app
from rfcli.config import Config
from rfcli.config.sources import presets
from rfcli.config.validation import known_keys
from rfcli.config.yaml_text import read_document
from rfcli.task import CLASSIFICATION, REGRESSION
from tests.running import rf

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = get_command(app).commands


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def table_rows(text):
    rows = (line.strip("|").split("|") for line in text.splitlines() if line.startswith("| "))
    return [[cell.strip() for cell in row] for row in rows]


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]+", text))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_its_options_are_listed(name):
    assert f"    rf {name} " in rf(name, "--help").out
    shared, own = page("commands").split("## Shared options")[1].split("## Options of one command")
    listed = flags_in(" ".join(row[1] for row in table_rows(own) if row[0] == f"`{name}`"))
    if name != "runs":
        listed |= flags_in(" ".join(row[0] for row in table_rows(shared)))
    real = flags_in(" ".join(flag for option in COMMANDS[name].params for flag in option.opts))
    assert real <= listed if name in ("predict", "impute") else real == listed


def test_the_config_page_has_every_key_at_its_default():
    _, every, special = map(load_block, re.findall(r"```yaml\n(.*?)```", page("config"), re.DOTALL))
    assert Config.model_validate(every) == Config()
    bare = {"compare": [model["kind"] for model in special["compare"]], "sweep": {"variance": {}}}
    assert Config.model_validate(special) == Config.model_validate(bare)
    shown = {*dotted_keys(every), *dotted_keys(special)}
    shown |= {f"model.{key}" for model in special["compare"] for key in model}
    assert set(known_keys()) <= shown


def load_block(text):
    Path("block.yaml").write_text(text, encoding="utf-8")
    return read_document(Path("block.yaml")).values


def dotted_keys(values, prefix=""):
    for key, value in values.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from dotted_keys(value, f"{prefix}{key}.")


def test_every_preset_and_metric_is_described():
    listed = table_rows(page("config").split("## Presets")[1])[1:]
    assert {row[0].strip("`") for row in listed} == set(presets())
    for name in (*CLASSIFICATION.metrics, *REGRESSION.metrics):
        assert f"`{name}`" in page("evaluation")


EVERY_TABLE = """
data bagging --out rows
train bagging --trees 5 --set compare=tree,linear --out trained
train moons --set model.kind=tuned_forest --set data.rows=40 --set split.repeats=2
importance moons --trees 5 --set "importance={p_values: true, curve: true, interactions: true}"
train regression --set model.kind=tree --set model.pruning=cv --set data.rows=100
train timed.csv --target y --trees 5 --set data.time=day
train anomaly --trees 5 --set data.rows=100
train survival --trees 5 --set data.rows=100 --set model.proximity=true
train regression --trees 5 --set data.rows=100 --set model.quantiles=0.5
sweep bagging --repeats 1 --set "sweep.variance={training_sets: 3, trees: 2, max_features: 1}"
importance trained --set "importance={select: true, shap: true, per_class: true, repeats: 1}"
predict trained rows/test.csv --explain
impute rows/test.csv --to filled.csv
report trained trained
"""


def test_the_outputs_page_lists_every_file_and_its_columns():
    timed = "".join(f"{day},{day % 7},{day % 7 + day % 3 / 4}\n" for day in range(60))
    Path("timed.csv").write_text("day,x,y\n" + timed)
    runs = [rf(*shlex.split(line), "--no-figures") for line in EVERY_TABLE.strip().splitlines()]
    files = [file for done in runs for file in done.folder.iterdir() if file.is_file()]
    rows = table_rows(page("outputs"))
    columns = {row[0].strip("`"): row[2].strip("`") for row in rows if row[0].endswith(".csv`")}
    assert {file.name for file in files if file.suffix == ".csv"} == set(columns)
    for file in files:
        name = re.sub(r"^model_\d+_\w+", "model_N_NAME", file.name)
        assert f"`{name}`" in page("outputs")
        if file.suffix == ".csv":
            pattern = columns[file.name].replace(", ...", "(,.+)?").replace(", ", ",")
            assert re.fullmatch(pattern, file.read_text().splitlines()[0]), file


@pytest.mark.parametrize(
    ("what", "constant"),
    [
        ("Config file", "config.yaml_text:MAX_BYTES"),
        ("Nesting in a config", "config.yaml_text:MAX_DEPTH"),
        ("Values in a config, with aliases expanded", "config.yaml_text:MAX_VALUES"),
        ("Rows of a table", "io.limits:MAX_ROWS"),
        ("Columns", "io.limits:MAX_COLUMNS"),
        ("Cells", "io.limits:MAX_CELLS"),
        ("Bytes in a line", "io.limits:MAX_LINE_BYTES"),
        ("Classes", "io.limits:MAX_CLASSES"),
        ("A compressed table, unpacked", "io.limits:MAX_UNPACKED_BYTES"),
        ("A workbook, unpacked", "io.limits:MAX_WORKBOOK_BYTES"),
        ("A model file, unpacked", "models.storage.file:MAX_UNPACKED"),
        ("Trees", "models.settings:MAX_TREES"),
        ("Models under `compare`", "config.sections:MAX_COMPARED"),
        ("Models in a stack", "models.settings:MAX_STACKED"),
        ("Settings in a sweep", "tuning.plan:MAX_POINTS"),
        ("Settings in a sweep, times repeats", "tuning.plan:MAX_SCORED"),
        ("Runs in one report", "report.studies:MAX_STUDIES"),
    ],
)
def test_the_stated_limits_are_the_real_ones(what, constant):
    number, _, unit = dict(table_rows(page("limits")))[what].partition(" ")
    stated = int(number.replace(",", "")) * {"kB": 2**10, "GiB": 2**30}.get(unit, 1)
    assert stated == pkgutil.resolve_name(f"rfcli.{constant}")
