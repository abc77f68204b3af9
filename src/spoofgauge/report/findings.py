"""The results in plain words."""

from collections.abc import Iterator

from spoofgauge.corruptions.levels import DEFAULT
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.study.conditions import Condition
from spoofgauge.study.rows import MetricRow

WORST_SHOWN = 3
SHORTCUT_EER = 0.4  # a trait whose whole interval lies below this separates the classes
FEW_UNITS = 30
TRAITS = {
    "duration_s": "duration",
    "leading_silence_s": "leading silence",
    "level_dbfs": "level",
    "bandwidth_hz": "bandwidth",
}


def in_words(condition: Condition) -> str:
    """As in "mp3 (bit rate 16 kbps)"."""
    if condition.level in ("", DEFAULT):
        return condition.corruption
    quantity, _, unit = condition.axis.removesuffix(")").partition(" (")
    value = f"{condition.level} {unit}" if unit and not unit.startswith("fraction") else condition.level
    return f"{condition.corruption} ({quantity} {value})"


def kilohertz(sample_rate: int) -> str:
    return f"{sample_rate / 1000:g} kHz"


def worst_conditions(corpus: CorpusResults, detector: str) -> Iterator[str]:
    """The worst level of each of the detector's worst corruptions, among those that still sound acceptable."""
    clean = corpus.metrics[detector][CLEAN]
    harmful = [row for row in corpus.metrics[detector].values() if row.acceptable and row.fixed_error_change.value > 0]
    worst: dict[str, MetricRow] = {}
    for row in sorted(harmful, key=lambda row: (-row.fixed_error.value, -row.visqol)):
        worst.setdefault(row.corruption, row)
    for row in list(worst.values())[:WORST_SHOWN]:
        errors = [
            f"{now.value:.1%} of {effect} (clean: {before.value:.1%})"
            for now, before, effect in (
                (row.false_accept_rate, clean.false_accept_rate, "fakes pass"),
                (row.miss_rate, clean.miss_rate, "genuine clips are rejected"),
            )
            if now.is_defined
        ]
        doubt = " This change could be chance." if row.rise_could_be_chance else ""
        yield f"Under {in_words(corpus.conditions[row.condition])}, {' and '.join(errors)}.{doubt}"


def cautions(corpus: CorpusResults) -> list[str]:
    """What a reader must know before trusting this corpus's figures."""
    return [*corpus.record.notes, *_on_corpus(corpus), *_on_detectors(corpus), *_on_sample_rates(corpus)]


def _on_corpus(corpus: CorpusResults) -> Iterator[str]:
    clean, record = corpus.clean, corpus.record
    if not clean.n_genuine or not clean.n_fake:
        yield "The corpus has one class only, so EER, AUROC and the costs are undefined."
    for row in corpus.shortcuts:
        if row.eer.high < SHORTCUT_EER:
            where = f" at {kilohertz(row.sample_rate)}" if len(corpus.sample_rates) > 1 else ""
            yield (
                f"Shortcut: {TRAITS[row.trait]} alone separates the classes{where} with an EER of {row.eer.value:.1%}. "
                "A detector may have learned that instead of the fakes."
            )
    if clean.visqol_missing:
        yield (
            f"{clean.visqol_missing:,} clips are silent or too short for ViSQOL. They are left out of its means, "
            "and of the evasion and accusation rates."
        )
    if record.units and record.units < FEW_UNITS:
        yield f"The intervals rest on only {record.units} {record.resample_by}s, so they are wide."


def _on_detectors(corpus: CorpusResults) -> Iterator[str]:
    for row in corpus.detectors:
        is_declared = row.detector in corpus.record.user_declared_scales
        clean = corpus.metrics[row.detector][CLEAN]
        if (auroc := clean.auroc.value) < 0.5:
            yield (
                f"{row.detector} does worse than chance on clean audio (AUROC {auroc:.2f}). "
                + ("If it scores fakes high, declare `higher_means: fake`. " if is_declared else "")
                + "Its scores were not flipped."
            )
        if clean.eer.is_defined and not clean.cllr.is_defined:
            yield (
                f"All scores of {row.detector} lie between 0 and 1, so actDCF and Cllr are undefined. Declare "
                "`output: probability`, or `output: log_odds`."
            )
    for source, caution in (
        ("clean test", "was fixed on the clean test clips, which flatters the clean fixed-threshold rates"),
        ("even odds", "is a score of 0, as there was nothing to fix it on"),
    ):
        if names := [row.detector for row in corpus.detectors if row.threshold_source == source]:
            yield f"The threshold of {', '.join(names)} {caution}. Give a `threshold`, or a validation split."


def _on_sample_rates(corpus: CorpusResults) -> Iterator[str]:
    acceptable = {
        rate: [name for name in list(corpus.conditions)[1:] if corpus.heard_at(rate)[name].acceptable]
        for rate in corpus.sample_rates
    }
    for rate, names in acceptable.items():
        if unshared := [name for name in names if not all(name in others for others in acceptable.values())]:
            detectors = [row.detector for row in corpus.detectors if row.sample_rate == rate]
            yield (
                f"The means of {', '.join(detectors)} include conditions that are acceptable at {kilohertz(rate)} "
                f"but not at every rate: {', '.join(unshared)}. To compare detectors across rates, use the paired "
                "differences, which cover only the conditions acceptable to both."
            )
