"""Seeded draws from a user's folder of noises, impulse responses or replayed speech."""

from functools import cache, lru_cache
from pathlib import Path

from numpy.random import Generator

from spoofgauge.audio.decoding import decode, find_audio
from spoofgauge.audio.samples import Audio, resample
from spoofgauge.errors import SpoofgaugeError


def list_recordings(folder: str) -> list[Path]:
    root = Path(folder).expanduser().resolve()
    if not (names := find_audio(root)):
        raise SpoofgaugeError(f"{folder} is not a folder with audio files in it. Correct the path.")
    return [root / name for name in names]


_listed = cache(list_recordings)


@lru_cache(maxsize=16)
def load_recording(path: Path, sample_rate: int) -> Audio:
    audio = resample(*decode(path), sample_rate)
    if not audio.any():
        raise SpoofgaugeError(f"{path} is silent. Remove it from its folder.")
    return audio


def draw(folder: str, rng: Generator) -> Path:
    paths = _listed(str(Path(folder).expanduser().absolute()))
    return paths[rng.integers(len(paths))]
