"""Round trips through libsndfile's codecs."""

import io
from collections.abc import Iterator, Sequence
from functools import partial

import soundfile
from numpy.random import Generator

from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions.adapting import through

HIGHEST_VORBIS_RATE = 48_000
BLOCK_SAMPLES = 16_384  # libvorbis puts a whole write on the stack


def gsm(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (
        through(lambda clip: _decode(encode(clip, 8000, "WAV", "GSM610")), audio, sample_rate, 8000) for _ in rates_kbps
    )


def vorbis(audio: Audio, sample_rate: int, qualities: Sequence[float], rng: Generator) -> Iterator[Audio]:
    """Quality runs from 0 to 10, as in oggenc."""
    rate = min(sample_rate, HIGHEST_VORBIS_RATE)

    def round_trip(quality: float, clip: Audio) -> Audio:
        return _decode(encode(clip, rate, "OGG", "VORBIS", compression_level=1 - quality / 10))

    return (through(partial(round_trip, quality), audio, sample_rate, rate) for quality in qualities)


def encode(audio: Audio, rate: int, container: str, codec: str, compression_level: float | None = None) -> bytes:
    buffer = io.BytesIO()
    with soundfile.SoundFile(
        buffer, "w", rate, 1, codec, format=container, compression_level=compression_level
    ) as file:
        for start in range(0, len(audio), BLOCK_SAMPLES):
            file.write(audio[start : start + BLOCK_SAMPLES])
    return buffer.getvalue()


def _decode(content: bytes) -> Audio:
    return soundfile.read(io.BytesIO(content), dtype="float32")[0]
