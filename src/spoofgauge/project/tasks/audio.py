"""The tasks that read source audio, and write shards and their quality."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Literal

import polars as pl

from spoofgauge.audio.samples import resample
from spoofgauge.corpora.inspection import digest_of, load_clip
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.devices import require_gpu
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import track
from spoofgauge.project import inspections
from spoofgauge.project.exports import read_export
from spoofgauge.project.manifests import read_manifest
from spoofgauge.project.sharding import divide
from spoofgauge.project.tasks.base import Context, Task
from spoofgauge.project.units import OUTDATED, Unit, write_table
from spoofgauge.storage import shards
from spoofgauge.study.steps import CleanClip, in_order


class Inspect(Task, frozen=True):
    kind: Literal["inspect"] = "inspect"
    files: list[str]
    channel: int | None

    def run(self, context: Context) -> None:
        inspections.inspect(self.files, self.channel)

    def __str__(self) -> str:
        return "checking the audio"


class FromCorpus(Task, frozen=True):
    """A task that makes one unit from the corpus itself."""

    manifest: Path
    unit: Unit

    def run(self, context: Context) -> None:
        if not self.unit.has_audio:
            clips = clips_by_shard(self.manifest, self.unit.variant.split, context.params.shard_size)
            with shards.ShardWriter(self.unit.tar) as writer:
                self.fill(writer, clips[self.unit.shard.removesuffix(OUTDATED)], context)

    def fill(self, writer: shards.ShardWriter, clips: pl.DataFrame, context: Context) -> None:
        raise NotImplementedError

    def __str__(self) -> str:
        return f"reading {self.unit.variant.corpus}"


class Decode(FromCorpus, frozen=True):
    kind: Literal["decode"] = "decode"

    def fill(self, writer: shards.ShardWriter, clips: pl.DataFrame, context: Context) -> None:
        channel, rate = context.params.corpora[self.unit.variant.corpus].channel, self.unit.variant.sample_rate
        for clip in track(clips.iter_rows(named=True), len(clips), str(self)):
            writer.add(clip, load_clip(clip["path"], rate, channel), rate)
            if digest_of(clip["path"], channel) != clip["digest"]:
                raise SpoofgaugeError(f"{clip['path']} changed during the run. Run again to use it as it is now.")


class Import(FromCorpus, frozen=True):
    """Copy clips from an export, checking each."""

    kind: Literal["import"] = "import"

    def fill(self, writer: shards.ShardWriter, clips: pl.DataFrame, context: Context) -> None:
        variant = self.unit.variant
        root = context.params.corpora[variant.corpus].location
        tars = read_export(root).tars(root, variant.condition)
        index = in_order(_joint_index(tuple(tars)), clips, f"clips in {root / variant.condition}")
        for clip in index.with_columns(clips["id"]).iter_rows(named=True):
            if clip["sample_rate"] == variant.sample_rate:
                writer.add_flac(clip, shards.read_flac(tars[clip["tar"]], clip))
            else:
                audio = shards.read_clip(tars[clip["tar"]], clip)
                writer.add(clip, resample(audio, clip["sample_rate"], variant.sample_rate), variant.sample_rate)


class OnLevels(Task, frozen=True):
    """A task on levels of one corruption. They are done together, and so share some of the work."""

    clean: Unit
    units: list[Unit]

    def recipe(self, units: list[Unit], context: Context) -> Recipe:
        return context.params.recipes[units[0].variant.corruption].at(unit.variant.level for unit in units)

    def clean_clips(self) -> Iterator[tuple[shards.Row, CleanClip]]:
        count = len(shards.read_index(self.clean.tar))
        for row, audio in track(shards.read_shard(self.clean.tar), count, str(self)):
            yield row, CleanClip(row["id"], audio, row["sample_rate"])


class Corrupt(OnLevels, frozen=True):
    kind: Literal["corrupt"] = "corrupt"

    def run(self, context: Context) -> None:
        if not (units := [unit for unit in self.units if not unit.has_audio]):
            return
        recipe = self.recipe(units, context)
        if recipe.is_neural and context.has_card:
            require_gpu()
        with ExitStack() as stack:
            writers = [stack.enter_context(shards.ShardWriter(unit.tar)) for unit in units]
            for row, clip in self.clean_clips():
                for writer, audio in zip(writers, clip.corrupted(recipe, context.params.seed), strict=True):
                    writer.add(row, audio, clip.sample_rate)
            context.check_inputs()

    def __str__(self) -> str:
        return f"{self.units[0].variant.corruption} on {self.clean.variant.corpus}"


class Assess(OnLevels, frozen=True):
    kind: Literal["assess"] = "assess"

    def run(self, context: Context) -> None:
        if not (units := [unit for unit in self.units if not unit.quality.exists()]):
            return
        recipe = None if units[0].variant.corruption == CLEAN else self.recipe(units, context)
        together = zip(self.clean_clips(), *(shards.read_shard(unit.tar) for unit in units), strict=True)
        by_clip = [clip.quality([audio for _, audio in versions], recipe) for (_, clip), *versions in together]
        for unit, rows in zip(units, zip(*by_clip, strict=True), strict=True):
            write_table(unit.quality, pl.DataFrame(rows), "quality")

    def __str__(self) -> str:
        return f"the quality of {self.units[0].variant.corruption} on {self.clean.variant.corpus}"


class Discard(Task, frozen=True):
    """Delete audio that was only in flight."""

    kind: Literal["discard"] = "discard"
    units: list[Unit]

    def run(self, context: Context) -> None:
        for unit in self.units:
            unit.index.unlink(missing_ok=True)
            unit.tar.unlink(missing_ok=True)

    def __str__(self) -> str:
        return "discarding audio"


@lru_cache(maxsize=4)
def clips_by_shard(manifest: Path, split: str, shard_size: int) -> dict[str, pl.DataFrame]:
    return {shard.key: shard.clips for shard in divide(read_manifest(manifest).clips.filter(split=split), shard_size)}


def _joint_index(tars: tuple[Path, ...]) -> pl.DataFrame:
    return pl.concat(shards.read_index(tar).with_columns(tar=number) for number, tar in enumerate(tars))
