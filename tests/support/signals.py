"""Test signals, and measurements of them."""

from pathlib import Path

import numpy as np
from scipy import signal

REPOSITORY = Path(__file__).parents[2]
DEMO = REPOSITORY / "data" / "demo"
RATE = 16_000


def tone(frequency_hz, seconds=1.0, amplitude=0.3, rate=RATE):
    return (amplitude * np.sin(2 * np.pi * frequency_hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def noise(samples, seed=0):
    return (0.1 * np.random.default_rng(seed).standard_normal(samples)).astype(np.float32)


def impulse(samples, at=0):
    return (0.5 * (np.arange(samples) == at)).astype(np.float32)


def level_db(audio):
    return 10 * np.log10(np.mean(np.square(audio, dtype=np.float64)) + 1e-30)


def snr_db(clean, degraded):
    return level_db(clean) - level_db(degraded - clean)


def strongest_hz(audio, rate=RATE):
    return np.abs(np.fft.rfft(audio * np.hanning(len(audio)), 16 * rate)).argmax() / 16


def lag_samples(clean, degraded):
    return int(signal.correlate(degraded, clean).argmax()) - len(clean) + 1


def spectrum_db(audio, rate=RATE):
    """The long-term spectrum in steps of 125 Hz."""
    return 10 * np.log10(signal.welch(audio, rate, nperseg=round(rate / 125))[1] + 1e-20)


def probes(samples, rate):
    """The two inputs of the golden outputs."""
    t = np.arange(samples) / rate
    tones = 0.1 * np.sin(2 * np.pi * 440 * t) + 0.05 * np.sin(2 * np.pi * (100 * t + 950 * t**2))
    bursts = 0.2 * np.random.RandomState(0).standard_normal(samples) * (1 + np.sin(2 * np.pi * 3 * t)) / 2
    return np.stack([tones, bursts]).astype(np.float32)
