"""Faults that show only once the corpora are read, and still before any costly work."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.errors import SpoofgaugeError, some, unknown
from spoofgauge.project.manifests import Manifest
from spoofgauge.project.params import Params
from spoofgauge.project.plan import Job, Plan


def check_corpora(params: Params, manifests: dict[str, Manifest]) -> None:
    for corpus in params.tested_corpora:
        if manifests[corpus].split("test").is_empty():
            raise SpoofgaugeError(f"corpus {corpus} has no test clips. To test on all of it, set `split: test`.")
    trained = [
        name
        for name, settings in params.detectors.items()
        if isinstance(settings, ArchitectureSettings) and not settings.checkpoint
    ]
    for corpus, detector in {str(params.training(name).corpus): name for name in trained}.items():
        _check_training_data(detector, corpus, manifests)
    if study := params.studies.speakers:
        corpus = study.corpus or params.tested_corpora[0]
        present = sorted(set(manifests[corpus].split("test")["speaker"]) - {""})
        if not present:
            raise SpoofgaugeError(f"studies.speakers: the corpus {corpus} names no speakers. Choose another.")
        for speaker in study.speakers or ():
            if speaker not in present:
                raise SpoofgaugeError(f"studies.speakers: {unknown('speaker', speaker, present)}")


def _check_training_data(detector: str, corpus: str, manifests: dict[str, Manifest]) -> None:
    for split in ("train", "validation"):
        if not manifests[corpus].has_both_classes(split):
            raise SpoofgaugeError(
                f"{detector} is to be trained on {corpus}, whose {split} split lacks genuine or fake clips. "
                "Use a larger corpus, or give the splits in a manifest."
            )
    seen = manifests[corpus].clips.filter(pl.col("split").is_in(["train", "validation"])).select("digest")
    for tested, manifest in manifests.items():
        if shared := manifest.split("test").join(seen, on="digest", how="semi")["id"].to_list():
            raise SpoofgaugeError(
                f"{detector} would be tested on audio that it was trained on: {some(shared)} of {tested} "
                f"are in {corpus} too. Remove them from one corpus."
            )


def check_pending(plan: Plan, manifests: dict[str, Manifest], redo: Collection[str]) -> None:
    for job in plan.pending(redo):
        if job.rule == "train":
            check_no_older_scores(job, plan)
        if job.rule in ("clean", "import_shard") and not manifests[job.corpus].has_source:
            raise SpoofgaugeError(
                f"corpus {job.corpus}: {job.output} is needed, and the corpus's audio is not here "
                "to make it from. Fetch the shards with `dvc pull`, or put the corpus back."
            )


def check_no_older_scores(training: Job, plan: Plan) -> None:
    """Training on other hardware gives other weights, whose scores must not share a table with the first's."""
    for job in plan.of_rule("score"):
        if job.detector == training.detector and Path(job.output).exists():
            raise SpoofgaugeError(
                f"{training.output} is needed and missing, but some of its scores are here. Fetch it with `dvc pull`, "
                f"or delete {Path(job.output).parents[1]} to train and score anew."
            )
