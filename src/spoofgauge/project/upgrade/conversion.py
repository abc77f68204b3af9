"""Turn the shards, quality and scores of 0.1 into units. Those that a fix would now make otherwise are marked so."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from spoofgauge.audio.pcm import FAINTEST_PEAK, FULL_SCALE
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, peak
from spoofgauge.corpora.inspection import load_clip
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.kinds.base import Listening
from spoofgauge.detectors.window import Window
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say, track
from spoofgauge.project.tasks.audio import clips_by_shard
from spoofgauge.project.tasks.base import Context, Task
from spoofgauge.project.tasks.detectors import write_scores
from spoofgauge.project.units import OUTDATED, Unit, write_table
from spoofgauge.storage import parquet, shards
from spoofgauge.study.steps import CleanClip, in_order

LARGEST_REAL_SCORE = 700  # 0.1 turned a probability of exactly 0 or 1 into 708
_UNCHECKED = "their audio was not here to check"


class OldCondition(BaseModel):
    units: list[Unit]
    shards: Path
    quality: Path
    scores: Path


class OldScores(BaseModel):
    name: str
    old_folder: Path
    folder: Path
    sample_rate: int
    is_here: bool
    checkpoint: Path | None


class _OldAudio:
    """One condition's clips, by id."""

    def __init__(self, folder: Path, condition: str) -> None:
        tars = [tar for tar in sorted(folder.glob(f"*/{condition}.tar")) if tar.with_suffix(".parquet").is_file()]
        self._rows = {row["id"]: (tar, row) for tar in tars for row in shards.read_index(tar).iter_rows(named=True)}

    def holds(self, clips: pl.DataFrame) -> bool:
        return all(clip_id in self._rows for clip_id in clips["id"])

    def was_turned_down(self, clips: pl.DataFrame) -> bool:
        return any(self._rows[clip_id][1]["gain"] != 1 for clip_id in clips["id"])

    def read(self, clip_id: str) -> Audio:
        return shards.read_clip(*self._rows[clip_id])

    def clip(self, clip_id: str) -> CleanClip:
        return CleanClip(clip_id, self.read(clip_id), SAMPLE_RATE)

    def copy(self, clips: pl.DataFrame, target: Path) -> None:
        with shards.ShardWriter(target) as writer:
            for clip in clips.select(shards.DESCRIPTION).iter_rows(named=True):
                tar, row = self._rows[clip["id"]]
                writer.add_flac(row | clip, shards.read_flac(tar, row))


class Convert(Task, frozen=True):
    kind: Literal["convert"] = "convert"
    manifest: Path
    has_source: bool
    clean: Path
    conditions: list[OldCondition]
    detectors: list[OldScores]

    def run(self, context: Context) -> None:
        converter = _Converter(self, context, _OldAudio(self.clean, CLEAN))
        for condition in track(self.conditions, len(self.conditions), str(self)):
            converter.audio_and_quality(condition)
        for detector in self.detectors:
            converter.scores(detector)

    def __str__(self) -> str:
        return "taking over the work of spoofgauge 0.1"


