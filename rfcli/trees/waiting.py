"""Making small nodes wait until the large ones are done.

Every level has nodes of all sizes, and each size needs blocks of its own. Taking one band of
sizes at a time fills a third as many blocks. The order of work changes no tree.
"""

import numpy as np

from rfcli.arrays import Ints
from rfcli.trees.blocks import descending
from rfcli.trees.frontier import Nodes
from rfcli.trees.ragged import spans, starts_of

_BAND = 8
"""The largest size in a band, over the smallest."""
_CELLS_WORTH_BANDS = 400_000
_CELLS_WORTH_A_LEVEL = 30_000


class Waiting:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.parts: list[tuple[Nodes, Ints]] = []
        self.floor = 0
        """Nodes of this size or less wait."""

    def exchange(self, nodes: Nodes, draws: Ints) -> tuple[Nodes, Ints]:
        """Given the open nodes, largest first, and their draws: those to split now, likewise."""
        if self.parts and self._band_is_done(nodes):
            self._keep(nodes, draws)
            nodes, draws = self._release()
        if not self.parts and len(nodes) and nodes.size[0] <= (self.floor or np.inf):
            is_worth_it = nodes.size.sum() * self.slots > _CELLS_WORTH_BANDS
            self.floor = int(nodes.size[0]) // _BAND * is_worth_it
        large = int(np.count_nonzero(nodes.size > self.floor))
        if large < len(nodes):
            self._keep(nodes.part(large, len(nodes)), draws)
        return nodes.part(0, large), draws

    def _band_is_done(self, nodes: Nodes) -> bool:
        """A few stragglers, if not too large, can as well go along with the next band."""
        large = nodes.size[nodes.size > self.floor]
        is_thin = large.sum() * self.slots < _CELLS_WORTH_A_LEVEL
        return not len(large) or (is_thin and large[0] <= 3 * self.floor)

    def _keep(self, nodes: Nodes, draws: Ints) -> None:
        kept = draws.take(spans(nodes.start, nodes.size), mode="wrap")
        self.parts.append((Nodes(nodes.numbers.copy(), nodes.key.copy()), kept))

    def _release(self) -> tuple[Nodes, Ints]:
        parts, draws = zip(*self.parts, strict=True)
        numbers = np.concatenate([part.numbers for part in parts], axis=1)
        nodes = Nodes(numbers, np.concatenate([part.key for part in parts]))
        nodes.start[:] = starts_of(nodes.size)
        self.parts, self.floor = [], 0
        overrun = np.empty(nodes.size.max(), np.int64)
        return nodes.take(descending(nodes.size)), np.concatenate([*draws, overrun])
