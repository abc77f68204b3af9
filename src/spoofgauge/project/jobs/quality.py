"""ViSQOL and SNR for each clip of a shard, at every level. Clean clips also get the traits that could be shortcuts."""

import math
from pathlib import Path

import polars as pl

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.progress import track
from spoofgauge.project.jobs.conditions import conditions_of, tar_of
from spoofgauge.project.plan import Job, Plan
from spoofgauge.quality.snr import snr_db
from spoofgauge.quality.traits import traits_of
from spoofgauge.quality.visqol import visqol
from spoofgauge.storage import parquet, shards


def quality(job: Job, plan: Plan, path: Path) -> None:
    conditions, clean = conditions_of(plan.params, job.corruption), tar_of(job.paths(CLEAN)[0], CLEAN)
    has_snr = job.corruption != CLEAN and plan.params.recipes[job.corruption].keeps_waveform
    readers = [shards.read_shard(tar_of(job.paths("shards")[0], condition)) for condition in conditions]
    together = zip(shards.read_shard(clean), *readers, strict=True)
    rows = []
    for (clip, reference), *versions in track(together, len(shards.read_index(clean)), str(job)):
        degraded = [audio for _, audio in versions]
        for condition, audio, score in zip(conditions, degraded, visqol(reference, degraded), strict=True):
            snr = snr_db(reference, audio) if has_snr else math.nan
            traits = traits_of(reference, SAMPLE_RATE)._asdict() if job.corruption == CLEAN else {}
            rows.append({"id": clip["id"], "condition": condition, "visqol": score, "snr_db": snr, **traits})
    parquet.write(path, pl.DataFrame(rows), "quality")
