"""Choosing fonts, and fitting users' text to what they can draw."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font, LoadFlags

from rfcli.words import message

BASE_FAMILY = "DejaVu Sans"  # ships with matplotlib, so it is the same on every machine
CHINESE_SAMPLE = "树随机样"
CHINESE_FAMILIES = (  # patterns, best first
    "Noto Sans (CJK )?SC|Source Han Sans (SC|CN)",
    "PingFang|Microsoft YaHei|Hiragino Sans GB|DengXian",
    "Noto Sans CJK|Source Han Sans|WenQuanYi|Hei",
    "CJK|Source Han|Song|SimSun|Kai|Ming|Arial Unicode|Droid Sans Fallback",
)
_NEVER_FIRST = "）)，。、；：”"  # on a line
_SIMPLIFIED = re.compile(r" (SC|CN|GB)\b")  # a collection has a face for each region's shapes


class Fonts:
    """The user's font, the base font and a Chinese one: each character comes from the first."""

    def __init__(self, wanted: str | None) -> None:
        self.warnings: set[str] = set()
        own = _own_family(wanted) if wanted else None
        if wanted and not own:
            self.warnings.add(message("fonts.unknown", name=wanted, instead=BASE_FAMILY))
        self.families = tuple(name for name in (own, BASE_FAMILY, chinese_family()) if name)

    def can_draw(self, text: str) -> bool:
        """Whether every character has a glyph. If not, the user is told how to get a font."""
        drawable = all(_advance(self.families, character) is not None for character in text)
        if not drawable:
            self.warnings.add(message("fonts.no_glyphs"))
        return drawable

    def width(self, text: str, points: float) -> float:
        """In inches."""
        lines = text.split("\n")
        return max(sum(_advance(self.families, c) or 0 for c in own) for own in lines) * points / 72

    def fit(self, value: object, inches: float, points: float = 9, lines: int = 1) -> str:
        """Drawable text, wrapped. Past that the middle goes, as names differ at their ends."""
        text = " ".join(str(value).split())
        pieces = [c if self.can_draw(c) else f"U+{ord(c):04X} " for c in text if c.isprintable()]
        wrapped: list[str] = []
        while len(wrapped) < lines - 1 and len(line := self._take(pieces, inches, points)) < len(
            pieces
        ):
            breaks = [
                at
                for at, piece in enumerate(line, 1)
                if (piece in " _-/," or pieces[at] == "（") and 3 * at > len(line)
            ]
            count = breaks[-1] if breaks else max(len(line), 1)
            count -= 1 < count < len(pieces) and pieces[count] in _NEVER_FIRST
            wrapped.append("".join(pieces[:count]).strip())
            pieces = pieces[count:]
        last = "".join(pieces)
        if self.width(last, points) > inches:
            room = inches - self.width("…", points)
            head = "".join(self._take(pieces, 0.4 * room if wrapped else 0.6 * room, points))
            tail = self._take(pieces[::-1], room - self.width(head, points), points)
            last = f"{head}…{''.join(tail[::-1])}"
        return "\n".join([*wrapped, last.strip()])

    def fit_all(
        self, values: Iterable[object], inches: float, points: float = 9, lines: int = 1
    ) -> list[str]:
        """`fit` for each value, numbering those that shortening has made alike."""
        values = [str(value) for value in values]
        fitted = {value: self.fit(value, inches, points, lines) for value in values}
        seen: Counter[str] = Counter()
        for value, text in fitted.items():
            seen[text] += 1
            fitted[value] = text if seen[text] == 1 else f"{text} ({seen[text]})"
        return [fitted[value] for value in values]

    def wrap(self, value: object, inches: float, points: float, lines: int = 2) -> list[str]:
        return self.fit(value, inches, points, lines).split("\n")

    def _take(self, pieces: list[str], inches: float, points: float) -> list[str]:
        for count, piece in enumerate(pieces):
            inches -= self.width(piece, points)
            if inches < 0:
                return pieces[:count]
        return pieces


@cache
def chinese_family() -> str | None:
    if family := _listed_chinese_family():
        return family
    _list_new_fonts()
    return _listed_chinese_family()


def _listed_chinese_family() -> str | None:
    names = sorted(_listed_families(), key=lambda name: (not _SIMPLIFIED.search(name), name))
    likely = (name for pattern in CHINESE_FAMILIES for name in names if re.search(pattern, name))
    return next(
        (name for name in likely if all(_advance((name,), c) for c in CHINESE_SAMPLE)), None
    )


def _listed_families() -> set[str]:
    return {font.name for font in font_manager.fontManager.ttflist if Path(font.fname).exists()}


@cache
def _list_new_fonts() -> None:
    """matplotlib's list is cached on disk, and misses every font installed since."""
    known = {font.fname for font in font_manager.fontManager.ttflist}
    for file in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError, ValueError):  # bitmap and damaged fonts
            font_manager.fontManager.addfont(file)


@cache
def _own_family(wanted: str) -> str | None:
    with suppress(OSError, RuntimeError, ValueError):  # not a font file, so try it as a name
        font_manager.fontManager.addfont(wanted)
        names = [font.name for font in font_manager.fontManager.ttflist if font.fname == wanted]
        return next(filter(_SIMPLIFIED.search, names), names[0])
    _list_new_fonts()
    return next((name for name in _listed_families() if name.lower() == wanted.lower()), None)


@cache
def _face(family: str) -> FT2Font:
    found = font_manager.findfont(font_manager.FontProperties(family=[family]))
    index = getattr(found, "face_index", 0)  # Before 3.11, matplotlib knows only the first face.
    face = FT2Font(str(found), face_index=index) if index else FT2Font(str(found))
    face.set_size(72, 72)
    return face


@cache
def _advance(families: tuple[str, ...], character: str) -> float | None:
    """The character's width in ems, or None if no family has it."""
    for face in map(_face, families):
        if face.get_char_index(ord(character)):
            glyph = face.load_char(ord(character), LoadFlags.NO_HINTING)
            return glyph.linearHoriAdvance / 65536 / 72
    return None
