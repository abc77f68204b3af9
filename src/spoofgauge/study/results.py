"""`Results`, and the function that derives them from what was measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl
from pydantic import BaseModel

from spoofgauge.audio.samples import Audio
from spoofgauge.quality import ACCEPTABLE_VISQOL
from spoofgauge.study.analysis import tables_of
from spoofgauge.study.clips import scan_clips, scan_misjudged
from spoofgauge.study.conditions import Condition, SuiteRecord
from spoofgauge.study.coverage import coverage_notes, with_counting
from spoofgauge.study.deployment import Deployment
from spoofgauge.study.measurements import AudioOf, Measurements
from spoofgauge.study.privacy import public_settings, public_text, relative_names
from spoofgauge.study.rows import TABLES
from spoofgauge.study.settings import PaperFigure, ReportSettings, Statistics, StudySettings
from spoofgauge.versions import versions

SIGNIFICANT_DIGITS = 10  # so that the order of a sum does not show up as a change in a file under git


class CorpusRecord(BaseModel, frozen=True):
    name: str
    conditions: list[Condition]
    suite: SuiteRecord | None = None
    resample_by: str = "group"
    units: int | None = None  # how many of those there are
    user_declared_scales: list[str] = []  # detectors
    notes: list[str] = []


class Record(BaseModel, frozen=True):
    """All that the tables do not say about a run."""

    corpora: list[CorpusRecord]
    date: str | None = None
    seed: int | None = None
    acceptable_visqol: float = ACCEPTABLE_VISQOL
    statistics: Statistics | None = None
    deployment: Deployment | None = None
    paper_figures: dict[str, PaperFigure] = {}
    report: ReportSettings = ReportSettings()
    params: dict[str, Any] = {}
    defaults: dict[str, Any] = {}
    identities: list[tuple[str, str]] = []  # each input, and a hash of its content
    versions: dict[str, str] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The tables of a study. docs/metrics.md describes their columns."""

    metrics: pl.DataFrame
    detectors: pl.DataFrame
    families: pl.DataFrame
    corruptions: pl.DataFrame
    comparisons: pl.DataFrame
    breakdowns: pl.DataFrame
    shortcuts: pl.DataFrame
    operating_points: pl.DataFrame
    det_points: pl.DataFrame
    thresholds: pl.DataFrame
    deployment: pl.DataFrame
    seeds: pl.DataFrame
    defence: pl.DataFrame
    search_curve: pl.DataFrame
    search_chains: pl.DataFrame
    search_clips: pl.DataFrame
    lazy_clips: pl.LazyFrame  # `clips`, to filter or save without holding all of it
    lazy_misjudged: pl.LazyFrame
    record: Record
    audio: Mapping[str, AudioOf]  # by corpus

    @cached_property
    def clips(self) -> pl.DataFrame:
        """A row for each corpus, detector, condition and clip."""
        return self.lazy_clips.collect()

    @cached_property
    def misjudged(self) -> pl.DataFrame:
        """The clips that each detector gets wrong in each condition, with their paths."""
        return self.lazy_misjudged.collect()

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: getattr(self, name) for name in TABLES}


def analyse(
    settings: StudySettings,
    corpora: Sequence[Measurements],
    params: Mapping[str, Any] | None = None,
    identities: Mapping[str, str] | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Results:
    """The rest is only shown: the settings in params.yaml's form, a hash for each input, and further defaults."""
    corpora = [_public(with_counting(measured, settings)) for measured in corpora]
    by_corpus = [tables_of(measured, settings) for measured in corpora]
    rounded = (pl.selectors.float() - pl.selectors.matches("^threshold(_own_scale)?$")).round_sig_figs(
        SIGNIFICANT_DIGITS
    )
    tables = {name: pl.concat(found[name] for found in by_corpus).with_columns(rounded) for name in TABLES}
    record = Record(
        corpora=[_record(one, settings, found["metrics"]) for one, found in zip(corpora, by_corpus, strict=True)],
        date=date.today().isoformat(),
        seed=settings.seed,
        acceptable_visqol=settings.acceptable_visqol,
        statistics=settings.statistics,
        deployment=settings.deployment and Deployment(**public_settings(settings.deployment.model_dump())),
        paper_figures=settings.studies.chosen(),
        report=settings.report,
        params=public_settings(params or {}),
        defaults=public_settings(settings.defaults() | dict(defaults or {})),
        identities=[(public_text(name), identity) for name, identity in (identities or {}).items()],
        versions=versions(),
    )
    audio = {one.corpus: one.audio_of for one in corpora if one.audio_of and settings.report.audio}
    clips, misjudged = (scan(corpora, tables["thresholds"]) for scan in (scan_clips, scan_misjudged))
    return Results(**tables, lazy_clips=clips, lazy_misjudged=misjudged, record=record, audio=audio)


def _public(measured: Measurements) -> Measurements:
    clips = measured.clips.select("id", "label", "group", "speaker", "generator", "^digest$", "^by_.*$")
    clips = clips.with_columns(map(relative_names, clips.select(pl.col(pl.String))))
    clips = clips.with_columns(measured.clips.select("^path$"))  # for the misjudged clips alone, which stay out of git
    conditions = [replace(condition, level=public_text(condition.level)) for condition in measured.conditions]
    given_ids, audio_of = measured.clips["id"], measured.audio_of

    def by_public_id(clip_id: str, condition: str, sample_rate: int) -> Audio | None:
        return audio_of(given_ids.filter(clips["id"] == clip_id)[0], condition, sample_rate) if audio_of else None

    return replace(measured, clips=clips, conditions=conditions, audio_of=audio_of and by_public_id)


def _record(measured: Measurements, settings: StudySettings, metrics: pl.DataFrame) -> CorpusRecord:
    detectors = [(name, one) for name, seeds in measured.seeds_by_detector.items() for one in seeds.values()]
    on_detectors = dict.fromkeys(f"{name}: {note}" for name, detector in detectors for note in detector.notes)
    return CorpusRecord(
        name=measured.corpus,
        conditions=list(measured.conditions),
        suite=measured.suite,
        resample_by=measured.resample_by,
        units=measured.clips[measured.resample_by].n_unique(),
        user_declared_scales=[name for name, detector in detectors if detector.user_declares_scale],
        notes=[
            public_text(note) for note in (*coverage_notes(measured, settings, metrics), *measured.notes, *on_detectors)
        ],
    )
