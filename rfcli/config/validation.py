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
from rfcli.settings import Settings

_MAX_SHOWN = 5
_SHAPES = {
    "model_type": "must be a section of `key: value` lines",
    "tuple_type": "must be a list, such as [a, b]",
    "list_type": "must be a list, such as [a, b]",
    "dict_type": "must be a mapping, such as {name: value}",
}


def validate(document: Document) -> Config:
    try:
        return Config.model_validate(document.values)
    except ValidationError as error:
        raise InputError(_describe(error, document)) from None
    except UnicodeError:
        raise InputError("A setting holds bytes that are not text. Type it again.") from None


def known_keys(section: type[Settings] = Config, prefix: str = "") -> Iterator[str]:
    """Every key as a dotted path. Lists of models repeat `model`'s keys, so are not entered."""
    for name, field in section.model_fields.items():
        inner = _section_in(field.annotation)
        if inner is None or name in ("compare", "models", "tuned", "join", "where", "relabel"):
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
    return "\n".join(
        line if len(line) < 500 else f"{line[:300]} ... {line[-150:]}" for line in lines
    )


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
    place = _place(key, problems[0]["msg"], document)
    if problems[0]["type"] == "extra_forbidden":
        return f"{place}unknown key {dotted(key)}. {_suggestion(key)}"
    wanted = ", or ".join(dict.fromkeys(map(_requirement, problems))).rstrip(".")
    found = problems[0]["input"]
    shown = "" if isinstance(found, dict | list) else f" (found {_as_typed(found)})"
    return f"{place}{dotted(key)}: {wanted}{shown}."


def _place(key: Key, message: str, document: Document) -> str:
    """Where the key was set. A fault of a whole section goes to a key that its message names."""
    named = [(*key, word) for word in re.findall(r"\w+", message) if word != "kind"]
    parents = [key[:length] for length in range(len(key), -1, -1)]
    return next((f"{document.places[k]}: " for k in named + parents if k in document.places), "")


def _requirement(problem: Mapping[str, Any]) -> str:
    text = _SHAPES.get(problem["type"], problem["msg"]).removeprefix("Value error, ")
    if problem["type"].endswith("_parsing") or problem["type"] == "int_from_float":
        text = text.partition(",")[0]
    text = text.replace("a valid integer", "a whole number").replace("a valid string", "text")
    text = text.replace("a valid boolean", "true or false").replace("a valid ", "a ")
    return text.replace("Input should", "must")


def _as_typed(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "nothing", True: "true", False: "false"}[value]
    return reprlib.repr(value)


def _suggestion(key: Key) -> str:
    name, siblings = str(key[-1]), list(_section_at(key[:-1]).model_fields)
    elsewhere = [known for known in known_keys() if name in (known, known.rpartition(".")[2])]
    close = difflib.get_close_matches(name.lower(), siblings, n=1, cutoff=0.6)
    if elsewhere and "." in name:
        return "In a file, write the section on one line and its key indented on the next."
    if name in _ALIASES and _ALIASES[name] in siblings:
        return f"Did you mean {dotted((*key[:-1], _ALIASES[name]))}?"
    if elsewhere:
        return f"Did you mean {' or '.join(elsewhere)}?"
    if close:
        return f"Did you mean {dotted((*key[:-1], close[0]))}?"
    return f"The keys here are {', '.join(siblings)}."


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
