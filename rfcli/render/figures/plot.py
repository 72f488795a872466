"""Everything that one figure is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic

import pandas as pd

from rfcli.render.figures.settings import FigureSettings
from rfcli.runs.record import S, Setup


@dataclass(frozen=True)
class Plot(Generic[S]):
    name: str
    """Of its files."""
    painter: str
    """The full name of a function of (canvas, plot). As text, planning needs no matplotlib."""
    tables: Mapping[str, pd.DataFrame]
    settings: FigureSettings
    setup: Setup
    summary: S
    subject: Any = None
    """Whatever else the painter is given, such as one grid of a sweep."""
    models: tuple[str, ...] = ()
    """In the order that gives them their colours."""
