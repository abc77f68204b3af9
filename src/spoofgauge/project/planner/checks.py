"""Faults that show only once the corpora are read, and still before any costly work."""

from collections.abc import Mapping

import polars as pl

from spoofgauge.errors import SpoofgaugeError, some, unknown
from spoofgauge.project.manifests import Manifest
from spoofgauge.project.params import Params


def check_corpora(params: Params, manifests: Mapping[str, Manifest]) -> None:
    for corpus in params.tested_corpora:
        tested = manifests[corpus].split("test")
        if tested.is_empty():
            raise SpoofgaugeError(f"corpus {corpus} has no test clips. To test on all of it, set `split: test`.")
        if params.corpora[corpus].resample_by == "speaker" and (tested["speaker"] == "").any():
            raise SpoofgaugeError(f"some clips of {corpus} name no speaker. Remove `resample_by: speaker`.")
    for corpus, detector in {str(params.training(name).corpus): name for name in params.trained_detectors}.items():
        _check_training_data(detector, corpus, manifests)
    if figure := params.studies.speakers:
        corpus = figure.corpus or params.tested_corpora[0]
        present = sorted(set(manifests[corpus].split("test")["speaker"]) - {""})
        if not present:
            raise SpoofgaugeError(f"studies.speakers: the corpus {corpus} names no speakers. Choose another.")
        for speaker in figure.speakers or ():
            if speaker not in present:
                raise SpoofgaugeError(f"studies.speakers: {unknown('speaker', speaker, present)}")


def _check_training_data(detector: str, corpus: str, manifests: Mapping[str, Manifest]) -> None:
    for split in ("train", "validation"):
        if not manifests[corpus].has_both_classes(split):
            raise SpoofgaugeError(
                f"{detector} is to be trained on {corpus}, whose {split} split lacks genuine or fake clips. "
                "Use a larger corpus, or give the splits in a manifest."
            )
    seen = manifests[corpus].corpus.clips.filter(pl.col("split").is_in(["train", "validation"])).select("digest")
    for tested, manifest in manifests.items():
        if shared := manifest.split("test").join(seen, on="digest", how="semi")["id"].to_list():
            raise SpoofgaugeError(
                f"{detector} would be tested on audio that it was trained on: {some(shared)} of {tested} "
                f"are in {corpus} too. Remove them from one corpus."
            )
