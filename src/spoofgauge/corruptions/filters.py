"""Causal Butterworth filters."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from spoofgauge.audio.samples import Audio

ORDER = 5


def low_pass(audio: Audio, cutoffs: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (butterworth(audio, "lowpass", cutoff) for cutoff in cutoffs)


def high_pass(audio: Audio, cutoffs: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (butterworth(audio, "highpass", cutoff) for cutoff in cutoffs)


def butterworth(audio: Audio, kind: str, cutoff: float, order: int = ORDER) -> Audio:
    """`cutoff` is a fraction of the Nyquist frequency."""
    return signal.sosfilt(_sections(kind, cutoff, order), audio).astype(np.float32)


@lru_cache(maxsize=64)
def _sections(kind: str, cutoff: float, order: int) -> NDArray[np.float64]:
    return signal.butter(order, cutoff, kind, output="sos")
