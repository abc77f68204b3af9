"""Decode, resample, fit and save mono audio."""

import io
import os
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike, NDArray

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.files import atomic

Audio = NDArray[np.float32]

SAMPLE_RATE = 16_000
MAX_CLIP_S = 3_600
FULL_SCALE = 32_768
AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".m4a", ".mp4", ".aac", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".webm", ".wma", ".amr"}
)


def decode(path: str | Path) -> tuple[Audio, int]:
    """The mean of a file's channels, and its own sample rate."""
    try:
        # The protocol is named so that FFmpeg never reads a file name as an address.
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise SpoofgaugeError(f"{path} holds no audio stream. Give an audio file.")
            stream = container.streams.audio[0]
            _check_duration(path, (container.duration or 0) / av.time_base)
            to_float = av.AudioResampler(format="fltp")
            blocks: list[NDArray[np.generic]] = []
            rate = samples = 0
            for frame in container.decode(stream):
                if blocks and (frame.sample_rate, frame.layout.nb_channels) != (rate, len(blocks[0])):
                    raise SpoofgaugeError(
                        f"{path} changes its sample rate or channels midway. Convert it to WAV first."
                    )
                rate = frame.sample_rate
                samples += frame.samples
                _check_duration(path, samples / rate)
                blocks += [block.to_ndarray() for block in to_float.resample(frame)]
    except av.FFmpegError as error:
        raise SpoofgaugeError(f"cannot decode {path}: {error.strerror}. Check or replace the file.") from None
    if not blocks:
        raise SpoofgaugeError(f"{path} holds no samples. Replace the file.")
    return as_audio(np.concatenate(blocks, axis=1).mean(axis=0), str(path)), rate


def _check_duration(path: str | Path, duration_s: float) -> None:
    if duration_s > MAX_CLIP_S:
        raise SpoofgaugeError(f"{path} is longer than the limit of {MAX_CLIP_S:,} s. Cut it into shorter clips.")


def load_audio(path: str | Path) -> Audio:
    """A file as float32, mono, 16 kHz."""
    audio, rate = decode(path)
    return as_audio(resample(audio, rate, SAMPLE_RATE), str(path))


def as_audio(samples: ArrayLike, name: str = "the audio") -> Audio:
    """Check that `samples` is a usable mono clip, and return it as float32."""
    array = np.asarray(samples)
    if array.ndim != 1 or array.dtype.kind != "f":
        raise SpoofgaugeError(
            f"{name} must be a one-dimensional float array with full scale at 1, "
            f"not {array.dtype} of shape {array.shape}. load_audio gives such an array."
        )
    if array.size == 0:
        raise SpoofgaugeError(f"{name} holds no samples. Give a clip that is not empty.")
    if not np.isfinite(array).all():
        raise SpoofgaugeError(f"{name} holds NaN or infinite samples. Replace or repair it.")
    return np.ascontiguousarray(array, dtype=np.float32)


def find_audio(folder: Path) -> list[str]:
    """The audio files below `folder`, as sorted relative paths. Hidden files and folders are ignored."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        prefix = Path(parent).relative_to(folder).as_posix() + "/"
        found += [
            prefix.removeprefix("./") + name
            for name in names
            if not name.startswith(".") and name[name.rfind(".") :].lower() in AUDIO_SUFFIXES
        ]
    for name in found:
        if not name.isascii() and name != name.encode(errors="replace").decode():
            raise SpoofgaugeError(f"the name of {str(folder / name)!r} is not UTF-8. Rename it.")
    return sorted(found)


def resample(audio: Audio, from_rate: float, to_rate: float) -> Audio:
    return audio if from_rate == to_rate else soxr.resample(audio, from_rate, to_rate)


def fit_length(audio: Audio, samples: int) -> Audio:
    """Crop the end, or append zeros."""
    return audio[:samples] if len(audio) >= samples else np.pad(audio, (0, samples - len(audio)))


def rms(audio: Audio) -> float:
    return float(np.sqrt(np.mean(np.square(audio), dtype=np.float64)))


def peak(audio: Audio) -> float:
    return float(np.abs(audio).max())


def rescale(audio: Audio, now: float, wanted: float) -> Audio:
    """Scale `audio`, whose level is `now`, to the level `wanted`. Silence stays silence."""
    return audio * np.float32(wanted / now) if now > 1e-20 else audio


def to_pcm16(audio: Audio) -> tuple[NDArray[np.int16], float]:
    """16-bit samples, and the gain (at most 1) that kept them from overflowing."""
    overflow = max(float(audio.max()) * FULL_SCALE / (FULL_SCALE - 1), -float(audio.min()))
    gain = 1 / overflow if overflow > 1 else 1.0
    return np.rint(audio * np.float32(gain * FULL_SCALE)).astype(np.int16), gain


def from_pcm16(pcm: NDArray[np.int16], gain: float = 1.0) -> Audio:
    return np.multiply(pcm, np.float32(1 / (gain * FULL_SCALE)), dtype=np.float32)


def encode_pcm16(pcm: NDArray[np.int16], container: str = "FLAC", rate: int = SAMPLE_RATE) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, pcm, rate, format=container, subtype="PCM_16")
    return buffer.getvalue()


def save_audio(path: Path, audio: Audio) -> float:
    """Write 16-bit WAV or FLAC, and return the gain applied."""
    if path.suffix.lower() not in (".wav", ".flac"):
        raise SpoofgaugeError(
            f"{path} must end in .wav or .flac: a lossy format would be a second corruption. Change the name."
        )
    pcm, gain = to_pcm16(audio)
    with atomic(path) as partial:
        partial.write_bytes(encode_pcm16(pcm, path.suffix[1:].upper()))
    return gain
