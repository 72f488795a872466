"""Everything that one figure is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rfcli.figures.settings import FigureSettings


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    painter: str  # module.function in rfcli.figures.painters; text, so planning needs no matplotlib
    tables: Mapping[str, pd.DataFrame]
    facts: Mapping[str, Any]
    settings: FigureSettings
