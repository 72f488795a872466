"""Each node's random choices, made from a key that depends only on its path from the root."""

from dataclasses import dataclass

import numpy as np

from rfcli.arrays import Array, Floats, Ints
from rfcli.randomness import scramble, stream

_STORED_CELLS = 1 << 14
_FEWEST_PERMUTATIONS = 32


def cut_shares(keys: Array, feature: Ints) -> Floats:
    """(slots, nodes) A uniform number for each candidate, for its random cut."""
    return (scramble(keys + 3 + feature.astype(np.uint64)) >> 11) * 2.0**-53


@dataclass(frozen=True)
class FeatureSampler:
    """Samples without replacement: a node's key picks a stored permutation, and a start in it."""

    permutations: Ints
    """(permutations, 3 * features) Each three times over, so that a sample can wrap round."""
    salt: np.uint64

    @classmethod
    def of(cls, seed: int, features: int) -> "FeatureSampler":
        count = max(_FEWEST_PERMUTATIONS, min(_STORED_CELLS // features, features**3))
        permutations = np.tile(np.arange(features), (count, 1))
        random = stream(seed, "deck")
        random.permuted(permutations, axis=1, out=permutations)
        salt = random.integers(2**64, dtype=np.uint64)
        return cls(np.tile(permutations.astype(np.min_scalar_type(features)), 3), salt)

    def root_keys(self, trees: range) -> Array:
        return scramble(np.arange(trees.start, trees.stop, dtype=np.uint64) + self.salt)

    def starts(self, keys: Array, tried: Ints) -> Ints:
        """(nodes,) The flat index of the first feature that each node has not yet `tried`."""
        count, width = self.permutations.shape
        halves = keys.view(np.uint32).astype(np.intp)
        permutation, offset = halves[0::2] * count >> 32, halves[1::2] * (width // 3) >> 32
        return permutation * width + offset + tried

    def sample(self, start: Ints, slots: int) -> Ints:
        """(slots, nodes) The features from each node's `start` on."""
        index = start + np.arange(slots)[:, None]
        return self.permutations.take(index, mode="wrap").astype(np.intp)
