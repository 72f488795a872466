"""The product's own wording, in each language, from the files in `catalogue/`.

An entry is [English, Chinese]. Its fields are those of `str.format`, with three more formats:
`{name:q}` quotes users' text, `row{count:s}` adds a plural's s, and `{name:@section}` is `term`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Literal, Self

Language = Literal["en", "zh"]

_SCRIPTS_MEET = re.compile("[一-鿿][A-Za-z0-9/.]|[A-Za-z0-9²][一-鿿]")


class Message(str):
    """English text that carries its Chinese, so it can be made before the language is known.

    String operations keep only the English. Combine messages with `message` or `joined`.
    """

    chinese: str

    def __new__(cls, english: str, chinese: str = "") -> Self:
        text = super().__new__(cls, english)
        text.chinese = chinese
        return text


@dataclass(frozen=True)
class Words:
    """Looks up `section.key` in the catalogue."""

    language: Language
    date_parts: tuple[str, ...] = ()
    """The features whose names are partly ours, such as `joined (month)`."""

    def __call__(self, key: str, /, **values: object) -> str:
        pieces = []
        for text, name, form, conversion in Formatter().parse(_entries()[key][self._side]):
            pieces.append(text)
            if name:
                value = repr(values[name]) if conversion else values[name]
                pieces.append(self._field(value, form or ""))
        return self._spaced(pieces)

    def of(self, text: str) -> str:
        """A message in this language. Any other text stays as it is."""
        return text.chinese if self._side and isinstance(text, Message) else str(text)

    def has(self, key: str) -> bool:
        return key in _entries()

    def term(self, section: str, name: object) -> str:
        """The wording of a name from a table, or the name itself when it is the user's own.

        A key with fields, such as "in {unit}", stands for any text of that shape.
        """
        for key, shape in _shapes(section):
            if found := shape.fullmatch(str(name)):
                return self(key, **found.groupdict())
        key = f"{section}.{name}"
        return self(key) if self.has(key) else str(name)

    def title(self, section: str, name: object) -> str:
        """`term` as it starts a line."""
        term = self.term(section, name)
        is_ours = self.has(f"{section}.{name}") and not term.startswith("scikit")
        return sentence_case(term) if is_ours else term

    def dated(self, value: object) -> str:
        """Text with the names of date parts in this language."""
        text = str(value)
        for name in self.date_parts:
            text = text.replace(name, self.term("dated", name)) if name in text else text
        return text

    def value(self, feature: str, label: str) -> str:
        """A value of a feature, as a table spells it. Only a date's weekdays are our words."""
        return self.term("weekday", label) if feature in self.date_parts else label

    @property
    def _side(self) -> int:
        return int(self.language == "zh")

    def _field(self, value: object, form: str) -> str:
        value = self.of(value) if isinstance(value, str) else value
        if form == "s":
            return "s" * (value != 1)
        if form == "q":
            text = str(value)
            text = repr(text if len(text) <= 60 else text[:57] + "...")
            return self("join.name", name=text[1:-1]) if self._side else text
        return self.term(form[1:], value) if form.startswith("@") else format(value, form)

    def _spaced(self, pieces: Iterable[str]) -> str:
        """Chinese has a space wherever a value puts Latin text beside it."""
        text = ""
        for piece in pieces:
            text += " " * bool(self._side and _SCRIPTS_MEET.fullmatch(text[-1:] + piece[:1]))
            text += piece
        return text


def message(key: str, /, **values: object) -> Message:
    """An entry in both languages. A value may be a message itself."""
    return _in_both(lambda words: words(key, **values))


def joined(key: str, parts: Iterable[str | None]) -> Message:
    """The parts that are not empty, with an entry such as `join.comma` between them."""
    between = message(key)
    pieces = [piece for part in parts if part for piece in (between, part)][1:]
    return _in_both(lambda words: words._spaced(map(words.of, pieces)))


def edited(text: str, change: Callable[[str], str]) -> Message:
    return _in_both(lambda words: change(words.of(text)))


def translated(english: str, key: str, /, **values: object) -> str:
    """A library's or the system's own words, with our Chinese for them if there is any."""
    return Message(english, Words("zh")(key, **values)) if key in _entries() else english


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def _in_both(write: Callable[[Words], str]) -> Message:
    return Message(write(Words("en")), write(Words("zh")))


@cache
def _entries() -> dict[str, list[str]]:
    import tomllib

    return {
        f"{name}.{key}": pair
        for file in sorted(Path(__file__).with_name("catalogue").glob("*.toml"))
        for name, own in tomllib.loads(file.read_text(encoding="utf-8")).items()
        for key, pair in own.items()
    }


@cache
def _shapes(section: str) -> list[tuple[str, re.Pattern[str]]]:
    start = f"{section}."
    return [
        (key, re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+)", re.escape(key[len(start) :]))))
        for key in _entries()
        if key.startswith(start) and "{" in key
    ]
