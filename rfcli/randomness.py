"""Independent random streams from one seed."""

import zlib

import numpy as np

from rfcli.arrays import Array, Floats


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    """A generator that depends on its arguments alone, so the order of work changes nothing."""
    return np.random.default_rng(_entropy(seed, purpose, *index))


def derive_seed(seed: int, purpose: str, *index: int) -> int:
    """A seed for a model inside a model, or for one repeat of an experiment."""
    return int(stream(seed, purpose, *index).integers(2**63))


def uniforms(seed: int, purpose: str, trees: range, count: int) -> Floats:
    """(trees, count) A tree's numbers are a fixed stretch of one stream, whatever its batch.

    Stored models draw their bags again from these. NumPy promises never to change a bit generator's
    raw stream, and makes no such promise for a `Generator`'s methods.
    """
    bits = np.random.PCG64(_entropy(seed, purpose)).advance(trees.start * count)
    raw = bits.random_raw((len(trees), count))
    raw >>= np.uint64(11)
    return np.multiply(raw.view(np.int64), 2.0**-53, dtype=np.float64)


def _entropy(seed: int, purpose: str, *index: int) -> list[int]:
    return [seed, zlib.crc32(purpose.encode()), *index]


def scramble(keys: Array) -> Array:
    """Hash unsigned 64-bit keys, so that neighbouring keys give unrelated bits."""
    mixed = keys * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xD6E8FEB86659FD93)
    mixed ^= mixed >> np.uint64(32)
    return mixed
