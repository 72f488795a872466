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
from rfcli.config.yaml_text import Document, language_of, read_document
from rfcli.data.numerals import is_plain
from rfcli.data.settings import DataSettings
from rfcli.errors import InputError, speaking
from rfcli.runs.creation import open_run
from rfcli.runs.finding import failed_since, latest
from rfcli.runs.folder import CONFIG, MODEL, RECORD, RunFolder, read_log
from rfcli.runs.record import Setup
from rfcli.words import message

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
    with speaking(language_of(found.document.values)):
        config = validate(found.document)
    if found.run is not None:
        changed = bool(overrides) and _fitted_from(validate(original)) != _fitted_from(config)
        return Source(found.text, config, found.run, changed)
    last = latest(command) if argument is None else None
    if last is None or (name := last.info.get("name")) == config.name:
        return Source(found.text, config)
    return Source(message("source.or_latest", text=found.text, name=name, command=command), config)


def resolve_frame(frame: "pd.DataFrame", overrides: Overrides) -> Source:
    """The config of a table in memory. Its path only stands in for one, and is never opened."""
    document = Document({"name": "table", "data": {"path": "DataFrame"}})
    apply(overrides, document)
    config = validate(document)
    data = config.data
    typed = (str(name) for name, dtype in frame.dtypes.items() if dtype == "category")
    spoken_for = {*data.categorical, *data.numeric, *data.drop}
    categorical = (*data.categorical, *(name for name in typed if name not in spoken_for))
    # In the file that a run keeps, names that are numbers would pass for a row of data.
    header = 1 if all(is_plain(name, ".") for name in frame.columns) else data.header
    config = config.updated("data", categorical=categorical, header=header)
    return Source(message("source.frame"), config)


def read_config(path: Path) -> Config:
    """Of a config file or a run."""
    return resolve(str(path), "report", Overrides()).config


def resolve_for_predicting(argument: str, overrides: Overrides) -> tuple[Source, DataSettings]:
    """The run, and the `data` keys typed now: they describe the new table, not the run's."""
    typed = Document()
    apply(overrides, typed)
    if fixed := [key for key in ("seed", "split", "model", "compare") if key in typed.values]:
        raise InputError.of("option.fixed", key=fixed[0])
    reading = validate(typed).data
    found = _find(argument, "predict")
    if found.run is None or found.run.model_path is None:
        raise InputError.of("source.no_model", path=argument)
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
        return _config(presets()[DEFAULT_PRESET], message("source.preset", name=DEFAULT_PRESET))
    path = Path(argument)
    if path.name in (MODEL, RECORD) and (path.parent / RECORD).is_file():
        path = path.parent
    if (path / RECORD).is_file():
        return _run(open_run(path), command)
    if path.is_file():
        is_config = path.suffix.lower() in (".yaml", ".yml")
        return _config(path, message("source.config", path=path)) if is_config else _table(path)
    if argument == "latest":
        return _latest_run(command)
    if argument in presets():
        return _config(presets()[argument], message("source.preset", name=argument))
    raise InputError(_not_found(argument, path))


def _not_found(argument: str, path: Path) -> str:
    if path.is_dir():
        return message("source.folder", path=path, record=RECORD)
    if path.exists():
        return message("source.irregular", path=path)
    beside = [str(other) for other in path.parent.glob("*")]
    near = difflib.get_close_matches(str(path), [*presets(), "latest", *beside], n=1)
    key = "source.near" if near else "source.unknown"
    return message(key, name=argument, near="".join(near), presets=", ".join(presets()))


def _table(path: Path) -> _Found:
    name = path.name.removesuffix(".gz").removesuffix(".zip").rpartition(".")[0] or path.name
    document = Document({"name": name[:200], "data": {"path": str(path)}})
    return _Found(message("source.table", path=path), document)


def _config(path: Path, text: str) -> _Found:
    document = read_document(path)
    document.values.setdefault("name", path.stem[:200])
    document.places[()] = str(path)
    for name, mapping, key in path_places(document.values.get("data")):
        try:
            mapping[key] = str(_locate(mapping[key], name, path.parent))
        except (OSError, RuntimeError, ValueError):
            place = document.places.get(("data", name), path)
            raise InputError.of("source.bad_path", place=place, key=name) from None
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
        wanted = command if command in ("resume", "predict") else "use"
        raise InputError.of(f"source.none_to_{wanted}", command=command)
    if command == "predict" and (fate := failed_since(run)):
        raise InputError.of("source.stale", fate=fate, target=run.setup.target, path=run.path)
    return _run(run, command)


def _run(run: RunFolder, command: str) -> _Found:
    if run.status != "done" and command != "resume":
        key = "source.unfinished_sweep" if run.command == "sweep" else "source.unfinished"
        raise InputError.of(key, path=run.path, status=run.status, config=CONFIG)
    if run.status == "done":
        run.summary(Setup)  # A damaged record is refused now, before any work.
    text = message("source.run", path=run.path)
    if command == "report" and not (run.path / CONFIG).is_file():
        return _Found(text, Document({"name": run.info.get("name", "run")}), run)
    if not (run.path / CONFIG).is_file():
        raise InputError.of("source.no_config", path=run.path, config=CONFIG)
    return _Found(text, _config(run.path / CONFIG, "").document, run)
