"""The results in plain words."""

from collections.abc import Iterator

from spoofgauge.corruptions.levels import DEFAULT
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.report.decisions import limits_of_choice
from spoofgauge.study.conditions import Condition

SHORTCUT_EER = 0.4  # a trait whose whole interval lies below this separates the classes
FEW_UNITS = 30
TRAITS = {
    "duration_s": "duration",
    "leading_silence_s": "leading silence",
    "level_dbfs": "level",
    "bandwidth_hz": "bandwidth",
}


def in_words(condition: Condition) -> str:
    """As in "mp3 (bit rate 16 kbps)". A level that is a word is quoted, or "perfect" would read as a verdict."""
    if condition.level in ("", DEFAULT):
        return condition.corruption
    quantity, _, unit = condition.axis.removesuffix(")").partition(" (")
    if not condition.level.lstrip("-")[:1].isdigit():
        return f"{condition.corruption} ({quantity} “{condition.level}”)"
    unit = unit.replace("fraction of", "of")
    return f"{condition.corruption} ({f'{quantity} {condition.level} {unit}'.strip()})"


def kilohertz(sample_rate: int) -> str:
    return f"{sample_rate / 1000:g} kHz"


def cautions(corpus: CorpusResults) -> list[str]:
    """What a reader must know before trusting this corpus's figures."""
    return [
        *corpus.record.notes,
        *_on_corpus(corpus),
        *_on_detectors(corpus),
        *_on_sample_rates(corpus),
        *limits_of_choice(corpus),
    ]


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
        rate: [
            name
            for name in list(corpus.conditions)[1:]
            if corpus.conditions[name].counts(corpus.heard_at(rate)[name].acceptable)
        ]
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
