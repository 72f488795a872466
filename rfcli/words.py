"""The product's own wording, in each language."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]

_SCRIPTS_MEET = re.compile("[一-鿿][A-Za-z0-9]|[A-Za-z0-9²][一-鿿]")


@cache
def _entries() -> dict[str, list[str]]:
    sections = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    return {f"{name}.{key}": pair for name, own in sections.items() for key, pair in own.items()}


@dataclass(frozen=True)
class Words:
    """Looks up `section.key` in the catalogue, `words.toml`."""

    language: Language

    def __call__(self, key: str, /, **values: object) -> str:
        english, chinese = _entries()[key]
        return _fill_chinese(chinese, values) if self.language == "zh" else english.format(**values)

    def has(self, key: str) -> bool:
        return key in _entries()

    def term(self, section: str, name: object) -> str:
        """The wording of a name from a table, or the name itself when it is the user's own."""
        key = f"{section}.{name}"
        return self(key) if self.has(key) else str(name)

    def title(self, section: str, name: object) -> str:
        """`term` as it starts a line."""
        term = self.term(section, name)
        is_ours = self.has(f"{section}.{name}") and not term.startswith("scikit")
        return sentence_case(term) if is_ours else term


def _fill_chinese(template: str, values: dict[str, object]) -> str:
    """Like `format`, with the usual space wherever a value puts Latin text beside Chinese."""
    text = ""
    for piece in re.split(r"(\{.*?\})", template):
        piece = piece.format(**values)
        text += " " * bool(_SCRIPTS_MEET.fullmatch(text[-1:] + piece[:1])) + piece
    return text


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
