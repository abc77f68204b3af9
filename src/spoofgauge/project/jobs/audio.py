"""The jobs that write manifests and shards."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from spoofgauge.audio.decoding import load_audio
from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import track
from spoofgauge.project.exports import read_export
from spoofgauge.project.jobs.conditions import conditions_of, tar_of
from spoofgauge.project.manifests import draft_path
from spoofgauge.project.plan import Job, Plan
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import digest_file


def manifest(job: Job, plan: Plan, path: Path) -> None:
    """Planning had to list and check the corpus, since every key depends on it. This stores what it found."""
    shutil.copyfile(draft_path(Path(job.output)), path)


def _clips_of(job: Job, plan: Plan) -> pl.DataFrame:
    size = plan.params.shard_size
    return parquet.read(job.paths("manifest")[0], "manifest").filter(split=job.split).slice(job.shard * size, size)


def clean(job: Job, plan: Plan, folder: Path) -> None:
    clips = _clips_of(job, plan)
    with shards.ShardWriter(tar_of(folder, CLEAN)) as writer:
        for clip in track(clips.iter_rows(named=True), len(clips), str(job)):
            writer.add(clip, load_audio(clip["path"]))
            if digest_file(Path(clip["path"])) != clip["digest"]:
                raise SpoofgaugeError(f"{clip['path']} changed during the run. Run again to use it as it is now.")


def corrupt(job: Job, plan: Plan, folder: Path) -> None:
    recipe, source = plan.params.recipes[job.corruption], tar_of(job.paths(CLEAN)[0], CLEAN)
    with ExitStack() as stack:
        tars = [tar_of(folder, condition) for condition in conditions_of(plan.params, job.corruption)]
        writers = [stack.enter_context(shards.ShardWriter(tar)) for tar in tars]
        for clip, audio in track(shards.read_shard(source), len(shards.read_index(source)), str(job)):
            try:
                with np.errstate(all="ignore"):  # the result is checked instead
                    results = recipe.apply(audio, SAMPLE_RATE, plan.params.seed, clip["id"])
            except SpoofgaugeError as error:
                raise SpoofgaugeError(f"on {clip['id']}, {error}") from None
            for writer, result in zip(writers, results, strict=True):
                writer.add(clip, result)


def import_shard(job: Job, plan: Plan, folder: Path) -> None:
    """Copy clips from an export, checking each."""
    root, wanted = plan.params.corpora[job.corpus].location, _clips_of(job, plan).select("id")
    export = read_export(root)
    for condition in conditions_of(plan.params, job.corruption):
        tars = export.tars(root, condition)
        index = pl.concat(shards.read_index(tar).with_columns(tar=number) for number, tar in enumerate(tars))
        clips = wanted.join(index, on="id", maintain_order="left")
        if not clips["id"].equals(wanted["id"]):
            raise SpoofgaugeError(f"{root / condition} does not hold the same clips as {root / CLEAN}. Fetch it again.")
        with shards.ShardWriter(tar_of(folder, condition)) as writer:
            for clip in clips.iter_rows(named=True):
                writer.add_flac(clip, shards.read_flac(tars[clip["tar"]], clip))
