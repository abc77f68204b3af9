"""Audio files that we write for users. Each carries a tag, by which we know what we may replace."""

import hashlib
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from spoofgauge.audio.pcm import to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import atomic

TAG = "made by spoofgauge"


def check_output(path: Path) -> None:
    if path.suffix.lower() not in (".wav", ".flac"):
        raise SpoofgaugeError(
            f"{path} must end in .wav or .flac: a lossy format would be a second corruption. Change the name."
        )
    if path.is_symlink() or (path.exists() and not _is_ours(path)):
        raise SpoofgaugeError(
            f"{path} exists, and is not a file as spoofgauge wrote it, so it is not replaced. "
            "Give one input and a new name for the output, or delete the file."
        )


def save_audio(path: Path, audio: Audio, sample_rate: int) -> float:
    """Write 16-bit WAV or FLAC, and return the gain applied."""
    check_output(path)
    pcm, gain = to_pcm16(audio)
    # Python opens the file, since libsndfile's errors do not say what is wrong with a path.
    with (
        atomic(path) as partial,
        partial.open("wb") as file,
        soundfile.SoundFile(file, "w", sample_rate, 1, "PCM_16", format=path.suffix[1:]) as sound,
    ):
        sound.comment = _tag(pcm)
        sound.write(pcm)
    return gain


def _tag(pcm: NDArray[np.int16]) -> str:
    """Editors keep tags, so ours names the samples: a file that the user has worked on since is theirs."""
    return f"{TAG}, {hashlib.sha256(pcm.tobytes()).hexdigest()[:16]}"


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            return sound.comment.startswith(TAG) and sound.comment == _tag(sound.read(dtype="int16"))
    except soundfile.SoundFileError:
        return False
