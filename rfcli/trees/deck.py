"""Each node's random choices, made from a key that depends only on its path from the root."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.randomness import scramble, stream

_DECK_CELLS = 1 << 14
_FEWEST_SHUFFLES = 32


def cut_shares(keys: Array, feature: Ints) -> Floats:
    """(slots, nodes) A uniform number for each candidate, for its random cut."""
    return (scramble(keys + 3 + feature.astype(np.uint64)) >> 11) * 2.0**-53


@dataclass(frozen=True)
class Deck:
    """Many shuffles of the features. A node deals from a place that its key picks in one."""

    cards: Ints
    """(shuffles, 3 * features) Each shuffle three times over, so that a deal can wrap round."""
    salt: np.uint64

    @classmethod
    def shuffled(cls, seed: int, features: int) -> "Deck":
        shuffles = max(_FEWEST_SHUFFLES, min(_DECK_CELLS // features, features**3))
        cards = np.tile(np.arange(features), (shuffles, 1))
        random = stream(seed, "deck")
        random.permuted(cards, axis=1, out=cards)
        salt = random.integers(2**64, dtype=np.uint64)
        return cls(np.tile(cards.astype(np.min_scalar_type(features)), 3), salt)

    def root_keys(self, trees: range) -> Array:
        return scramble(np.arange(trees.start, trees.stop, dtype=np.uint64) + self.salt)

    def hands(self, keys: Array, tried: Ints) -> Ints:
        """(nodes,) Where in `cards` the features begin that follow those a node has `tried`."""
        shuffles, width = self.cards.shape
        halves = keys.view(np.uint32).astype(np.intp)
        start = (halves[0::2] * shuffles >> 32) * width + (halves[1::2] * (width // 3) >> 32)
        start += tried
        return start

    def deal(self, hand: Ints, slots: int) -> Ints:
        """(slots, nodes)"""
        return self.cards.take(hand + np.arange(slots)[:, None], mode="wrap").astype(np.intp)
