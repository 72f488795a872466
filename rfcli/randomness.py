"""Independent random streams from one seed."""

import zlib
from typing import cast

import numpy as np

from rfcli.arrays import Array, Floats


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    """A generator that depends on its arguments alone, so the order of work changes nothing."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *index])


def derive_seed(seed: int, purpose: str, *index: int) -> int:
    """A seed for a model inside a model, or for one repeat of an experiment."""
    return int(stream(seed, purpose, *index).integers(2**63))


def uniforms(seed: int, purpose: str, trees: range, count: int) -> Floats:
    """(trees, count) A tree's numbers are a fixed stretch of one stream, whatever its batch."""
    generator = stream(seed, purpose)
    cast(np.random.PCG64, generator.bit_generator).advance(trees.start * count)
    return generator.random((len(trees), count))


def scramble(keys: Array) -> Array:
    """Hash unsigned 64-bit keys, so that neighbouring keys give unrelated bits."""
    mixed = keys * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xD6E8FEB86659FD93)
    mixed ^= mixed >> np.uint64(32)
    return mixed
