"""Seeded draws from a user's folder of noises, impulse responses or replayed speech."""

import os
from pathlib import Path

from numpy.random import Generator

from spoofgauge.audio.decoding import load_audio
from spoofgauge.audio.finding import find_audio
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions.freshness import kept_until_changed
from spoofgauge.errors import SpoofgaugeError


def list_recordings(folder: str) -> list[Path]:
    root = Path(folder).expanduser().resolve()
    if not (names := find_audio(root)):
        raise SpoofgaugeError(f"{folder} is not a folder with audio files in it. Correct the path.")
    return [root / name for name in names]


def _folders(folder: str) -> list[Path]:
    """Adding, removing or renaming a recording changes the folder that it is in."""
    root = Path(folder).expanduser()
    return [root, *(Path(parent) for parent, _, _ in os.walk(root)), *{path.parent for path in list_recordings(folder)}]


_listed = kept_until_changed(_folders, most=16)(list_recordings)


@kept_until_changed(lambda path, sample_rate: [path], most=16)
def load_recording(path: Path, sample_rate: int) -> Audio:
    audio = load_audio(path, sample_rate)
    if not audio.any():
        raise SpoofgaugeError(f"{path} is silent. Remove it from its folder.")
    return audio


def draw(folder: str, rng: Generator) -> Path:
    paths = _listed(folder)
    return paths[rng.integers(len(paths))]
