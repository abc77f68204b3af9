"""Shards: a plain tar of 16-bit FLAC files, with a Parquet index beside it.

Clips are read by byte offset and checked against the index. Nothing is ever extracted, so a stranger's
shard cannot write anywhere.
"""

import hashlib
import io
import json
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import polars as pl
import soundfile

from spoofgauge.audio.decoding import MAX_CLIP_S
from spoofgauge.audio.pcm import encode_pcm16, from_pcm16, to_stored_pcm16
from spoofgauge.audio.samples import SAMPLE_RATE, Audio
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage import parquet
from spoofgauge.storage.files import atomic, safe_name

Row = Mapping[str, Any]

DESCRIPTION = ("id", "label", "group", "speaker", "generator")
INDEX_SCHEMA = pl.Schema(
    dict.fromkeys(DESCRIPTION, pl.String())
    | {"offset": pl.Int64(), "size": pl.Int64(), "samples": pl.Int64(), "gain": pl.Float64(), "checksum": pl.String()}
    | {"sample_rate": pl.Int64()}
)
LONGEST_S = 4 * MAX_CLIP_S  # the longest clip at the slowest speed


class ShardWriter:
    """The tar and then its index appear when the block succeeds. With `labelled`, a JSON file follows each clip."""

    def __init__(self, path: Path, labelled: bool = False, about: Mapping[str, str] | None = None) -> None:
        self._path, self._labelled, self._about = path, labelled, about
        self._rows: list[tuple[Any, ...]] = []

    def add(self, clip: Row, audio: Audio, sample_rate: int = SAMPLE_RATE) -> None:
        pcm, gain = to_stored_pcm16(audio)
        stored = {"samples": len(pcm), "gain": gain, "sample_rate": sample_rate}
        self.add_flac({**clip, **stored}, encode_pcm16(pcm, rate=sample_rate))

    def add_flac(self, clip: Row, flac: bytes) -> None:
        name = safe_name(clip["id"])
        stored = {**clip, "offset": self._append(f"{name}.flac", flac), "size": len(flac)}
        stored["checksum"] = hashlib.sha256(flac).hexdigest()
        if self._labelled:
            self._append(f"{name}.json", json.dumps({name: clip[name] for name in (*DESCRIPTION, "gain")}).encode())
        self._rows.append(tuple(stored[column] for column in INDEX_SCHEMA))

    def _append(self, name: str, content: bytes) -> int:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        offset = self._tar.offset + tarfile.BLOCKSIZE
        self._tar.addfile(member, io.BytesIO(content))
        return offset

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            partial = stack.enter_context(atomic(self._path))
            self._tar = stack.enter_context(tarfile.open(partial, "w", format=tarfile.USTAR_FORMAT))
            self._open = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._open.__exit__(*failure)
        if failure[0] is None:
            index = pl.DataFrame(self._rows, schema=INDEX_SCHEMA, orient="row")
            parquet.write(self._path.with_suffix(".parquet"), index, "shard", self._about)


def read_index(tar: Path) -> pl.DataFrame:
    index = parquet.read(tar.with_suffix(".parquet"), "shard")
    if "sample_rate" not in index.columns:  # format version 1
        index = index.with_columns(sample_rate=pl.lit(SAMPLE_RATE, pl.Int64))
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
    """The clip at the level that it had before it was fitted to 16 bits."""
    try:
        with soundfile.SoundFile(io.BytesIO(read_flac(tar, clip))) as file:
            described = (file.format, file.samplerate, file.channels, file.frames)
            longest = LONGEST_S * file.samplerate
            if described == ("FLAC", clip["sample_rate"], 1, clip["samples"]) and 0 < file.frames <= longest:
                return from_pcm16(file.read(dtype="int16"), clip["gain"])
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
