"""Find and decode users' audio files."""

import os
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio, resample
from spoofgauge.errors import SpoofgaugeError

MAX_CLIP_S = 3_600
AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".m4a", ".mp4", ".aac", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".webm", ".wma", ".amr"}
)


def decode(path: str | Path, channel: int | None = None) -> tuple[Audio, int]:
    """A file in mono, and its own sample rate."""
    channels, rate = decode_channels(path)
    return mono(channels, channel, str(path)), rate


def mono(channels: NDArray[np.float32], channel: int | None, name: str) -> Audio:
    """One of (channel, sample) audio's channels, or their mean."""
    if channel is None:
        return as_audio(channels.mean(axis=0), name)
    if channel not in range(len(channels)):
        raise SpoofgaugeError(f"{name} has no channel {channel!r}. It has {len(channels)}, and the first is 0.")
    return as_audio(channels[channel], name)


def decode_channels(path: str | Path) -> tuple[NDArray[np.float32], int]:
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
    return np.concatenate(blocks, axis=1, dtype=np.float32), rate


def _check_duration(path: str | Path, duration_s: float) -> None:
    if duration_s > MAX_CLIP_S:
        raise SpoofgaugeError(f"{path} is longer than the limit of {MAX_CLIP_S:,} s. Cut it into shorter clips.")


def load_audio(path: str | Path, sample_rate: int = SAMPLE_RATE, channel: int | None = None) -> Audio:
    """A file as mono float32: the mean of its channels, or the one named, counting from 0."""
    audio, rate = decode(path, channel)
    return as_audio(resample(audio, rate, sample_rate), str(path))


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
