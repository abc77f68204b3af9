"""A corpus's manifest: its chosen clips, each checked and with a digest of its content."""

import hashlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from spoofgauge.corpora import read_corpus
from spoofgauge.corpora.inspection import Inspection, inspect_clip, stamp_of
from spoofgauge.corpora.labels import SPLITS
from spoofgauge.corpora.screening import screen
from spoofgauge.corpora.settings import Corpus, CorpusSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say, track
from spoofgauge.project import paths
from spoofgauge.project.exports import exported_clips
from spoofgauge.storage import parquet
from spoofgauge.storage.files import key, safe_name
from spoofgauge.storage.shards import DESCRIPTION

FEWEST_FOR_PROCESSES = 1000
_INSPECTED = paths.STATE / "inspected.parquet"
_INSPECTED_SCHEMA = {
    "path": pl.String,
    "stamp": pl.String,
    "digest": pl.String,
    "samples": pl.Int64,
    "fault": pl.String,
}


@dataclass(frozen=True)
class Manifest:
    clips: pl.DataFrame
    path: Path  # where the manifest rule puts it
    has_source: bool

    def split(self, name: str) -> pl.DataFrame:
        return self.clips.filter(split=name)

    def has_both_classes(self, split: str) -> bool:
        return self.split(split)["label"].n_unique() == 2


def content_key(clips: pl.DataFrame, *further_columns: str) -> str:
    return key(hashlib.sha256(clips.select(*DESCRIPTION, "digest", *further_columns).write_csv().encode()).hexdigest())


def draft_path(manifest: Path) -> Path:
    return paths.STATE / "manifests" / manifest.name


class Listing:
    """The quick half of making a manifest: it finds a missing corpus before anything slow is done."""

    def __init__(self, name: str, settings: CorpusSettings, seed: int, remembered: dict[str, str]) -> None:
        self.name, self.settings, self._remembered = name, settings, remembered
        self._memory = f"corpus {name} {key(settings.selection(), seed)}"
        known = self._path(remembered.get(self._memory, ""))
        self._stored = known if not settings.location.exists() and known.is_file() else None
        try:
            if self._stored:
                self._clips = parquet.read(self._stored, "manifest")
            elif settings.format == "export":
                self._clips = exported_clips(settings.location)
            elif not settings.location.exists():
                raise SpoofgaugeError(f"{settings.location} does not exist. {settings.expected_layout}")
            else:
                self._clips = read_corpus(settings, seed).clips
        except SpoofgaugeError as error:
            raise SpoofgaugeError(f"corpus {name}: {error}") from None
        # A clone has the corpus's table of clips if that is in git, and none of their audio.
        if not self._stored and settings.format != "export" and known.is_file() and self._only_listed(known):
            self._stored, self._clips = known, parquet.read(known, "manifest")

    def _only_listed(self, known: Path) -> bool:
        if any(map(stamp_of, self._clips["path"])):
            return False
        remembered = parquet.read(known, "manifest")
        used = remembered.filter(pl.col("split").is_in(SPLITS))
        unchanged = used.join(self._clips, on=[*DESCRIPTION, "split"])
        return len(remembered) == len(self._clips) and len(unchanged) == len(used)

    def _path(self, content: str) -> Path:
        return paths.MANIFESTS / f"{safe_name(self.name)}-{safe_name(content)}.parquet"

    def manifest(self) -> Manifest:
        if self._stored:
            say(f"Corpus {self.name}: its audio is not here, so its stored manifest is used.")
            return Manifest(self._clips, self._stored, has_source=False)
        clips = self._clips if self.settings.format == "export" else self._checked()
        content = self._remembered[self._memory] = content_key(clips, "split", "path")
        path = self._path(content)
        if not draft_path(path).is_file():
            parquet.write(draft_path(path), clips, "manifest")
        return Manifest(clips, path, has_source=True)

    def _checked(self) -> pl.DataFrame:
        found = _inspect(self._clips["path"].to_list())
        rows = self._clips.join(found, on="path", maintain_order="left").select(Inspection._fields).iter_rows()
        return screen(Corpus(self._clips), map(Inspection._make, rows), self.settings).clips


def _inspect(paths: list[str]) -> pl.DataFrame:
    """Decode and digest the files that are new or changed since the last run."""
    known = parquet.read(_INSPECTED, "inspections") if _INSPECTED.is_file() else pl.DataFrame(schema=_INSPECTED_SCHEMA)
    now = pl.DataFrame({"path": paths, "stamp": list(map(stamp_of, paths))}).unique(maintain_order=True)
    # A fault may have been passing, such as a network drive that was away, so it is looked at again.
    fresh = now.join(known.filter(fault=""), on=["path", "stamp"], how="anti", maintain_order="left")
    if len(fresh):
        files = fresh["path"].to_list()
        if len(files) < FEWEST_FOR_PROCESSES:
            found = list(track(map(inspect_clip, files, [None] * len(files)), len(files), "Checking the audio"))
        else:
            with ProcessPoolExecutor(min(os.cpu_count() or 1, 16), multiprocessing.get_context("spawn")) as pool:
                found = list(
                    track(
                        pool.map(inspect_clip, files, [None] * len(files), chunksize=64),
                        len(files),
                        "Checking the audio",
                    )
                )
        rows = [(*place, *result) for place, result in zip(fresh.iter_rows(), found, strict=True)]
        known = pl.concat(
            [known.join(fresh, on="path", how="anti"), pl.DataFrame(rows, _INSPECTED_SCHEMA, orient="row")]
        )
        parquet.write(_INSPECTED, known, "inspections")
    return known
