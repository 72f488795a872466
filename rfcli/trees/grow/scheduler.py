"""Making small nodes wait until the large ones are done.

Every level has nodes of all sizes, and each size needs blocks of its own. Taking one band of
sizes at a time fills far fewer blocks. The order of work changes no tree.
"""

import numpy as np

from rfcli.arrays import Ints
from rfcli.trees.constants import BAND_RATIO, CELLS_WORTH_A_LEVEL, CELLS_WORTH_BANDS
from rfcli.trees.grow.frontier import Nodes
from rfcli.trees.search.blocks import descending


class NodeScheduler:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.parts: list[Nodes] = []
        self.floor: int | None = None
        """Nodes of this size or less wait."""

    def next_nodes(self, nodes: Nodes) -> Nodes:
        """Given the open nodes, largest first: those to split now, likewise."""
        if self.floor is None:
            self.floor = self._floor_under(nodes.size)
        elif self.floor and self._band_is_done(nodes, self.floor):
            nodes = Nodes.joined([*self.parts, nodes])
            nodes, self.parts = nodes.take(descending(nodes.size)), []
            self.floor = self._floor_under(nodes.size[nodes.size <= self.floor])
        if not len(nodes) or nodes.size[-1] > self.floor:
            return nodes
        large = int(np.count_nonzero(nodes.size > self.floor))
        self.parts.append(nodes.part(large, len(nodes)))
        return nodes.part(0, large)

    def _floor_under(self, size: Ints) -> int:
        """Of the band that begins with the first of these sizes; 0 if they are too few to part."""
        return int(size[0]) // BAND_RATIO if size.sum() * self.slots > CELLS_WORTH_BANDS else 0

    def _band_is_done(self, nodes: Nodes, floor: int) -> bool:
        """A few stragglers can as well go along with the next band."""
        return nodes.size[nodes.size > floor].sum() * self.slots < CELLS_WORTH_A_LEVEL
