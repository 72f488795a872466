"""From a SOURCE on the command line to a config: a preset, a config file, a table or a run."""

import copy
import difflib
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from rfcli.config.overrides import Overrides, apply
from rfcli.config.saving import path_places
from rfcli.config.sections import Config
from rfcli.config.validation import validate
from rfcli.config.yaml_text import Document, read_document
from rfcli.data.settings import DataSettings
from rfcli.errors import InputError
from rfcli.runs.creation import open_run
from rfcli.runs.finding import failed_since, latest
from rfcli.runs.folder import CONFIG, MODEL, RECORD, RunFolder, read_log
from rfcli.runs.record import Setup

DEFAULT_PRESET = "rectangle"
INPUT_ENTRY = "input {key}: "
"""How run.log notes where a table was, so that a run still finds it after being moved."""


@dataclass(frozen=True)
class Source:
    text: str
    """How the first line of output names it."""
    config: Config
    run: RunFolder | None = None
    overridden: bool = False
    """Whether the command line changed what the run's model was fitted from."""


@dataclass(frozen=True)
class _Found:
    text: str
    document: Document = field(default_factory=Document)
    run: RunFolder | None = None


def presets() -> dict[str, Path]:
    """A wheel carries them inside the package; a checkout has them beside it."""
    package = Path(__file__).parents[1]
    folder = package / "presets" if (package / "presets").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def resolve(argument: str | None, command: str, overrides: Overrides) -> Source:
    """`command` decides which runs will do; `resume` stands for `rf sweep --resume`."""
    found = _find(argument, command)
    original = copy.deepcopy(found.document)
    apply(overrides, found.document)
    config = validate(found.document)
    if found.run is not None:
        changed = bool(overrides) and _fitted_from(validate(original)) != _fitted_from(config)
        return Source(found.text, config, found.run, changed)
    hint = _pointer_to_latest(command, config) if argument is None else ""
    return Source(found.text + hint, config)


def resolve_frame(frame: "pd.DataFrame", overrides: Overrides) -> Source:
    """The config of a table in memory. Its path only stands in for one, and is never opened."""
    document = Document({"name": "table", "data": {"path": "DataFrame"}})
    apply(overrides, document)
    config = validate(document)
    data = config.data
    typed = (str(name) for name, dtype in frame.dtypes.items() if dtype == "category")
    spoken_for = {*data.categorical, *data.numeric, *data.drop}
    categorical = (*data.categorical, *(name for name in typed if name not in spoken_for))
    return Source("a DataFrame", config.updated("data", categorical=categorical))


def read_config(path: Path) -> Config:
    """Of a config file or a run."""
    return resolve(str(path), "report", Overrides()).config


def resolve_for_predicting(argument: str, overrides: Overrides) -> tuple[Source, DataSettings]:
    """The run, and the `data` keys typed now: they describe the new table, not the run's."""
    typed = Document()
    apply(overrides, typed)
    if fixed := [key for key in ("seed", "split", "model", "compare") if key in typed.values]:
        raise InputError(
            f"--set {fixed[0]}: predict uses the model as saved. Retrain to change it."
        )
    reading = validate(typed).data
    found = _find(argument, "predict")
    if found.run is None or found.run.model_path is None:
        raise InputError(
            f"{argument} holds no saved model. Name the folder that rf train made, or latest, "
            "and then the table: rf predict RUN FILE"
        )
    trained_on = validate(found.document).data
    apply(overrides, found.document)
    config = validate(found.document).model_copy(update={"data": trained_on})
    return Source(found.text, config, found.run), reading


def _fitted_from(config: Config) -> tuple[object, ...]:
    return config.seed, config.data, config.split, config.model


def _find(argument: str | None, command: str) -> _Found:
    if argument is None:
        if command == "resume" or (command == "report" and latest(command)):
            return _latest_run(command)
        return _config(presets()[DEFAULT_PRESET], f"preset {DEFAULT_PRESET}")
    path = Path(argument)
    if path.name in (MODEL, RECORD) and (path.parent / RECORD).is_file():
        path = path.parent
    if (path / RECORD).is_file():
        return _run(open_run(path), command)
    if path.is_file():
        is_config = path.suffix.lower() in (".yaml", ".yml")
        return _config(path, f"config {path}") if is_config else _table(path)
    if argument == "latest":
        return _latest_run(command)
    if argument in presets():
        return _config(presets()[argument], f"preset {argument}")
    raise InputError(_not_found(argument, path))


