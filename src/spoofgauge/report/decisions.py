"""In words: how a deployment's threshold does, and what limits a choice between detectors."""

from collections.abc import Iterator

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.estimates import Estimate
from spoofgauge.metrics.operating import CLASS_WORDS, ERROR_WORDS
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.study.rows import DeploymentRow


def percent(rate: Estimate) -> str:
    interval = f" [{rate.low:.1%}, {rate.high:.1%}]" if rate.has_interval else ""
    return f"{rate.value:.1%}{interval}" if rate.is_defined else "undefined"


def on_scale(threshold: float, scale: str) -> str:
    """A probability near 1 keeps the digits that tell it from 1."""
    digits = 4 + next((n for n in range(13) if not 0 < 1 - threshold < 10 ** -(n + 1)), 13)
    return f"{threshold:.{digits}g} ({scale})"


def beside_the_table(corpus: CorpusResults) -> Iterator[str]:
    """What the table of detectors does not show."""
    for name in (row.detector for row in corpus.ranked):
        if not (corpus.clean.n_genuine and corpus.clean.n_fake):
            yield _on_one_class(corpus, name)
        if rows := [row for row in corpus.deployment if row.detector == name]:
            first = rows[0]
            aim = f", set for {100 * first.target:g}% {ERROR_WORDS[first.held]}" if first.held else ""
            yield f"{name} deployed on {corpus.name}, at {on_scale(first.threshold_own_scale, first.own_scale)}{aim}:"
        for row in rows:
            accepted, rejected = percent(row.false_accept_rate), percent(row.miss_rate)
            yield f"  {row.condition}: fakes accepted {accepted}, genuine rejected {rejected}"


def _on_one_class(corpus: CorpusResults, detector: str) -> str:
    rows, clean = corpus.metrics[detector], corpus.metrics[detector][CLEAN]
    held = f"{clean.n_genuine:,} genuine clips" if clean.n_genuine else f"{clean.n_fake:,} fakes"
    worst = max(rows.values(), key=lambda row: row.fixed_error.value)
    at_worst = "" if worst is clean else f", and {percent(worst.fixed_error)} under {worst.condition}"
    verb = "rejects" if clean.n_genuine else "accepts"
    return (
        f"{detector} wrongly {verb} {percent(clean.fixed_error)} of the {held} of {corpus.name} when clean{at_worst}."
    )


def limits_of_choice(corpus: CorpusResults) -> Iterator[str]:
    single = [row.detector for row in corpus.detectors if row.n_seeds == 1]
    if single and len(corpus.detectors) > 1:
        yield (
            f"Trained with one seed: {', '.join(single)}. Ranks and differences then compare checkpoints, not "
            "architectures. For that, train with several, as in `train: {seed: [1, 2, 3]}`."
        )
    if names := [row.detector for row in corpus.detectors if row.threshold_source == "deployment test"]:
        yield (
            f"With no validation clips, the threshold of {', '.join(names)} was set on the test clips. The "
            "deployment's figures are cross-fitted by group, and hold; the other rates at that threshold are flattered."
        )
    yield from too_few_to_set(corpus.deployment)


def too_few_to_set(rows: list[DeploymentRow]) -> list[str]:
    said = (
        f"A threshold for {100 * row.target:g}% {ERROR_WORDS[row.held]} needs {row.clips_needed:,} "
        f"{CLASS_WORDS[row.held]} to be set on, and there are {row.clips:,}. It makes that error on none of them, "
        "but may miss the target on others."
        for row in rows
        if row.held and row.clips and row.clips_needed and row.clips < row.clips_needed
    )
    return list(dict.fromkeys(said))
