"""Read and check one source clip, by its `path` in the clip table. Worker processes import this, so it stays light."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from spoofgauge.audio.decoding import decode_channels, mono
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio, resample
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.libraries import NotInstalled
from spoofgauge.storage.embedded import cell_of, read_cell
from spoofgauge.storage.files import digest_file

REVISION = 2  # of the samples that decoding gives, and of the faults that it finds
SILENT = "digital silence"


class Inspection(NamedTuple):
    digest: str
    samples: int  # at 16 kHz
    fault: str  # empty, SILENT, or a message that names the clip


def load_clip(path: str, sample_rate: int, channel: int | None) -> Audio:
    audio, rate = _decode(path, channel)
    return as_audio(resample(audio, rate, sample_rate), path)


def _decode(path: str, channel: int | None) -> tuple[Audio, int]:
    channels, rate = decode_channels(path, _embedded(path))
    # Calls in stereo often stand beside fakes in mono, which leave nothing to choose.
    return mono(channels, channel if len(channels) > 1 else None, path), rate


def _embedded(path: str) -> bytes | None:
    """The clip's bytes, if it lies inside a Parquet file."""
    cell = cell_of(path)
    return read_cell(cell, stamp_of(path)) if cell else None


def stamp_of(path: str) -> str:
    """Changes whenever the content may have, even if a copy keeps the size and the modification time."""
    cell = cell_of(path)
    try:
        status = Path(cell.file if cell else path).stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def digest_of(path: str, channel: int | None) -> str:
    content = _embedded(path)
    digest = digest_file(Path(path)) if content is None else hashlib.sha256(content).hexdigest()
    return digest if channel is None else hashlib.sha256(f"{digest} channel {channel}".encode()).hexdigest()


def inspect_clip(path: str, channel: int | None) -> Inspection:
    try:
        return inspect_audio(*_decode(path, channel), name=path, digest=digest_of(path, channel))
    except NotInstalled:
        raise
    except (SpoofgaugeError, OSError) as error:
        return Inspection("", 0, str(error))


def inspect_audio(audio: Audio, sample_rate: int, name: str, digest: str | None = None) -> Inspection:
    """The same for mono audio in memory."""
    samples = len(as_audio(resample(audio, sample_rate, SAMPLE_RATE), name))
    digest = digest or hashlib.sha256(audio.tobytes() + str(sample_rate).encode()).hexdigest()
    # Not only zeros: A-law and unsigned samples stay at a constant beside zero.
    return Inspection(digest, samples, SILENT if audio.min() == audio.max() else "")
