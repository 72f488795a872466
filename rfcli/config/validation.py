"""Checking a document, and saying in the user's terms what is wrong with it."""

import difflib
import re
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import ValidationError

from rfcli.config.sections import Config
from rfcli.config.yaml_text import Document, Key
from rfcli.errors import InputError
from rfcli.settings import Settings, requirement
from rfcli.words import edited, joined, message

_MAX_SHOWN = 5
_SHAPES = {
    "model_type": "setting.section",
    "tuple_type": "setting.list",
    "list_type": "setting.list",
    "dict_type": "setting.mapping",
}


def validate(document: Document) -> Config:
    try:
        return Config.model_validate(document.values)
    except ValidationError as error:
        raise InputError(_describe(error, document)) from None
    except UnicodeError:
        raise InputError.of("setting.bytes") from None


def known_keys(section: type[Settings] = Config, prefix: str = "") -> Iterator[str]:
    """Every key as a dotted path. Lists of models repeat `model`'s keys, so are not entered."""
    for name, field in section.model_fields.items():
        inner = _section_in(field.annotation)
        if inner is None or name in (
            "compare",
            "models",
            "tuned",
            "selected",
            "join",
            "where",
            "relabel",
        ):
            yield prefix + name
        else:
            yield from known_keys(inner, f"{prefix}{name}.")


def dotted(key: Key) -> str:
    return ".".join(map(str, key))


def _describe(error: ValidationError, document: Document) -> str:
    problems: dict[Key, list[Mapping[str, Any]]] = {}
    for problem in error.errors():
        problems.setdefault(_key_of(problem["loc"], document.values), []).append(problem)
    # A value that fits no branch of a union fails at several depths; the deepest says most.
    shown = list(problems)[: 20 * _MAX_SHOWN]
    deepest = [k for k in shown if not any(k == o[: len(k)] and k != o for o in shown)]
    lines = [_line(key, problems[key], document) for key in deepest[:_MAX_SHOWN]]
    return joined("list.lines", (edited(line, _shortened) for line in lines))


def _shortened(line: str) -> str:
    return line if len(line) < 500 else f"{line[:300]} ... {line[-150:]}"


def _key_of(location: Key, values: Any) -> Key:
    """Pydantic's location without the names of union branches: only what the user typed."""
    key = []
    for step in location:
        in_list = isinstance(values, list) and isinstance(step, int) and step < len(values)
        if in_list or (isinstance(values, dict) and step in values):
            key.append(step)
            values = values[step]
    return tuple(key) or location[:1]


def _line(key: Key, problems: list[Mapping[str, Any]], document: Document) -> str:
    place, found = _place(key, problems[0]["msg"], document), problems[0]["input"]
    if problems[0]["type"] == "extra_forbidden":
        text = message("setting.unknown", key=dotted(key), advice=_suggestion(key))
    else:
        wanted = joined("setting.or", dict.fromkeys(map(_requirement, problems)))
        entry = "setting.wrong" if isinstance(found, dict | list) else "setting.wrong_value"
        text = message(entry, key=dotted(key), wanted=wanted, found=_as_typed(found))
    return message("list.placed", place=place, text=text) if place else text


def _place(key: Key, text: str, document: Document) -> str:
    """Where the key was set. A fault of a whole section goes to a key that its message names."""
    named = [(*key, word) for word in re.findall(r"\w+", text) if word != "kind"]
    parents = [key[:length] for length in range(len(key), -1, -1)]
    return next((document.places[k] for k in named + parents if k in document.places), "")


def _requirement(problem: Mapping[str, Any]) -> str:
    def plainer(text: str) -> str:
        if problem["type"].endswith("_parsing") or problem["type"] == "int_from_float":
            text = text.partition(",")[0]
        text = text.replace("a valid integer", "a whole number").replace("a valid string", "text")
        text = text.replace("a valid boolean", "true or false").replace("a valid ", "a ")
        return text.replace("Input should", "must").rstrip(".")

    shape = _SHAPES.get(problem["type"])
    return message(shape) if shape else edited(requirement(problem), plainer)


def _as_typed(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return message("setting.nothing") if value is None else str(value).lower()
    return reprlib.repr(value)


def _suggestion(key: Key) -> str:
    name, siblings = str(key[-1]), list(_section_at(key[:-1]).model_fields)
    elsewhere = [known for known in known_keys() if name in (known, known.rpartition(".")[2])]
    close = difflib.get_close_matches(name.lower(), siblings, n=1, cutoff=0.6)
    if elsewhere and "." in name:
        return message("setting.indent")
    if name in _ALIASES and _ALIASES[name] in siblings:
        return message("setting.near", name=dotted((*key[:-1], _ALIASES[name])))
    if elsewhere:
        return message("setting.near", name=joined("join.or", elsewhere))
    if close:
        return message("setting.near", name=dotted((*key[:-1], close[0])))
    return message("setting.keys", keys=", ".join(siblings))


_ALIASES = {
    "n_estimators": "trees",
    "ntree": "trees",
    "mtry": "max_features",
    "random_state": "seed",
    "test_size": "test",
}
"""What users of scikit-learn and R will try first."""


def _section_at(key: Key) -> type[Settings]:
    section: type[Settings] = Config
    for step in key:
        if isinstance(step, str) and step in section.model_fields:
            section = _section_in(section.model_fields[step].annotation) or section
    return section


def _section_in(annotation: Any) -> type[Settings] | None:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
