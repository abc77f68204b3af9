"""The results in plain words."""

from collections.abc import Iterator

from spoofgauge.corruptions.levels import DEFAULT
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.report.run import CorpusResults, Row

WORST_SHOWN = 3
SHORTCUT_EER = 0.4  # a trait whose whole interval lies below this separates the classes
FEW_UNITS = 30
TRAITS = {"duration_s": "duration", "leading_silence_s": "leading silence", "level_dbfs": "level"}


def in_words(corpus: CorpusResults, row: Row) -> str:
    """A condition, as in "mp3, bit rate (kbps) 16"."""
    if row["level"] in ("", DEFAULT):
        return row["corruption"]
    axis = next(recipe.axis for recipe in corpus.recipes if recipe.name == row["corruption"])
    quantity, _, unit = axis.removesuffix(")").partition(" (")
    value = f"{row['level']} {unit}" if unit and not unit.startswith("fraction") else row["level"]
    return f"{row['corruption']} ({quantity} {value})"


def worst_conditions(corpus: CorpusResults, detector: str) -> Iterator[str]:
    """The worst level of each of the detector's worst corruptions, among those that still sound acceptable."""
    [clean] = corpus.rows("metrics", detector=detector, corruption=CLEAN)
    rows = [row for row in corpus.rows("metrics", detector=detector, acceptable=True) if row["fixed_error_change"] > 0]
    worst: dict[str, Row] = {}
    for row in sorted(rows, key=lambda row: (-row["fixed_error"], -row["visqol"])):
        worst.setdefault(row["corruption"], row)
    for row in list(worst.values())[:WORST_SHOWN]:
        harms = [
            f"{row[rate]:.1%} of {effect} (clean: {clean[rate]:.1%})"
            for rate, effect in (("false_accept_rate", "fakes pass"), ("miss_rate", "genuine clips are rejected"))
            if row[rate] is not None and row[rate] > clean[rate]
        ]
        doubt = "" if (row["fixed_error_change_low"] or 0) > 0 else " This change could be chance."
        yield f"Under {in_words(corpus, row)}, {' and '.join(harms)}.{doubt}"


def cautions(corpus: CorpusResults) -> Iterator[str]:
    """What a reader must know before trusting this corpus's figures."""
    [clean] = corpus.conditions(corruption=CLEAN)
    if not clean["n_genuine"] or not clean["n_fake"]:
        yield "The corpus has one class only, so EER, AUROC and the costs are undefined."
    for row in corpus.rows("shortcuts"):
        if row["eer_high"] is not None and row["eer_high"] < SHORTCUT_EER:
            yield (
                f"Shortcut: {TRAITS[row['trait']]} alone separates the classes with an EER of {row['eer']:.1%}. "
                "A detector may have learned that instead of the fakes."
            )
    for row in corpus.rows("metrics", corruption=CLEAN):
        if row["auroc"] is not None and row["auroc"] < 0.5:
            is_own = row["detector"] in corpus.own_detectors
            yield (
                f"{row['detector']} does worse than chance on clean audio (AUROC {row['auroc']:.2f}). "
                + ("If it scores fakes high, declare `higher_means: fake`. " if is_own else "")
                + "Its scores were not flipped."
            )
    for row in corpus.rows("detectors"):
        if row["detector"] in corpus.own_detectors and row["lowest_score"] >= 0 and row["highest_score"] <= 1:
            yield (
                f"All scores of {row['detector']} lie between 0 and 1. If they are probabilities, declare "
                "`output: probability`; actDCF and Cllr hold only for log-odds."
            )
    for source, caution in (
        ("clean test", "was fixed on the clean test clips, which flatters the clean fixed-threshold rates"),
        ("even odds", "is a score of 0, as there was nothing to fix it on"),
    ):
        if names := [row["detector"] for row in corpus.rows("detectors", threshold_source=source)]:
            yield f"The threshold of {', '.join(names)} {caution}. Give a `threshold`, or a validation split."
    if clean["visqol_missing"]:
        yield f"{clean['visqol_missing']:,} clips are silent or too short for ViSQOL, and are left out of its means."
    if corpus.unreadable:
        yield f"{corpus.unreadable:,} unreadable clips were excluded."
    if corpus.duplicates:
        yield f"{corpus.duplicates:,} clips were excluded from training or validation as copies of held-out clips."
    if corpus.units < FEW_UNITS:
        yield f"The intervals rest on only {corpus.units} {corpus.unit_name}s, so treat them as rough."
