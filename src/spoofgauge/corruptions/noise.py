"""Added noise. A clip meets the same noise at every level."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from spoofgauge.audio.samples import Audio, rescale, rms, without_offset
from spoofgauge.corruptions import recordings
from spoofgauge.errors import SpoofgaugeError

BABBLE = Path(__file__).with_name("babble.wav")


def gaussian_noise(audio: Audio, sample_rate: int, snrs_db: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return _mix(audio, rng.standard_normal(len(audio), dtype=np.float32), snrs_db)


def background_noise(
    audio: Audio, sample_rate: int, snrs_db: Sequence[float], rng: Generator, folder: str | None = None
) -> Iterator[Audio]:
    recording = recordings.load_recording(recordings.draw(folder, rng) if folder else BABBLE, sample_rate)
    start = rng.integers(len(recording))
    # An excerpt of digital silence could not be scaled to any SNR, so start at the next sound.
    if not recording[start : start + len(audio)].any():
        start = (start + np.roll(recording, -start).nonzero()[0][0]) % len(recording)
    excerpt = recording.take(np.arange(start, start + len(audio)), mode="wrap")
    return _mix(audio, without_offset(excerpt), snrs_db)


def _mix(audio: Audio, noise: Audio, snrs_db: Sequence[float]) -> Iterator[Audio]:
    audio_rms, noise_rms = rms(without_offset(audio)), rms(noise)
    if audio_rms and not noise_rms:
        raise SpoofgaugeError("a noise recording holds a stretch of one constant value. Cut that out of it.")
    for snr_db in snrs_db:
        yield audio + rescale(noise, noise_rms, audio_rms * 10 ** (-snr_db / 20))
