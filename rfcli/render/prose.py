"""Numbers, names and lists as they stand in a sentence."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rfcli.runs.tables import labels
from rfcli.words import Words, sentence_case

MAX_NAME = 60
MISSING = "–"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Prose(Words):
    def name(self, value: object) -> str:
        """A feature, class or level."""
        return self("join.name", name=shortened(self.dated(value)))

    def listing(self, items: Iterable[str]) -> str:
        *others, last = items
        return (
            self("join.and", others=self("join.comma").join(others), last=last) if others else last
        )

    def names(self, values: Iterable[object]) -> str:
        return self.listing(map(self.name, values))

    def some_names(self, values: Sequence[object], most: int) -> str:
        more = [self("join.more", count=len(values) - most)] * (len(values) > most)
        return self.listing([*map(self.name, values[:most]), *more])

    def clauses(self, parts: Iterable[str]) -> str:
        return self("join.clauses").join(parts)

    def sentences(self, parts: Iterable[str | None]) -> str:
        return self("join.sentences").join(part for part in parts if part)

    def estimate(self, row: pd.Series, signed: bool = False) -> str:
        """A value with its interval, if it has one."""
        value, low, high = row["value"], row["low"], row["high"]
        if pd.isna(low) or pd.isna(high):
            return number(value, signed)
        if value == low == high == 0:
            return "0"
        # One precision for all three, which a bound that is nearly 0 must not set.
        like = max(abs(value), abs(low), abs(high))
        like = max(like, 0.1) if like >= 0.001 else like
        shown = number(value, signed, like), number(low, like=like), number(high, like=like)
        return self("join.estimate", **dict(zip(("value", "low", "high"), shown, strict=True)))

    def count(self, noun: str, count: int) -> str:
        return self(f"{'one' if count == 1 else 'many'}.{noun}", count=count)

    def heads(self, *keys: str) -> list[str]:
        return [self(f"head.{key}") for key in keys]

    def cut_note(self, shown: int, total: int, table: str) -> str:
        return self("table.cut", shown=shown, total=total, file=f"{table}.csv") * (shown < total)

    def folding(self, shown: int, total: int, table: str) -> dict[str, Any]:
        """The fields of a `DisplayTable` that may be long."""
        return {"fold": shown, "fold_note": self.cut_note(shown, total, table)}

    def metric(self, name: object, capital: bool = False) -> str:
        return sentence_case(self.term("metric", name)) if capital else self.term("metric", name)


def shortened(value: object) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= MAX_NAME else f"{text[: MAX_NAME - 21]}…{text[-20:]}"


def number(value: float | None, signed: bool = False, like: float | None = None) -> str:
    """Three decimals for a score, and about four digits for anything larger.

    In a column, `like` is its largest value, which sets the decimals of them all.
    """
    if value is None or not math.isfinite(value):
        return MISSING
    size = abs(like or value)
    form = ".3f" if size < 10 else ".2f" if size < 100 else ".1f" if size < 1000 else ",.0f"
    if size >= 1e12 or 0 < size < (0.1 if like else 0.001):
        form = f".{2 - math.floor(math.log10(size))}f" if 1e-6 <= size < 1 else ".2e"
    text = format(value, f"z{form}")
    return _typeset("+" * bool(signed and value > 0 and text.strip("0.")) + text)


def _typeset(text: str) -> str:
    """With a true minus, and a power of ten in place of a programmer's e."""
    digits, _, power = text.replace("-", "−").partition("e")
    return f"{digits}×10{str(int(power.replace('−', '-'))).translate(_RAISED)}" if power else digits


def figures(value: float) -> str:
    """A measurement to four significant figures, without trailing zeros. A year has no comma."""
    if not math.isfinite(value):
        return MISSING
    return _typeset(f"{value:,.0f}" if 9999.5 <= abs(value) < 1e12 else f"{value:z.4g}")


def percentage(value: float) -> str:
    """A change that is already in percent."""
    return format(value, "+z,.0f" if abs(value) >= 10 else "+z.1f").replace("-", "−") + "%"


def probability(value: float) -> str:
    """A p-value, to two figures and never in powers of ten."""
    return (
        f"{value:.{max(2, 1 - math.floor(math.log10(value)))}f}" if value >= 1e-7 else "<0.0000001"
    )


def alike(values: pd.Series) -> list[str]:
    largest = values.abs().max()
    return [number(value, like=largest) for value in values]


def as_cells(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Rows of users' own values."""
    cells = [
        alike(column) if column.dtype.kind == "f" else labels(column).fillna(MISSING)
        for _, column in table.items()
    ]
    return list(zip(*cells, strict=True))


def span(row: pd.Series | dict[Any, Any], like: float | None = None) -> str:
    """An interval in a table."""
    if pd.isna(row["low"]) or pd.isna(row["high"]):
        return MISSING
    return f"[{number(row['low'], like=like)}, {number(row['high'], like=like)}]"


def told_apart(low: float, high: float) -> tuple[str, str]:
    """Two numbers as usual, or with as many more digits as show that they differ."""
    texts = number(low), number(high)
    for digits in range(5, 13):
        if texts[0] == texts[1] and low != high:
            texts = _typeset(f"{low:,.{digits}g}"), _typeset(f"{high:,.{digits}g}")
    return texts
