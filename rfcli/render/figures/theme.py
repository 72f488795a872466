"""One look for every figure. Series differ in marker and dash as well as in colour."""

from typing import Any

import matplotlib
from matplotlib.colors import LinearSegmentedColormap

# Okabe and Ito's palette for colour-blind readers, ordered so that neighbours differ in lightness.
BLUE, ORANGE, GREEN, SKY = "#0072B2", "#E69F00", "#009E73", "#56B4E9"
VERMILION, PINK, INK = "#D55E00", "#CC79A7", "#222222"
GREY, PALE = "#777777", "#C8C8C8"
COLOURS = (BLUE, ORANGE, INK, GREEN, PINK, SKY, VERMILION)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (8, 2), (2, 2), (3, 1, 1, 1, 1, 1))
COUNTS = LinearSegmentedColormap.from_list("counts", ["#FFFFFF", SKY, BLUE, "#00304D"])
SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "#FFFFFF", "#005A8D"])
QUANTITIES = "cividis"
SMALL = 8  # points

STYLE: dict[str, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a name such as $a_$ is not a formula
    "text.hinting": "no_hinting",  # so text has one width in PNG, SVG and PDF
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "axes.titlepad": 5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 7),
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "svg.hashsalt": "rf",  # the default is random
    "pdf.fonttype": 3,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.labelsize": SMALL for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
}


def style(families: tuple[str, ...]) -> dict[Any, Any]:
    """Every setting, so that a user's matplotlibrc changes nothing."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    return {**defaults, **STYLE, "font.family": list(families)}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    # The shift keeps the pairs of colour and marker distinct when the colours come round again.
    return MARKERS[(index + index // len(COLOURS)) % len(MARKERS)]


def line(index: int) -> dict[str, Any]:
    dashes = DASHES[(index + index // len(COLOURS)) % len(DASHES)]
    return {"color": colour(index), "linestyle": (0, dashes) if dashes else "-"}
