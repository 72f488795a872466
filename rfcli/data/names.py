"""Matching the names and labels that people type to those in a table."""

import heapq
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from rfcli.errors import InputError
from rfcli.text import listing

BOOLEANS = ("true", "false", "yes", "no")
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_GUARD = re.compile(r"^'(?=[=+\-@])")


def level_key(text: str) -> str:
    """What spellings of one level share. Programs rewrite true as TRUE, and 1 as 1.0."""
    text = _GUARD.sub("", unicodedata.normalize("NFC", text).replace("\xa0", " "))
    if text.lower() in BOOLEANS:
        return text.lower()
    whole = _WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text


def _loose(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", level_key(name)).casefold())


def match_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Those wanted that are among `names`, forgiving case and spaces where one name fits."""
    exact = set(names)
    found = {name: name for name in wanted if name in exact}
    absent = [name for name in wanted if name not in exact]
    if not absent:
        return found
    spellings: dict[str, list[str]] = {}
    for name in names:
        if name not in found:
            spellings.setdefault(_loose(name), []).append(name)
    fits = {name: spellings.get(_loose(name), []) for name in absent}
    return found | {name: fit[0] for name, fit in fits.items() if len(fit) == 1}


def find_name(wanted: str, names: Sequence[str], key: str, noun: str = "column") -> str:
    """The name that the setting `key` means, or an error that lists the near ones."""
    if found := match_names([wanted], names):
        return found[wanted]
    close = set(get_close_matches(_loose(wanted), [_loose(name) for name in names], n=5))
    near = [name for name in names if _loose(name) in close]
    problem = "column.near" if near else "column.unknown"
    choices = listing(near) if near else listing(names, 30)
    raise InputError.of(problem, key=key, noun=noun, name=wanted, choices=choices)


def some_of(texts: Sequence[str], count: int) -> list[str]:
    """A sample of distinct texts that is the same in whatever order they come."""
    return heapq.nsmallest(count, texts, lambda text: zlib.crc32(text.encode(errors="replace")))
