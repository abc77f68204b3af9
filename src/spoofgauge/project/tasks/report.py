"""The task that gathers the stored units, and publishes the results."""

import json
import shutil
import tempfile
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.detectors.kinds.base import OwnOutput
from spoofgauge.errors import some
from spoofgauge.project.manifests import read_manifest
from spoofgauge.project.params import Params
from spoofgauge.project.results_folder import ResultsFolder
from spoofgauge.project.tasks.base import Context, Task
from spoofgauge.project.units import OUTDATED, read_table
from spoofgauge.storage import shards
from spoofgauge.study.conditions import conditions_of
from spoofgauge.study.measurements import AudioOf, DetectorScores, Measurements, Quality
from spoofgauge.study.search.records import Searched
from spoofgauge.study.steps import in_order
from spoofgauge.study.thresholds import LabelledScores

if TYPE_CHECKING:
    from spoofgauge.study.results import Results


class Stored(BaseModel):
    """The audio, the quality or the scores of one condition, over all shards."""

    folder: Path
    shards: list[str]

    def files(self) -> list[Path]:
        return [self.folder / f"{shard}.parquet" for shard in self.shards]

    def whole(self, kind: str) -> pl.DataFrame:
        return pl.concat((read_table(file, kind)[0] for file in self.files()), how="diagonal")

    def read(self, kind: str, clips: pl.DataFrame) -> pl.DataFrame:
        return in_order(self.whole(kind), clips, f"{kind} in {self.folder}")

    def scores(self, clips: pl.DataFrame) -> NDArray[np.float64]:
        return self.read("scores", clips)["score"].to_numpy()


class StoredSearch(BaseModel):
    findings: Stored
    transfers: Stored

    def read(self, clips: pl.DataFrame, resample_by: str, seed: int) -> Searched:
        return Searched.of(self.findings.whole("scores"), self.transfers.whole("scores"), clips, resample_by, seed)


class StoredScores(BaseModel):
    sample_rate: int
    conditions: dict[str, Stored]
    validation: dict[str, Stored]  # clean and under a deployment's conditions, if it needs a threshold
    notes: list[str]
    search: StoredSearch | None = None


class StoredCorpus(BaseModel):
    manifest: Path
    quality: dict[int, dict[str, Stored]]  # by sample rate and condition
    detectors: dict[str, StoredScores]
    audio: dict[int, dict[str, Stored]]  # likewise; a shard that is not on this machine has the name ""

    def files(self) -> list[Path]:
        tables = [stored for by_condition in self.quality.values() for stored in by_condition.values()]
        for scores in self.detectors.values():
            tables += [*scores.conditions.values(), *scores.validation.values()]
            tables += [scores.search.findings, scores.search.transfers] if scores.search else []
        return [self.manifest, *(file for stored in tables for file in stored.files())]


class Report(Task, frozen=True):
    kind: Literal["report"] = "report"
    corpora: dict[str, StoredCorpus]
    curves: dict[str, Path]  # by their name among the results
    identities: dict[str, str]
    fingerprint: str = ""  # of all that the results are made from

    def run(self, context: Context) -> None:
        from spoofgauge.report.writing import write_results

        params, folder = context.params, ResultsFolder(context.params)
        with tempfile.TemporaryDirectory(dir=context.run_folder) as name:
            staged = Path(name)
            write_results(self.results(params), staged)
            for published, curves in self.curves.items():
                # The curves of a checkpoint that was not pulled stay as git has them.
                if curves.is_file() or folder.shared.is_ours(published):
                    (staged / published).parent.mkdir(exist_ok=True)
                    shutil.copyfile(
                        curves if curves.is_file() else params.results_folder / published, staged / published
                    )
            folder.publish(staged, self.fingerprint)

    def results(self, params: Params) -> "Results":
        from spoofgauge.study.results import analyse

        measured = [measurements_of(name, stored, params) for name, stored in self.corpora.items()]
        return analyse(params, measured, json.loads(params.as_json()), self.identities)

    def __str__(self) -> str:
        return "the report"


def measurements_of(name: str, stored: StoredCorpus, params: Params) -> Measurements:
    corpus = read_manifest(stored.manifest)
    clips, validation = (corpus.clips.filter(split=split) for split in ("test", "validation"))
    quality, detectors, resample_by = {}, {}, params.corpora[name].resample_by
    for rate, by_condition in stored.quality.items():
        quality[rate] = Quality.of((condition, each.read("quality", clips)) for condition, each in by_condition.items())
    for detector, scores in stored.detectors.items():
        settings = params.detectors[detector]
        about = read_table(scores.conditions[CLEAN].files()[0], "scores")[1]
        detectors[detector] = DetectorScores(
            load=partial(_scores, scores.conditions, clips),
            sample_rate=scores.sample_rate,
            validation=LabelledScores.of(validation, _scores(scores.validation, validation), resample_by)
            if scores.validation
            else None,
            user_threshold=settings.threshold_in_log_odds(),
            checkpoint_threshold=float(about["checkpoint_threshold"]) if "checkpoint_threshold" in about else None,
            user_declares_scale=isinstance(settings, OwnOutput),
            notes=[*scores.notes, *_outdated(scores)],
            meaning=settings.meaning(),
            trained=params.training_seed(detector),
            search=scores.search.read(clips, resample_by, params.seed) if scores.search else None,
        )
    return Measurements(
        corpus=name,
        clips=clips,
        conditions=conditions_of(params.recipes_of(name)),
        quality=quality,
        detectors=detectors,
        resample_by=resample_by,
        notes=corpus.notes,
        audio_of=_audio_of(stored.audio),
        plain_of=params.defence_pairs(name, params.written_detectors),
    )


def _scores(stored: dict[str, Stored], clips: pl.DataFrame) -> dict[str, NDArray[np.float64]]:
    return {condition: each.scores(clips) for condition, each in stored.items()}


def _outdated(stored: StoredScores) -> list[str]:
    conditions: dict[str, list[str]] = {}
    for condition, each in stored.conditions.items():
        marked = (file for file in each.files() if file.stem.endswith(OUTDATED))
        for cause in {read_table(file, "scores")[1].get("outdated", "its audio is that of 0.1") for file in marked}:
            conditions.setdefault(cause, []).append(condition)
    return [
        f"a fix has outdated its scores under {some(names, 12)}: {cause}. They are made again where the corpus and "
        "the detector are."
        for cause, names in sorted(conditions.items())
    ]


def _audio_of(stored: dict[int, dict[str, Stored]]) -> AudioOf:
    read_index = lru_cache(256)(shards.read_index)

    def tars(condition: str, sample_rate: int) -> dict[int, Path]:
        found = stored[sample_rate][condition]
        return {number: found.folder / f"{name}.tar" for number, name in enumerate(found.shards) if name}

    @cache
    def shard_numbers(sample_rate: int) -> dict[str, int]:
        return {clip: number for number, tar in tars(CLEAN, sample_rate).items() for clip in read_index(tar)["id"]}

    def audio_of(clip_id: str, condition: str, sample_rate: int) -> Audio | None:
        tar = tars(condition, sample_rate).get(shard_numbers(sample_rate).get(clip_id, -1))
        return shards.read_clip(tar, read_index(tar).filter(id=clip_id).row(0, named=True)) if tar else None

    return audio_of
