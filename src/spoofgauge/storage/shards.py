"""Shards: a plain tar of 16-bit, 16 kHz FLAC files, with a Parquet index beside it.

Clips are read by byte offset and checked against the index. Nothing is ever extracted, so a stranger's
shard cannot write anywhere.
"""

import hashlib
import io
import json
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import polars as pl
import soundfile

from spoofgauge.audio.decoding import MAX_CLIP_S
from spoofgauge.audio.pcm import encode_pcm16, from_pcm16, to_pcm16
from spoofgauge.audio.samples import SAMPLE_RATE, Audio
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage import parquet
from spoofgauge.storage.files import safe_name

Row = Mapping[str, Any]

DESCRIPTION = ("id", "label", "group", "speaker", "generator")
INDEX_SCHEMA = pl.Schema(
    dict.fromkeys(DESCRIPTION, pl.String())
    | {"offset": pl.Int64(), "size": pl.Int64(), "samples": pl.Int64(), "gain": pl.Float64(), "checksum": pl.String()}
)
MOST_SAMPLES = 4 * MAX_CLIP_S * SAMPLE_RATE  # the longest clip at the slowest speed


class ShardWriter:
    """The caller gives it a temporary place. With `labelled`, a JSON file follows each clip, for WebDataset."""

    def __init__(self, path: Path, labelled: bool = False) -> None:
        self._path, self._labelled = path, labelled
        self._tar = tarfile.open(path, "w", format=tarfile.USTAR_FORMAT)  # noqa: SIM115
        self._rows: list[tuple[Any, ...]] = []

    def add(self, clip: Row, audio: Audio) -> None:
        pcm, gain = to_pcm16(audio)
        self.add_flac({**clip, "samples": len(pcm), "gain": gain}, encode_pcm16(pcm))

    def add_flac(self, clip: Row, flac: bytes) -> None:
        name = safe_name(clip["id"])
        description = {column: clip[column] for column in DESCRIPTION}
        offset = self._append(f"{name}.flac", flac)
        if self._labelled:
            self._append(f"{name}.json", json.dumps(description).encode())
        checksum = hashlib.sha256(flac).hexdigest()
        self._rows.append((*description.values(), offset, len(flac), clip["samples"], clip["gain"], checksum))

    def _append(self, name: str, content: bytes) -> int:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        offset = self._tar.offset + tarfile.BLOCKSIZE
        self._tar.addfile(member, io.BytesIO(content))
        return offset

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._tar.close()
        if failure is None:
            index = pl.DataFrame(self._rows, schema=INDEX_SCHEMA, orient="row")
            parquet.write(self._path.with_suffix(".parquet"), index, "shard")


def read_index(tar: Path) -> pl.DataFrame:
    index = parquet.read(tar.with_suffix(".parquet"), "shard")
    if index.schema != INDEX_SCHEMA or any(index.null_count().row(0)) or not (index["gain"] > 0).all():
        raise _damaged(tar, "its index is not that of a shard")
    return index


def read_flac(tar: Path, clip: Row) -> bytes:
    try:
        if not 0 <= clip["offset"] <= clip["offset"] + clip["size"] <= tar.stat().st_size:
            raise _damaged(tar, f"it ends before clip {clip['id']}")
        with tar.open("rb") as file:
            file.seek(clip["offset"])
            flac = file.read(clip["size"])
    except OSError as error:
        raise _damaged(tar, str(error.strerror)) from None
    if hashlib.sha256(flac).hexdigest() != clip["checksum"]:
        raise _damaged(tar, f"clip {clip['id']} does not match its checksum")
    return flac


def read_clip(tar: Path, clip: Row) -> Audio:
    """The clip as stored. Divide by its `gain` for the level that it had before."""
    try:
        with soundfile.SoundFile(io.BytesIO(read_flac(tar, clip))) as file:
            described = (file.format, file.samplerate, file.channels, file.frames)
            if described == ("FLAC", SAMPLE_RATE, 1, clip["samples"]) and 0 < file.frames <= MOST_SAMPLES:
                return from_pcm16(file.read(dtype="int16"))
    except soundfile.LibsndfileError:
        pass
    raise _damaged(tar, f"clip {clip['id']} is not the audio that the index describes")


def read_shard(tar: Path) -> Iterator[tuple[Row, Audio]]:
    for clip in read_index(tar).iter_rows(named=True):
        yield clip, read_clip(tar, clip)


def verify(tar: Path) -> int:
    """Check every clip against its checksum, and return how many there are."""
    return sum(bool(read_flac(tar, clip)) for clip in read_index(tar).iter_rows(named=True))


def _damaged(tar: Path, cause: str) -> SpoofgaugeError:
    return SpoofgaugeError(f"the shard {tar} is damaged: {cause}. Fetch it again, or run `spoofgauge verify --repair`.")
