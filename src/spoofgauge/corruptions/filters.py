"""Causal Butterworth filters."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from spoofgauge.audio.samples import Audio
from spoofgauge.errors import SpoofgaugeError

ORDER = 5
UNIT_HZ = 8000  # a level is a fraction of this, at every sample rate


def low_pass(audio: Audio, sample_rate: int, cutoffs: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (butterworth(audio, sample_rate, "lowpass", cutoff * UNIT_HZ) for cutoff in cutoffs)


def high_pass(audio: Audio, sample_rate: int, cutoffs: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (butterworth(audio, sample_rate, "highpass", cutoff * UNIT_HZ) for cutoff in cutoffs)


def butterworth(audio: Audio, sample_rate: int, kind: str, cutoff_hz: float, order: int = ORDER) -> Audio:
    if cutoff_hz >= sample_rate / 2:
        raise SpoofgaugeError(f"audio at {sample_rate} Hz has nothing above {cutoff_hz:g} Hz. Give a lower cutoff.")
    return signal.sosfilt(_sections(kind, cutoff_hz / (sample_rate / 2), order), audio).astype(np.float32)


@lru_cache(maxsize=64)
def _sections(kind: str, cutoff: float, order: int) -> NDArray[np.float64]:
    return signal.butter(order, cutoff, kind, output="sos")
