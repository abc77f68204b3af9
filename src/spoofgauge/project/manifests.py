"""A corpus's manifest: its chosen clips, each checked and with a digest of its content."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from spoofgauge.corpora import read_corpus
from spoofgauge.corpora.export import ExportCorpus
from spoofgauge.corpora.inspection import Inspection, stamp_of
from spoofgauge.corpora.labels import SPLITS
from spoofgauge.corpora.screening import screen
from spoofgauge.corpora.settings import Corpus, CorpusSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say
from spoofgauge.project import inspections, paths
from spoofgauge.project.exports import exported_clips
from spoofgauge.project.sharding import Shard, content_key, divide
from spoofgauge.storage import parquet
from spoofgauge.storage.files import key, safe_name
from spoofgauge.storage.shards import DESCRIPTION

MOST_INSPECTED_AT_ONCE = 1000  # more files than this are left to jobs
SAMPLED_FILES = 100  # to estimate the length of those
_MEMORIES = ("manifest", "corpus")  # the words under which this release and 0.1 remember their last one


@dataclass(frozen=True)
class Manifest:
    corpus: Corpus
    path: Path
    has_source: bool
    _shards: dict[str, list[Shard]] = field(default_factory=dict)

    def split(self, name: str) -> pl.DataFrame:
        return self.corpus.clips.filter(split=name)

    def shards(self, split: str, shard_size: int) -> list[Shard]:
        if split not in self._shards:
            self._shards[split] = divide(self.split(split), shard_size)
        return self._shards[split]

    def has_both_classes(self, split: str) -> bool:
        return self.split(split)["label"].n_unique() == 2

    def save(self) -> None:
        about = {"notes": json.dumps(self.corpus.notes), "split_by_hash": json.dumps(self.corpus.split_by_hash)}
        if self.has_source and not self.path.is_file():
            parquet.write(self.path, self.corpus.clips, "manifest", about)


def read_manifest(path: Path) -> Corpus:
    clips, about = parquet.read_with_about(path, "manifest")
    return Corpus(clips, json.loads(about.get("notes", "[]")), json.loads(about.get("split_by_hash", "false")))


class Listing:
    """A corpus as it is on this machine. Making one is quick, so a missing corpus is found before anything slow."""

    def __init__(self, name: str, settings: CorpusSettings, seed: int, remembered: dict[str, str]) -> None:
        self.name, self.settings, self._remembered = name, settings, remembered
        self._memory, of_first_release = (f"{word} {name} {key(settings.selection(), seed)}" for word in _MEMORIES)
        first = self._path(remembered.get(of_first_release, ""))
        self.first_release_path = first if first.is_file() else None
        self.earlier_path = self._path(remembered[self._memory]) if self._memory in remembered else first
        self._manifest: Manifest | None = None
        try:
            self._list(seed)
        except SpoofgaugeError as error:
            raise SpoofgaugeError(f"corpus {name}: {error}") from None

    def uninspected(self) -> list[str]:
        """The files that jobs must decode before there is a manifest."""
        if self._manifest:
            return []
        fresh = self._stamps.join(inspections.known(self.settings.channel), on=["path", "stamp"], how="anti")
        files = fresh.filter(pl.col("stamp") != "")["path"].sort().to_list()
        return files if len(files) > MOST_INSPECTED_AT_ONCE else []

    def manifest(self) -> Manifest:
        if self._manifest is None:
            known = inspections.known(self.settings.channel).join(self._stamps, on=["path", "stamp"], how="semi")
            fresh = self._stamps.join(known, on="path", how="anti", maintain_order="left")["path"].to_list()
            found = pl.concat([known, inspections.inspect(fresh, self.settings.channel)])
            rows = self._listed.clips.select("path").join(found, on="path", maintain_order="left")
            try:
                screened = screen(
                    self._listed, map(Inspection._make, rows.select(Inspection._fields).iter_rows()), self.settings
                )
            except SpoofgaugeError as error:
                raise SpoofgaugeError(f"corpus {self.name}: {error}") from None
            self._manifest = self._made(screened)
        return self._manifest

    def estimate(self) -> Manifest:
        """Good enough to tell the time and space that a run needs, before a large corpus has been decoded."""
        if not (files := self.uninspected()):
            return self.manifest()
        sample = inspections.inspect(files[:: len(files) // SAMPLED_FILES], self.settings.channel)
        guesses = [inspections.known(self.settings.channel).select("path", "digest", "samples")]
        with suppress(SpoofgaugeError):
            guesses.append(read_manifest(self.earlier_path).clips.select("path", "digest", "samples"))
        clips = self._listed.clips.join(pl.concat(guesses).unique("path"), on="path", how="left", maintain_order="left")
        mean_samples = int(sample["samples"].sum() // len(sample))
        clips = clips.with_columns(
            pl.col("digest").fill_null(pl.col("path")), pl.col("samples").fill_null(mean_samples)
        )
        return Manifest(Corpus(clips), self._path("estimate"), has_source=True)

    def _list(self, seed: int) -> None:
        is_here = self.settings.location.exists()
        if isinstance(self.settings, ExportCorpus) and is_here:
            self._manifest = self._made(Corpus(exported_clips(self.settings.location)))
            return
        if is_here:
            self._listed = read_corpus(self.settings, seed)
        if self.earlier_path.is_file() and (not is_here or self._only_listed()):
            say(f"Corpus {self.name}: its audio is not here, so its stored manifest is used.")
            self._manifest = Manifest(read_manifest(self.earlier_path), self.earlier_path, has_source=False)
        elif not is_here:
            raise SpoofgaugeError(f"{self.settings.location} does not exist. {self.settings.expected_layout}")

    def _only_listed(self) -> bool:
        """A clone has the corpus's table of clips if that is in git, and none of their audio."""
        if any(map(stamp_of, self._listed.clips["path"])):
            return False
        remembered = read_manifest(self.earlier_path).clips
        used = remembered.filter(pl.col("split").is_in(SPLITS))
        unchanged = used.join(self._listed.clips, on=[*DESCRIPTION, "split"])
        return len(remembered) == len(self._listed.clips) and len(unchanged) == len(used)

    @cached_property
    def _stamps(self) -> pl.DataFrame:
        files = self._listed.clips["path"].unique(maintain_order=True)
        return pl.DataFrame({"path": files, "stamp": list(map(stamp_of, files))})

    def _made(self, corpus: Corpus) -> Manifest:
        breakdowns = [column for column in corpus.clips.columns if column.startswith("by_")]
        content = key(content_key(corpus.clips, "split", "path", *breakdowns), corpus.notes, corpus.split_by_hash)
        self._remembered[self._memory] = content
        return Manifest(corpus, self._path(content), has_source=True)

    def _path(self, content: str) -> Path:
        return paths.MANIFESTS / f"{safe_name(self.name)}-{safe_name(content)}.parquet"
