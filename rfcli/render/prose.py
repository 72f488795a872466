"""Numbers, names and lists as they stand in a sentence."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from rfcli.runs.tables import labels
from rfcli.words import Words, sentence_case

MAX_NAME = 60
MISSING = "–"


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
        value = number(row["value"], signed)
        if pd.isna(row["low"]) or pd.isna(row["high"]):
            return value
        return self("join.estimate", value=value, low=number(row["low"]), high=number(row["high"]))

    def count(self, noun: str, count: int) -> str:
        return self(f"{'one' if count == 1 else 'many'}.{noun}", count=count)

    def heads(self, *keys: str) -> list[str]:
        return [self(f"head.{key}") for key in keys]

    def cut_note(self, shown: int, total: int, table: str) -> str:
        return self("table.cut", shown=shown, total=total, file=f"{table}.csv") * (shown < total)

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
        form = ".4f" if (0.005 if like else 0.00005) <= size < 1 else ".2e"
    text = format(value, f"{'+' if signed else ''}z{form}")
    return text.replace("-", "−")


def figures(value: float) -> str:
    """A measurement to four significant figures, without trailing zeros."""
    if not math.isfinite(value):
        return MISSING
    return (f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:z.4g}").replace("-", "−")


def percentage(value: float) -> str:
    """A change that is already in percent."""
    return format(value, "+z,.0f" if abs(value) >= 10 else "+z.1f").replace("-", "−") + "%"


def probability(value: float) -> str:
    """A p-value, to two figures and never in powers of ten."""
    return (
        f"{value:.{max(2, 1 - math.floor(math.log10(value)))}f}" if value >= 1e-7 else "<0.0000001"
    )


def alike(values: pd.Series) -> list[str]:
    return [number(value, like=values.abs().max()) for value in values]


def as_cells(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Rows of users' own values."""
    cells = [
        alike(column) if column.dtype.kind == "f" else labels(column).fillna(MISSING)
        for _, column in table.items()
    ]
    return list(zip(*cells, strict=True))


def span(row: pd.Series, like: float | None = None) -> str:
    """An interval in a table."""
    if pd.isna(row["low"]) or pd.isna(row["high"]):
        return MISSING
    return f"[{number(row['low'], like=like)}, {number(row['high'], like=like)}]"


def told_apart(low: float, high: float) -> tuple[str, str]:
    """Two numbers as usual, or with as many more digits as show that they differ."""
    texts = number(low), number(high)
    for digits in range(5, 13):
        if texts[0] == texts[1] and low != high:
            texts = f"{low:,.{digits}g}".replace("-", "−"), f"{high:,.{digits}g}".replace("-", "−")
    return texts
