"""Making small nodes wait until the large ones are done.

Every level has nodes of all sizes, and each size needs blocks of its own. Taking one band of
sizes at a time fills a third as many blocks. The order of work changes no tree.
"""

import numpy as np

from rfcli.trees.blocks import descending
from rfcli.trees.frontier import Nodes

_BAND = 4
"""The largest size in a band, over the smallest."""
_CELLS_WORTH_BANDS = 40_000
_CELLS_WORTH_A_LEVEL = 30_000


class Waiting:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.parts: list[Nodes] = []
        self.floor = 0
        """Nodes of this size or less wait."""

    def exchange(self, nodes: Nodes) -> Nodes:
        """Given the open nodes, largest first: those to split now, likewise."""
        if self.parts and self._band_is_done(nodes):
            nodes = Nodes.joined([*self.parts, nodes])
            nodes, self.parts, self.floor = nodes.take(descending(nodes.size)), [], 0
        if not self.parts and len(nodes) and nodes.size[0] <= (self.floor or np.inf):
            is_worth_it = nodes.size.sum() * self.slots > _CELLS_WORTH_BANDS
            self.floor = int(nodes.size[0]) // _BAND if is_worth_it else 0
        if not len(nodes) or nodes.size[-1] > self.floor:
            return nodes
        large = int(np.count_nonzero(nodes.size > self.floor))
        self.parts.append(nodes.part(large, len(nodes)))
        return nodes.part(0, large)

    def _band_is_done(self, nodes: Nodes) -> bool:
        """A few stragglers, if not too large, can as well go along with the next band."""
        large = nodes.size[nodes.size > self.floor]
        is_thin = large.sum() * self.slots < _CELLS_WORTH_A_LEVEL
        return not len(large) or (is_thin and large[0] <= 3 * self.floor)
