"""Corruptions that act directly on samples."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from spoofgauge.audio.activity import frame_samples, sounding_frames
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, fit_length, peak, resample, rescale, rms, without_offset
from spoofgauge.errors import SpoofgaugeError

ECHO_GAIN = 0.4
LEAST_ECHOED = 0.05  # of a clip's energy
PACKET_S = 0.02  # as in most calls
SHORTEST_PAUSE_FRAMES = 10  # a shorter gap is part of a word, such as the closure of a "t"


def echo(audio: Audio, sample_rate: int, delays_s: Sequence[float], rng: Generator) -> Iterator[Audio]:
    """A clip that would end before its echo is heard gets longer by the delay."""
    energy = np.square(without_offset(audio))
    for delay_s in delays_s:
        delay = round(delay_s * sample_rate)
        is_cut_off = energy[:-delay].sum() < LEAST_ECHOED * energy.sum()
        mixed = np.pad(audio, (0, delay if is_cut_off else 0))
        mixed[delay:] += ECHO_GAIN * audio[: max(len(mixed) - delay, 0)]
        yield rescale(mixed, peak(mixed), peak(audio))


def smooth(
    audio: Audio, sample_rate: int, sizes: Sequence[float], rng: Generator, window: str = "gaussian"
) -> Iterator[Audio]:
    """A size counts samples at 16 kHz, so a window lasts equally long at every rate."""
    for size_at_16_khz in sizes:
        width = size_at_16_khz * sample_rate / SAMPLE_RATE
        if width <= 1:
            raise SpoofgaugeError(f"a window of {size_at_16_khz:g} smooths nothing at {sample_rate} Hz. Widen it.")
        size = math.ceil(width)
        from_centre = np.arange(size) - (size - 1) / 2
        taps = np.exp(-0.5 * (from_centre / (width / 4)) ** 2) if window == "gaussian" else np.ones(size)
        taps[[0, -1]] *= 1 - (size - width) / 2  # the window covers only part of its outer samples
        padded = np.pad(audio, (size // 2, (size - 1) // 2))
        smoothed = np.zeros_like(audio)
        # np.convolve calls BLAS once a sample for all but the shortest windows, which is several times slower.
        for shift, tap in enumerate((taps / taps.sum()).astype(np.float32)):
            smoothed += tap * padded[shift : shift + len(audio)]
        yield smoothed


def quantization(audio: Audio, sample_rate: int, bit_depths: Sequence[float], rng: Generator) -> Iterator[Audio]:
    lowest, span = audio.min(), float(np.ptp(audio))
    for bits in bit_depths:
        step = np.float32(max(span, 1e-20) / (2**bits - 1))
        yield np.rint((audio - lowest) / step) * step + lowest


def packet_loss(
    audio: Audio, sample_rate: int, percents: Sequence[float], rng: Generator, burst_packets: float = 3
) -> Iterator[Audio]:
    for is_lost in lost_packets(audio, sample_rate, percents, rng, burst_packets):
        yield audio * (~is_lost).astype(np.float32).repeat(round(PACKET_S * sample_rate))[: len(audio)]


def lost_packets(
    audio: Audio, sample_rate: int, percents: Sequence[float], rng: Generator, burst_packets: float
) -> Iterator[NDArray[np.bool_]]:
    """That share of the packets, in bursts of geometric length. Higher levels add bursts."""
    packet_samples = round(PACKET_S * sample_rate)
    packets = -(-len(audio) // packet_samples)
    burst_of_packet = np.cumsum(rng.random(packets) < 1 / burst_packets)
    order_of_loss = np.argsort(rng.random(packets + 1)[burst_of_packet], kind="stable")
    # Losing only digital silence would leave the clip as it was.
    holds_sound = np.logical_or.reduceat(audio != 0, np.arange(0, len(audio), packet_samples))
    fewest = 1 + int(holds_sound[order_of_loss].argmax())
    for percent in percents:
        is_lost = np.zeros(packets, dtype=bool)
        is_lost[order_of_loss[: max(fewest, round(packets * percent / 100))]] = True
        yield is_lost


def lower_rate(audio: Audio, sample_rate: int, rates_khz: Sequence[float], rng: Generator) -> Iterator[Audio]:
    padded = np.pad(audio, (0, sample_rate // 500))  # so that rounding the length twice loses no sample
    for rate_khz in rates_khz:
        if 1000 * rate_khz >= sample_rate:
            raise SpoofgaugeError(f"{rate_khz:g} kHz is not below the clip's {sample_rate} Hz. Give a lower level.")
        narrow = resample(padded, sample_rate, 1000 * rate_khz)
        yield fit_length(resample(narrow, 1000 * rate_khz, sample_rate), len(audio))


def clipping(audio: Audio, sample_rate: int, below_peak_db: Sequence[float], rng: Generator) -> Iterator[Audio]:
    for decibels in below_peak_db:
        limit = peak(audio) * 10 ** (-decibels / 20)
        yield audio.clip(-limit, limit)


def gain(audio: Audio, sample_rate: int, gains_db: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (audio * np.float32(10 ** (gain_db / 20)) for gain_db in gains_db)


def trim_silence(
    audio: Audio, sample_rate: int, extents: Sequence[str], rng: Generator, threshold_db: float = 35
) -> Iterator[Audio]:
    """Cut the silence at the `edges`, or `all` pauses of 100 ms or more as well."""
    sounding = np.flatnonzero(sounding_frames(without_offset(audio), threshold_db, sample_rate))
    frame = frame_samples(sample_rate)
    for extent in extents:
        pauses = np.flatnonzero(np.diff(sounding) > SHORTEST_PAUSE_FRAMES) if extent == "all" else np.empty(0, int)
        stretches = np.split(sounding, pauses + 1)
        yield np.concatenate([audio[run[0] * frame : (run[-1] + 1) * frame] for run in stretches])


def pad_silence(
    audio: Audio,
    sample_rate: int,
    lengths_s: Sequence[float],
    rng: Generator,
    side: str = "both",
    below_db: float = 50,
) -> Iterator[Audio]:
    """Add faint white noise, as a quiet room has, `below_db` under the clip's level."""
    level, seeds = np.float32(rms(without_offset(audio)) * 10 ** (-below_db / 20)), rng.integers(2**63, size=2)
    for length_s in lengths_s:
        samples = round(length_s * sample_rate)
        before, after = (level * np.random.default_rng(seed).standard_normal(samples, np.float32) for seed in seeds)
        yield np.concatenate([before] * (side != "end") + [audio] + [after] * (side != "start"))
