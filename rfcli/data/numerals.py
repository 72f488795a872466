"""Numbers as people write them: 1,234.5 and 1.234,5, (12), 7%, $3 and 12 kg."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.data.names import some_of
from rfcli.errors import InputError

BLANK_WORDS = (
    *("", "NA", "N/A", "n/a", "na", "n.a.", "NaN", "nan", "<NA>", "NaT", "\\N"),
    *("null", "NULL", "None", "missing", "?", "-", "--", "–", "—", ".", "缺失"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
)
_BLANKS = frozenset(word.lower() for word in BLANK_WORDS)
_PLAIN_FORMS = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys("\xa0\u2009\u202f\u3000", " ")
    | {"−": "-", "–": "-", "’": "'", "￥": "¥"}
)
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CNY|RMB|CHF|JPY|元"
_CLOCK = re.compile(r"(-?)(\d{1,3}|\d+(?=:\d\d:)):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d")
_LIMIT = re.compile(r"(?:([<≤])|[>≥])=? ?([^<>≤≥]+)")
_JUST_PAST = 1e-6
"""Of a limit's size: enough for a tree to tell <0.02 from 0.02, and too little to pass a value."""
_CODE = re.compile(r"0\d+")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def _numeral(point: str, comma: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{comma} ']\d{{3}})+|(?:{comma}\d\d)+{comma}\d{{3}})"
    digits = rf"(?:(?:{grouped}|\d+)(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?"
    return re.compile(
        rf"(?P<sign>[+-]?) ?(?:(?P<before>{_CURRENCY}) ?)?(?P<inner_sign>-?)(?P<open>\()?"
        rf"(?:(?P<inner>{_CURRENCY}) ?)?(?P<digits>{digits}|(?i:inf(?:inity)?)$)"
        r"(?P<last_sign>-(?![^\W\d_]))?"  # the hyphen of 5-star is no minus
        rf" ?(?P<after>(?:[^\W\d_]|[%‰°℃℉$€£¥₹₩₽])[^\d\s()]{{0,9}})?(?(open)\))"
    )


_NUMERALS = {".": _numeral(r"\.", ","), ",": _numeral(",", r"\.")}
_BARE_DIGITS = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_PLAIN = {
    mark: re.compile(
        rf"[+-]?(?:(?:0|[1-9]\d{{0,14}})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark in ".,"
}


_ALL_PLAIN = {mark: re.compile(rf"(?:{plain.pattern}\n)*+") for mark, plain in _PLAIN.items()}


@dataclass(frozen=True)
class Numerals:
    """Some texts read as numbers; each array has an entry per text."""

    values: Floats
    """NaN where the text is no number."""
    units: Array
    is_blank: Bools
    decimal: str
    """The mark that they were read with."""

    def usual_unit(self, counts: Ints) -> str:
        """The unit of most numbers. A currency sign counts even where only some carry it."""
        if not self.units.any():
            return ""
        rows: Counter[str] = Counter()
        for at in np.flatnonzero(~np.isnan(self.values) & (self.values != 0)):
            rows[self.units[at]] += counts[at]
        ranked = sorted(rows, key=lambda unit: (-rows[unit], unit))[:2] or [""]
        return ranked[-1] if not ranked[0] and is_currency(ranked[-1]) else ranked[0]

    def in_unit(self, unit: str, or_bare: bool) -> Floats:
        """The values, with NaN for those in another unit."""
        bare = (self.units == "") & (or_bare or is_currency(unit))
        return np.where((self.units == unit) | bare | (self.values == 0), self.values, np.nan)


def is_blank(text: str) -> bool:
    """Whether this marks a missing value in a column of numbers or dates."""
    return text.lower() in _BLANKS


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def is_code(text: str) -> bool:
    """Digits with a leading zero."""
    return _CODE.fullmatch(text) is not None


def is_plain(text: str, decimal: str) -> bool:
    """Whether a float holds all that this text says."""
    return _PLAIN[decimal].fullmatch(text) is not None


def are_plain(cells: Iterable[str], decimal: str) -> bool:
    """Whether these are plain numbers, at least one, and otherwise marks for a missing value."""
    numbers = set(cells).difference(BLANK_WORDS)
    return bool(numbers) and all(map(_PLAIN[decimal].fullmatch, numbers))


def is_number(text: str) -> bool:
    """Whether this is a number under either decimal mark, with a sign at most for a unit."""
    readings = (_parse(text, mark) for mark in ".,")
    return any(value == value and not unit[:1].isalpha() for value, unit in readings)


def is_limit(text: str) -> bool:
    """Such as <0.02, for a value past what an instrument can measure."""
    return text[:1] in "<>≤≥＜＞"


def clocks_show_minutes(texts: Sequence[str]) -> bool:
    """Whether times such as 59:59 run on into 1:00:05, and so count minutes."""
    clocks = [clock for text in texts if ":" in text and (clock := _CLOCK.fullmatch(text))]
    short, long = ([int(c[2]) for c in clocks if bool(c[4]) == has] for has in (False, True))
    return bool(short and long) and 2 * (max(long) + 1) < max(short) < 60


def read_numerals(texts: Sequence[str], decimal: str, minutes: bool = False) -> Numerals:
    """Read with the given decimal mark, unless these numbers clearly use the other."""
    if _ALL_PLAIN[decimal].fullmatch(lines := "\n".join([*texts, ""])) and lines.count("\n") == len(
        texts
    ):
        values = np.array(lines.replace(",", ".").split(), dtype=float)
        return Numerals(
            values, np.full(len(texts), "", object), np.zeros(len(texts), bool), decimal
        )
    if minutes:
        texts = [f"0:{text:0>5}" if text.count(":") == 1 else text for text in texts]
    parsed = [_parse(text, decimal) for text in texts]
    other = "," if decimal == "." else "."
    failed = (text for text, (value, _) in zip(texts, parsed, strict=True) if value != value)
    proofs = sum(_fits(text, other) for text in failed)
    outnumber = proofs and proofs > sum(bool(_AMBIGUOUS.fullmatch(text)) for text in texts)
    if outnumber and not _proves(texts, decimal):
        decimal, parsed = other, [_parse(text, other) for text in texts]
    return Numerals(
        np.array([value for value, _ in parsed], dtype=float),
        np.array([unit for _, unit in parsed], dtype=object),
        np.array([is_blank(text) for text in texts], dtype=bool),
        decimal,
    )


def decimal_marks(columns: Iterable[Sequence[str]]) -> tuple[str | None, list[str]]:
    """The decimal mark that columns of numbers prove, and cells such as 1,234 that prove none.

    Where both marks are proved it is the point; a column may still show its own.
    """
    mark, doubtful = None, []
    for column in columns:
        texts = [text for text in dict.fromkeys(column) if not is_blank(text)]
        marked = [text for text in texts if "." in text or "," in text]
        first = some_of(texts, 50) if marked else []
        if sum(_fits(text, ".") or _fits(text, ",") for text in first) > 0.9 * len(first):
            if _proves(marked, "."):
                return ".", []
            mark = "," if mark or _proves(marked, ",") else None
            doubtful += [text for text in marked if _AMBIGUOUS.search(text)]
    return mark, doubtful


def choose_decimal(
    source: str, columns: Iterable[Sequence[str]], assumed: str | None, doubted: str
) -> str:
    """The decimal mark that the numbers show, else `assumed`, else the point.

    If none is shown, a cell such as 1,234 is an error where its mark is among `doubted` and is
    not the assumed one, or where a comma is assumed and it has a point.
    """
    mark, doubtful = decimal_marks(columns)
    if mark:
        return mark
    suspect = {"."} if assumed == "," else set(doubted) - {assumed}
    for cell in doubtful:
        if suspect & set(cell):
            raise InputError.of("file.which_decimal", source=source, cell=cell)
    return assumed or "."


def _proves(texts: Sequence[str], mark: str) -> bool:
    """Whether some text is a number only if this is the decimal mark."""
    other = "," if mark == "." else "."
    return any(_fits(text, mark) and not _fits(text, other) for text in texts)


def _fits(text: str, decimal: str) -> bool:
    value = _parse(text, decimal)[0]
    return value == value


def _parse(text: str, decimal: str) -> tuple[float, str]:
    """The value and the unit; NaN for what is no number."""
    if len(text) > 100:
        return np.nan, ""
    if is_plain(text, decimal):
        return float(text.replace(",", ".")), ""
    text = text.translate(_PLAIN_FORMS)
    if limit := _LIMIT.fullmatch(text):
        value, unit = _parse(limit[2], decimal)
        return value + (abs(value) or 1) * (-_JUST_PAST if limit[1] else _JUST_PAST), unit
    text = text.replace(".", ":") if _DOTTED_CLOCK.fullmatch(text) else text
    if clock := _CLOCK.fullmatch(text):
        hours = int(clock[2]) + int(clock[3]) / 60 + float(clock[4] or 0) / 3600
        return -hours if clock[1] else hours, "hour"
    if (sign := text.replace("-", "", 1).strip()) != text and is_currency(sign):
        return 0.0, sign  # how accountants write zero
    match = _NUMERALS[decimal].fullmatch(text)
    if match is None:
        return np.nan, ""
    value = float(match["digits"].translate(_BARE_DIGITS[decimal]))
    unit = match["before"] or match["inner"] or ""
    if unit and match["after"]:  # such as $5k, which is not 5
        return np.nan, ""
    unit = unit or match["after"] or ""
    is_negative = match["open"] or "-" in match.group("sign", "inner_sign", "last_sign")
    value = value / 100 if unit == "%" else value
    return -value if is_negative else value, unit.removesuffix("s") if len(unit) > 3 else unit
