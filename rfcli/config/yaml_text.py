"""YAML to plain data, reading values as people mean them.

PyYAML follows YAML 1.1, where `no` is false, `1e-3` is text and `007` is octal, and it lets a
repeated key win silently. So it only parses here, and this module gives the values their types.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import yaml

from rfcli.errors import InputError
from rfcli.words import Language, message

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 100_000
"""After aliases are expanded: a few lines of them can stand for billions."""

Key = tuple[str | int, ...]

COLUMN_LISTS = ("use", "drop", "keep", "categorical", "numeric")
_NAMING = ("target", "id", "positive", "weight", "group", "time", *COLUMN_LISTS)
_PREPARING = ("missing", "where", "fill", "relabel")
_TEXT_KEYS = (
    *(("data", key) for key in _PREPARING),
    *(("data", key) for key in (*_NAMING, "path", "test_path", "sheet", "test_sheet")),
    ("importance", "groups"),
    ("figures", "plane"),
    ("name",),
)
_LOOKALIKE = re.compile(r"^[ -]*((\w+:)?[\xa0\u3000](?=[^\n]*\w)|\w+：)", re.MULTILINE | re.ASCII)
_WHOLE = re.compile(r"[-+]?(0|[1-9](_?[0-9]){0,29})")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")


@dataclass
class Document:
    """Settings as typed, and where each came from, for error messages."""

    values: dict[str, Any] = field(default_factory=dict)
    places: dict[Key, str] = field(default_factory=dict)


def language_of(values: Mapping[str, Any]) -> Language | None:
    """The language that settings ask for, even if they prove faulty."""
    figures = values.get("figures")
    asked = figures.get("language") if isinstance(figures, Mapping) else None
    return asked if asked in get_args(Language) else None


def read_document(path: Path) -> Document:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError.of("yaml.large", path=path, limit=MAX_BYTES // 1024)
    reader = _Reader(str(path))
    values = reader.parse(content, ())
    if not isinstance(values, dict | None):
        raise InputError.of("yaml.not_settings", path=path)
    return Document(values or {}, reader.places)


def parse_value(text: str, key: Key, origin: str) -> Any:
    """One value from the command line. Only brackets and quotes make it more than a word."""
    is_one_name = key in _TEXT_KEYS and key[-1] not in (
        *COLUMN_LISTS,
        *_PREPARING,
        "groups",
        "plane",
    )
    if text.startswith(("'", '"') if is_one_name else ("'", '"', "[", "{")):
        return _Reader(origin, numbered=False).parse(text, key)
    return _typed(text, key)


def _typed(text: str, key: Key) -> Any:
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if any(key[: len(prefix)] == prefix for prefix in _TEXT_KEYS):
        return text  # A column or label may be called 1.50 or true.
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else text


class _Reader:
    def __init__(self, origin: str, numbered: bool = True) -> None:
        self.origin, self.numbered = origin, numbered
        self.places: dict[Key, str] = {}
        self.count = 0

    def parse(self, content: bytes | str, key: Key) -> Any:
        try:
            self._check_lookalikes(content)
            self._check_nesting(content)
            node = yaml.compose(content, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            raise self._fault(error.problem_mark, _syntax_advice(error)) from None
        except InputError:
            raise
        except (yaml.YAMLError, ValueError, OverflowError):
            raise InputError.of("yaml.characters", source=self.origin) from None
        return None if node is None else self._value(node, key)

    def _check_lookalikes(self, content: bytes | str) -> None:
        """Characters from web pages and input methods, which YAML would take as part of a word."""
        text = yaml.reader.Reader(content).prefix(len(content))
        if self.numbered and (found := _LOOKALIKE.search(text)):
            line = text.count("\n", 0, found.end()) + 1
            name = unicodedata.name(found.group()[-1]).lower()
            raise InputError.of("yaml.lookalike", source=self.origin, line=line, name=name)

    def _check_nesting(self, content: bytes | str) -> None:
        """Before composing, which would recurse as deep as the text goes."""
        depth = 0
        for event in yaml.parse(content, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            self._check_depth(depth, event.start_mark)

    def _check_depth(self, depth: int, mark: Any) -> None:
        if depth > MAX_DEPTH:
            raise self._fault(mark, message("yaml.deep", limit=MAX_DEPTH))

    def _value(self, node: yaml.Node, key: Key, depth: int = 0) -> Any:
        self.count += 1
        if self.count > MAX_VALUES:
            raise self._fault(node.start_mark, message("yaml.aliases", limit=MAX_VALUES))
        self._check_depth(depth, node.start_mark)
        self.places.setdefault(key, self._place(node.start_mark))
        if not re.fullmatch(r"tag:yaml\.org,2002:(str|seq|map|int|float|bool|null)", node.tag):
            raise self._fault(node.start_mark, message("yaml.tag"))
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]
        return node.value if getattr(node, "style", None) else _typed(node.value, key)

    def _mapping(self, node: yaml.MappingNode, key: Key, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for name, value in node.value:
            if not isinstance(name, yaml.ScalarNode):
                raise self._fault(name.start_mark, message("yaml.key"))
            if name.value in own:
                problem = message("yaml.repeated", name=name.value)
                raise self._fault(name.start_mark, problem)
            if node.flow_style and ":" in name.value and not name.style and value.value == "":
                spaced = name.value.replace(":", ": ", 1)
                raise self._fault(name.start_mark, message("yaml.colon", spaced=spaced))
            if name.value == "<<" and not name.style:
                merged = self._merged(value, key, depth) | merged
            else:
                self.places[(*key, name.value)] = self._place(name.start_mark)
                own[name.value] = self._value(value, (*key, name.value), depth)
        return merged | own

    def _merged(self, node: yaml.Node, key: Key, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for part in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(part, yaml.MappingNode):
                raise self._fault(part.start_mark, message("yaml.merge"))
            merged = self._value(part, key, depth) | merged
        return merged

    def _place(self, mark: Any) -> str:
        if not (self.numbered and mark):
            return self.origin
        return message("list.line", source=self.origin, line=mark.line + 1)

    def _fault(self, mark: Any, problem: str) -> InputError:
        return InputError.of("list.placed", place=self._place(mark), text=problem)


def _syntax_advice(error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or ""
    if r"'\t'" in problem:
        return message("yaml.tab")
    if "escape" in problem:
        return message("yaml.backslash")
    if error.context and error.context_mark:
        line = error.context_mark.line + 1
        problem = message("yaml.context", problem=problem, context=error.context, line=line)
    return message("yaml.invalid", problem=problem)
