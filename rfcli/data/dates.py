"""Dates in their usual spellings, as days since 1970."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.columns import DatePart
from rfcli.data.settings import DateOrder

_USUAL_FIRST_YEAR, _LATEST_YEAR = 1969, 2039
_EPOCH, _EPOCH_UTC, _DAY_LONG = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC), timedelta(1)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_NAME = r"(?P<m>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:Z|UTC|GMT|(?P<zone>[+-]\d\d(?::?\d\d)?))?)?"
)
_SPELLINGS = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{date}){_TIME}", re.I | re.A)
    for date in (
        r"(?P<y>(?:19|20)\d\d)(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)",
        r"(?P<y>[12]\d{3}|9999|0001)(?P<mark>[-/.])(?P<m>\d\d?)(?P=mark)(?P<d>\d\d?)",
        rf"(?P<a>\d\d?)(?P<mark>[-/])(?P<b>\d\d?)(?P=mark){_YEAR}",
        rf"(?=\d\d\.\d\d\.|.*\.\d{{4}})(?P<a>\d\d?)(?P<mark>\.)(?P<b>\d\d?)\.{_YEAR}",
        r"(?P<y>\d{4})年(?P<m>\d\d?)月(?:(?P<d>\d\d?)[日号])?",
        rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"{_NAME}[- ](?P<y>\d{{4}})",
        r"(?P<y>(?:19|20)\d\d)[-/](?P<m>0[1-9]|1[0-2])",
    )
]
_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?", re.A)


def _fields(text: str) -> dict[str, str]:
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(text):
            return match.groupdict("")
    return {}


def is_date(text: str) -> bool:
    return bool(_fields(text))


def needs_order(text: str) -> bool:
    """Whether the day and the month are told apart by their order alone."""
    return not _ISO.fullmatch(text) and "a" in _fields(text)


def order_shown(texts: Sequence[str]) -> DateOrder | None:
    """The order that some date proves by a day past 12. Dates with dots are day first."""
    dates = [_fields(text) for text in texts if needs_order(text)]
    day_first = sum(int(date["a"]) > 12 for date in dates)
    month_first = sum(int(date["b"]) > 12 for date in dates)
    if month_first > day_first:
        return "month_first"
    if _may_be_year_first(dates):
        return None
    return "day_first" if day_first or any(date["mark"] == "." for date in dates) else None


def _may_be_year_first(dates: list[dict[str, str]]) -> bool:
    """As 24-01-31 may, if the last field varies like a day and the first like a year."""
    first, last = ({int(date[field]) for date in dates} for field in "ay")
    return len(last) > max(2 * len(first), 9) and max(last) <= 31


def first_year(texts: Sequence[str], order: DateOrder | None) -> int:
    """The start of the hundred years that keep a column's two-digit years closest together."""
    dates = (_fields(text) for text in texts if not _ISO.fullmatch(text))
    years = {date.get("a" if order == "year_first" else "y") or date["y"] for date in dates if date}
    short = sorted(int(year) for year in years if len(year) == 2)
    if not short:
        return _USUAL_FIRST_YEAR
    if full := [int(year) for year in years if len(year) == 4]:
        return (min(full) + max(full)) // 2 - 50
    gaps = np.diff(short, append=short[0] + 100)
    last = short[int(gaps.argmax())]
    latest = last + (2000 if last <= _LATEST_YEAR % 100 else 1900)
    return latest + int(gaps.max()) // 2 - 99


def read_dates(
    texts: Sequence[str], order: DateOrder | None, since: int = _USUAL_FIRST_YEAR
) -> Floats:
    """NaN for what is no date. A time with an offset is taken to UTC."""
    iso = (text if _ISO.fullmatch(text) else _as_iso(_fields(text), order, since) for text in texts)
    return np.fromiter(map(_days, iso), float, len(texts))


def _days(iso: str) -> float:
    try:
        moment = datetime.fromisoformat(iso)
    except ValueError:
        return np.nan
    return (moment - (_EPOCH_UTC if moment.tzinfo else _EPOCH)) / _DAY_LONG


def _as_iso(date: dict[str, str], order: DateOrder | None, since: int) -> str:
    if not date:
        return ""
    day, month = date.get("d") or "1", date.get("m", "")
    if "a" in date and order == "year_first":
        date = date | {"a": date["y"], "y": date["a"].zfill(2)}
    if "a" in date:
        day, month = (date["b"], date["a"]) if order == "month_first" else (date["a"], date["b"])
    if month.isalpha():
        fits = [at for at, name in enumerate(_MONTHS, 1) if name.startswith(month.lower())]
        month = str(fits[0] if fits else 0)
    year = date["y"] if len(date["y"]) == 4 else since + (int(date["y"]) - since) % 100
    hour = int(date["hour"] or 0)
    if date["half"]:
        hour = hour % 12 + 12 * (date["half"].lower() == "pm")
    return f"{year}-{month:0>2}-{day:0>2} {hour:02}{date['rest'] or ':00'}{date['zone']}"


def date_part(days: Floats, part: DatePart) -> Floats:
    """The year, the month (1 to 12), the weekday (Monday is 1) or the hour (0 to 23)."""
    seconds = np.round(days * 86400)
    if part == "hour":
        return seconds // 3600 % 24
    if part == "weekday":
        return (seconds // 86400 + 3) % 7 + 1
    months = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    return np.where(
        np.isnan(days), np.nan, months % 12 + 1 if part == "month" else months // 12 + 1970
    )
