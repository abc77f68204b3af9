"""What a corpus's means cover: which conditions and which clips."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from spoofgauge.corruptions import suites
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.storage.files import key
from spoofgauge.study.conditions import Condition, SuiteRecord
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.settings import StudySettings


def with_counting(measured: Measurements, settings: StudySettings) -> Measurements:
    """A suite's means cover the suite and no more, or two studies of it would differ by their deployments."""
    whole = _suite_conditions(measured, settings)
    always = whole or set(settings.deployment_conditions)
    marked = [
        replace(
            each,
            always_counts=each.always_counts or each.name in always,
            outside_suite=bool(whole) and each.name not in whole,
        )
        for each in measured.conditions[1:]
    ]
    return replace(
        measured,
        conditions=[measured.conditions[0], *marked],
        suite=_suite_record(measured, settings) if whole else None,
    )


def _suite_record(measured: Measurements, settings: StudySettings) -> SuiteRecord:
    content = "digest" if "digest" in measured.clips.columns else "id"
    return SuiteRecord(
        name=str(settings.suite),
        fingerprint=suites.fingerprint(settings.listed.values(), settings.seed),
        clips_fingerprint=key(sorted(measured.clips.select(content, "label").rows())),
    )


def coverage_notes(measured: Measurements, settings: StudySettings, metrics: pl.DataFrame) -> Iterator[str]:
    conditions: dict[str, Condition] = {each.name: each for each in measured.conditions[1:]}
    if suite := measured.suite:
        outside = [name for name, each in conditions.items() if each.outside_suite]
        yield (
            f"The means cover the whole suite {suite.name}, whatever its quality. Its fingerprint is "
            f"{suite.fingerprint}, and that of the clips is {suite.clips_fingerprint}."
            + (f" They leave out the deployment's {', '.join(outside)}." if outside else "")
        )
        return
    if settings.suite and conditions:
        yield f"This corpus takes only a part of the suite {settings.suite}, so its means are not the suite's."
    poor = metrics.filter(~pl.col("acceptable"), pl.col("condition") != CLEAN).unique(
        "condition", keep="first", maintain_order=True
    )
    left_out = [
        # Rounded down, so that none seems to have reached the limit.
        f"{name} ({'no score' if visqol is None else f'{int(100 * visqol) / 100:.2f}'})"
        for name, visqol in poor.select("condition", "visqol").rows()
        if not conditions[name].always_counts
    ]
    if left_out:
        yield (
            f"Left out of the means, with a ViSQOL under {settings.acceptable_visqol:g} (`acceptable_visqol`): "
            f"{', '.join(left_out)}."
        )


def _suite_conditions(measured: Measurements, settings: StudySettings) -> set[str]:
    """None, unless all of them were measured."""
    names = {recipe.condition(level) for recipe in settings.listed.values() for level in recipe.levels}
    return names if settings.suite and names <= {each.name for each in measured.conditions} else set()