def _not_found(argument: str, path: Path) -> str:
    if path.is_dir():
        return f"{path} is a folder but not a run: it has no {RECORD}. Name a file or run in it."
    if path.exists():
        return f"{path} is not an ordinary file. Save its content to a file and name that."
    beside = [str(other) for other in path.parent.glob("*")]
    near = difflib.get_close_matches(str(path), [*presets(), "latest", *beside], n=1)
    guess = f" Did you mean {near[0]}?" if near else ""
    return f"No file, run or preset is called {argument}.{guess}\nPresets: {', '.join(presets())}."


def _table(path: Path) -> _Found:
    name = path.name.removesuffix(".gz").removesuffix(".zip").rpartition(".")[0] or path.name
    return _Found(f"table {path}", Document({"name": name[:200], "data": {"path": str(path)}}))


def _config(path: Path, text: str) -> _Found:
    document = read_document(path)
    document.values.setdefault("name", path.stem[:200])
    document.places[()] = str(path)
    for name, mapping, key in path_places(document.values.get("data")):
        try:
            mapping[key] = str(_locate(mapping[key], name, path.parent))
        except (OSError, RuntimeError, ValueError):
            place = document.places.get(("data", name), path)
            raise InputError(f"{place}: data.{name} is not a path that can be opened.") from None
    return _Found(text, document)


def _locate(written: str, key: str, folder: Path) -> Path:
    """Relative to the config, or else where the run beside it logged the file."""
    path = folder / Path(written.replace("\\", "/")).expanduser()
    resolved = path.parent.resolve() / path.name
    if ".." in path.parts:  # Messages read better without the detour.
        here = Path.cwd()
        path = resolved.relative_to(here) if resolved.is_relative_to(here) else resolved
    if path.exists():
        return path
    prefix = INPUT_ENTRY.format(key=key)
    entries = [text for _, text in read_log(folder) if text.startswith(prefix)]
    logged = [Path(entry.removeprefix(prefix)) for entry in entries]
    return next((old for old in logged if old.name == path.name and old.is_file()), path)


def _latest_run(command: str) -> _Found:
    run = latest(command)
    if run is None:
        wanted = {
            "resume": "unfinished sweep",
            "predict": "finished run with a model. Make one with rf train",
        }.get(command, f"finished run that rf {command} can use. Make one with rf train")
        raise InputError(f"latest: this directory holds no {wanted}.")
    if command == "predict" and (fate := failed_since(run)):
        raise InputError(
            f"latest: the newest attempt to train failed or is unfinished ({fate}). Train again, "
            f"or name the earlier model, for {run.setup.target!r}: "
            f"rf predict {run.path} FILE"
        )
    return _run(run, command)


def _run(run: RunFolder, command: str) -> _Found:
    if run.status != "done" and command != "resume":
        fix = "Finish it with rf sweep RUN --resume" if run.command == "sweep" else "Run it again"
        raise InputError(
            f"{run.path} did not finish: its status is {run.status}. "
            f"{fix}, or name its {CONFIG} to start afresh."
        )
    if run.status == "done":
        run.summary(Setup)  # A damaged record is refused now, before any work.
    if command == "report" and not (run.path / CONFIG).is_file():
        return _Found(f"run {run.path}", Document({"name": run.info.get("name", "run")}), run)
    if not (run.path / CONFIG).is_file():
        raise InputError(f"{run.path} has no {CONFIG} of its own. Name one of the runs inside it.")
    return _Found(f"run {run.path}", _config(run.path / CONFIG, "").document, run)


def _pointer_to_latest(command: str, config: Config) -> str:
    run = latest(command)
    if run is None or run.info.get("name") == config.name:
        return ""
    return f" (for your last run, on {run.info.get('name')}: rf {command} latest)"
