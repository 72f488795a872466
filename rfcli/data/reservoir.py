"""A uniform sample of a stream of rows, in bounded memory."""

import pandas as pd

from rfcli.randomness import stream


class Reservoir:
    """Gives each row a random lot and keeps the rows with the lowest, in their order."""

    def __init__(self, rows: int, cells: int) -> None:
        self.seen = 0
        self.rows = pd.DataFrame()
        self._limits = rows, cells
        self._lots = stream(0, "reservoir")

    @property
    def is_partial(self) -> bool:
        return self.seen > len(self.rows)

    def add(self, frame: pd.DataFrame) -> None:
        frame = frame.set_axis(self._lots.random(len(frame)))
        self.rows = pd.concat([self.rows, frame]) if self.seen else frame
        self.seen += len(frame)
        size = min(self._limits[0], max(1, self._limits[1] // frame.shape[1]))
        if len(self.rows) > size:
            lots = self.rows.index
            self.rows = self.rows[lots <= lots.sort_values()[size - 1]]
