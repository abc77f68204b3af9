"""Randomness that depends on names alone, never on order, batch or core count."""

import hashlib
import zlib

import numpy as np


def _hash(seed: int, *names: str) -> int:
    return int.from_bytes(hashlib.blake2b("\0".join([str(seed), *names]).encode(), digest_size=8).digest())


def generator(seed: int, *names: str) -> np.random.Generator:
    return np.random.default_rng(_hash(seed, *names))


def name_of_samples(samples: np.ndarray) -> str:
    """A name for a clip that has none."""
    return f"{len(samples)} {zlib.crc32(samples.tobytes())}"


def fraction(seed: int, *names: str) -> float:
    """A number in [0, 1), evenly spread."""
    return (_hash(seed, *names) >> 11) / 2**53
