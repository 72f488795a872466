"""Independent random streams from one seed."""

import zlib

import numpy as np


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    """A generator that depends on its arguments alone, so the order of work changes nothing."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *index])


def derive_seed(seed: int, purpose: str, *index: int) -> int:
    """A seed for a model inside a model, or for one repeat of an experiment."""
    return int(stream(seed, purpose, *index).integers(2**63))