@dataclass
class _Converter:
    task: Convert
    context: Context
    clean: _OldAudio

    def __post_init__(self) -> None:
        self._variant = self.task.conditions[0].units[0].variant
        self._clips = clips_by_shard(self.task.manifest, self._variant.split, self.context.params.shard_size)
        self._clean_faults: dict[str, str] = {}
        self._faults: dict[Unit, str] = {}  # why its audio is outdated, if it is

    def audio_and_quality(self, old: OldCondition) -> None:
        condition = old.units[0].variant.condition
        audio, parts = _OldAudio(old.shards, condition), sorted(old.quality.glob("[!.]*.parquet"))
        tables = [parquet.read(part, "quality").filter(condition=condition).drop("condition") for part in parts]
        quality = pl.concat(tables) if tables else pl.DataFrame(schema={"id": pl.String})
        for unit in old.units:
            clips, fault = self._clips[unit.shard], self._audio_fault(unit, audio)
            self._faults[unit], named = fault, _named(unit, fault)
            is_kept = self.context.params.store_audio or condition == CLEAN
            has_audio = audio.holds(clips) and unit.variant.sample_rate == SAMPLE_RATE
            if has_audio and is_kept and not named.has_audio:
                audio.copy(clips, named.tar)
            # Where the clean audio is here, its quality is made again, since there are more traits now.
            is_remade = condition == CLEAN and has_audio
            if not (named.quality.exists() or is_remade) and clips["id"].is_in(quality["id"].implode()).all():
                write_table(named.quality, in_order(quality, clips, "quality").insert_column(0, clips["id"]), "quality")

    def scores(self, old: OldScores) -> None:
        settings = self.context.params.detectors[old.name]
        if not (old.is_here and isinstance(settings, Listening)):
            window = settings.usual_window(old.sample_rate) if isinstance(settings, Listening) else Window(None)
            self._scores(old, window, None)
            return
        if old.checkpoint:
            settings = self.context.params.trained_detectors[old.name].with_checkpoint(old.checkpoint)
        with settings.open() as detector:
            self._scores(old, detector.window, detector)

    def _scores(self, old: OldScores, window: Window, detector: Detector | None) -> None:
        moved: dict[str, bool] = {}
        for condition in (each for each in self.task.conditions if (old.old_folder / each.scores).is_file()):
            name = condition.units[0].variant.condition
            table = parquet.read(old.old_folder / condition.scores, "scores").filter(condition=name)
            audio, is_witnessed = _OldAudio(condition.shards, name), detector is None
            for unit in condition.units:
                clips, fault = self._clips[unit.shard], self._faults[unit]
                scores = in_order(table, clips, "scores").select(clips["id"], "score")
                if not fault and unit.shard not in moved:
                    moved[unit.shard] = any(self._window_moved(window, clip_id) for clip_id in clips["id"])
                fault = fault or _scoring_fault(scores, audio.was_turned_down(clips), moved[unit.shard])
                if detector and not (fault or is_witnessed):
                    # 0.1 could keep the scores of a model that has since been replaced.
                    is_witnessed = self._scores_the_same(detector, audio, scores.head(2))
                if not (fault or is_witnessed):
                    say(f"{old.name} no longer gives its stored scores under {name}, so they are made again.")
                    break
                about = {"outdated": fault} if fault else {}
                write_scores(_named(unit, fault).scores(old.folder), scores, table["checkpoint_threshold"][0], about)

    def _audio_fault(self, unit: Unit, audio: _OldAudio) -> str:
        clips, variant = self._clips[unit.shard], unit.variant
        if variant.sample_rate != SAMPLE_RATE:
            return "it heard nothing above 8 kHz"
        if not (audio.holds(clips) and self.clean.holds(clips)):
            return _UNCHECKED
        if unit.shard not in self._clean_faults:
            self._clean_faults[unit.shard] = self._clean_fault(clips)
        if self._clean_faults[unit.shard] or variant.corruption == CLEAN:
            return self._clean_faults[unit.shard]
        if self.clean.was_turned_down(clips):
            return "some clips were turned down before they were corrupted"
        recipe, seed = self.context.params.recipes[variant.corruption].at([variant.level]), self.context.params.seed
        if any(step.entry.revision > 1 for step in recipe.steps) and not recipe.is_neural:
            with suppress(SpoofgaugeError):  # its recordings are not here
                if any(_differ(self.clean.clip(n).corrupted(recipe, seed)[0], audio.read(n)) for n in clips["id"]):
                    return "the corruption was wrong for some clips"
        return ""

    def _clean_fault(self, clips: pl.DataFrame) -> str:
        channel = self.context.params.corpora[self._variant.corpus].channel
        for clip_id, path in clips.select("id", "path").iter_rows():
            stored = self.clean.read(clip_id)
            if self.task.has_source and path:
                is_lost = _differ(load_clip(path, SAMPLE_RATE, channel), stored)
            else:
                is_lost = peak(stored) < FAINTEST_PEAK
            if is_lost:
                return "some clips had been lost to silence, or decoded wrongly"
        return ""

    def _window_moved(self, window: Window, clip_id: str) -> bool:
        seed = self.context.params.seed
        usual = (window.usual_place(seed, clip_id),)
        return window.samples is not None and self.clean.clip(clip_id).placement(window, seed).places != usual

    def _scores_the_same(self, detector: Detector, audio: _OldAudio, witnesses: pl.DataFrame) -> bool:
        seed = self.context.params.seed
        heard = (self.clean.clip(n).placement(detector.window, seed).heard(audio.read(n)) for n in witnesses["id"])
        return detector.is_random or np.allclose(list(detector.hear(heard)), witnesses["score"], rtol=1e-3, atol=1e-3)


def _named(unit: Unit, fault: str) -> Unit:
    return replace(unit, shard=unit.shard + OUTDATED) if fault else unit


def _differ(now: Audio, stored: Audio) -> bool:
    """By more than rounding to 16 bits, or by a rounding that is too coarse for the clip."""
    allowed = 2 * max(1, peak(now)) / FULL_SCALE
    return (
        len(now) != len(stored) or peak(now - stored) > allowed or (peak(now) < FAINTEST_PEAK and (now != stored).any())
    )


def _scoring_fault(scores: pl.DataFrame, was_turned_down: bool, window_moved: bool) -> str:
    if was_turned_down:
        return "it heard some clips at the wrong level"
    if window_moved:
        return "its window missed the speech of some clips, or most of a long one"
    return "a probability of 0 or 1 counted as certain" if (scores["score"].abs() > LARGEST_REAL_SCORE).any() else ""
