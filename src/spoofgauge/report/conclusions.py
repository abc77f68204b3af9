"""The page's sentences that are drawn from the data."""

from collections.abc import Iterator, Mapping

import polars as pl

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import some
from spoofgauge.metrics.intervals import Estimate
from spoofgauge.metrics.operating import CLASS_WORDS, ERROR_WORDS, OTHER
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.report.findings import in_words
from spoofgauge.study.columns import from_table
from spoofgauge.study.rows import (
    OVERALL,
    ComparisonRow,
    DeploymentRow,
    DetectorRow,
    MetricRow,
    OperatingPointRow,
    Rates,
)

DETECTORS_DESCRIBED = 3
WIDE_MARGIN = 0.05  # a corpus that leaves a rate less sure than this is called small


def verdict(corpus: CorpusResults) -> tuple[str, str] | None:
    """Whether one detector is better, and how sure that is."""
    best, *others = corpus.ranked
    pairs = {row.other if row.detector == best.detector else row.detector: row for row in _pairs(corpus, best.detector)}
    if not others or best.rank is None:
        return None
    tied = [row.detector for row in others if pairs[row.detector].better != best.detector]
    second = tied[0] if tied else others[0].detector
    if tied:
        opening = f"This corpus cannot tell {best.detector} from {some(tied, DETECTORS_DESCRIBED)}."
    else:
        opening = f"{best.detector} is better than {second if len(others) == 1 else 'every other detector'}."
    row = pairs[second]
    gap, what = row.eer_difference, "equal error rate (EER)"
    gap, what = (gap, what) if gap.is_defined else (row.fixed_error_difference, "error rate")
    if not gap.has_interval:
        return opening, ""
    sign = -100 if row.detector == best.detector else 100
    low, high = sorted((sign * gap.low, sign * gap.high))
    doubt = ", which so many comparisons could give by chance" if tied and low > 0 else ""
    return opening, (
        f"{'Under corruption' if row.condition == OVERALL else 'On clean audio'}, the {what} of {best.detector} is "
        f"{sign * gap.value:z.1f} points lower than that of {second} (95% interval: {low:z.1f} to {high:z.1f}){doubt}."
    )


def _pairs(corpus: CorpusResults, detector: str) -> list[ComparisonRow]:
    """The comparisons behind its rank: of means, or on clean audio where two detectors share no condition."""
    table = corpus.results.comparisons.filter(pl.col("condition").is_in([OVERALL, CLEAN]), corpus=corpus.name)
    deciding = table.filter(pl.col("n_conditions") > 0).unique(["detector", "other"], keep="first")
    return [row for row in from_table(ComparisonRow, deciding) if detector in (row.detector, row.other)]


def errors_of(corpus: CorpusResults, row: DetectorRow) -> str:
    """What the detector does wrong and how often, to follow its name."""
    text = f"{_errors(row.clean)} when the audio is clean."
    counted = corpus.counted(row.detector)
    if row.mean.fixed_error.is_defined:
        which = " that still sounds acceptable" * all(each.acceptable for each in counted)
        text += f" Under corruption{which} it {_errors(row.mean)}, on average."
    worst = max(counted, key=lambda each: (each.fixed_error.value, each.visqol), default=None)
    if worst and worst.fixed_error_change.value > 0:
        text += f" At worst, under {in_words(corpus.conditions[worst.condition])}, it {_counted_errors(worst)}."
        text += " That rise could be chance." * worst.rise_could_be_chance
    elif corpus.levels:
        text += " No such corruption makes it worse." if counted else " No condition sounds acceptable."
    if deployed := [each for each in corpus.deployment if each.detector == row.detector]:
        hardest = max(deployed, key=lambda each: sum(rate.value for rate in _both(each) if rate.is_defined))
        text += f" In the deployment, under {in_words(corpus.conditions[hardest.condition])}, it {_errors(hardest)}."
    return text + (f" These are means over {row.n_seeds} training seeds." if (row.n_seeds or 1) > 1 else "")


def certainty(corpus: CorpusResults) -> Iterator[str]:
    """How far the corpus's size lets a reader trust the rates."""
    clean = corpus.clean
    clips = " and ".join(f"{n:,} {kind}" for n, kind in ((clean.n_genuine, "genuine"), (clean.n_fake, "fake")) if n)
    shown = [rate for row in corpus.detectors for rates in (row.clean, row.mean) for rate in _both(rates)]
    shown += [rate for row in corpus.deployment for rate in _both(row)]
    margins = [max(rate.high - rate.value, rate.value - rate.low) for rate in shown if rate.has_interval]
    if not margins:
        yield f"The corpus, of {clips} clips, is too small to say how sure any rate is."
    else:
        yield f"With {clips} clips, a percentage can be off by up to {100 * max(margins):.1f} points (95% intervals)."
        if max(margins) > WIDE_MARGIN:
            yield "The corpus is too small for more than a rough answer; four times the clips would about halve that."
    if not clean.n_fake:
        yield "It has no fakes, so it shows false accusations only: a detector that accepts everything looks perfect."
    if not clean.n_genuine:
        yield "It has no genuine clips, so a detector that rejects everything looks perfect."


def breaking_point(corpus: CorpusResults, detector: str, corruption: str) -> str:
    """To follow the detector's name."""
    row, levels = corpus.corruptions[detector, corruption], corpus.levels[corruption]
    level = next((level for level in levels if level.level == row.breaks_at), None)
    if level is None:
        worst = max((corpus.metrics[detector][level.name] for level in levels), key=lambda row: row.fixed_error.value)
        clean = _errors(corpus.metrics[detector][CLEAN])
        return f"is not shown to break. At worst it {_errors(worst)}; on clean audio it {clean}."
    when, sound = "already " * (len(levels) > 1), "" if row.breaks_at_acceptable else ", which sounds poor"
    return f"breaks {when}under {in_words(level)}{sound}: it {_errors(corpus.metrics[detector][level.name])}."


def operating_point(point: OperatingPointRow) -> str:
    return f"{ERROR_WORDS[OTHER[point.held]].capitalize()}, at {limits({point.held: point.target})}"


def limits(rates: Mapping[str, float]) -> str:
    return " and ".join(f"{100 * rate:g}% of {ERROR_WORDS[error]}" for error, rate in rates.items())


def threshold_origin(row: DeploymentRow) -> str:
    if not row.threshold_source.startswith("deployment"):
        return f"It was not fitted for these conditions; its source is: {row.threshold_source}."
    aim = f"at most {limits({row.held: row.target})}" if row.held else "equal errors"
    clips = "validation clips" if "validation" in row.threshold_source else "the test clips, cross-fitted by group"
    text = f"It was fitted on {clips}, for {aim}. The intervals include its own uncertainty."
    if row.threshold_source == "deployment test":
        text += " The other sections apply it to the clips that it was fitted on, so their rates can look better."
    if row.held and row.clips is not None and row.clips < (row.clips_needed or 0):
        text += (
            f" That target needs {row.clips_needed:,} {CLASS_WORDS[row.held]} to fit on, and there are {row.clips:,}."
        )
    return text


def _both(rates: Rates | MetricRow | DeploymentRow) -> tuple[Estimate, Estimate]:
    return rates.false_accept_rate, rates.miss_rate


def _errors(rates: Rates | MetricRow | DeploymentRow) -> str:
    accepted, rejected = (f"{rate.value:.1%}" if rate.is_defined else "" for rate in _both(rates))
    return _sentence(accepted and f"{accepted} of", rejected and f"{rejected} of")


def _counted_errors(row: MetricRow) -> str:
    counts = zip(_both(row), (row.n_fake, row.n_genuine), strict=True)
    return _sentence(*(f"{round(rate.value * clips):,} of {clips:,}" if clips else "" for rate, clips in counts))


def _sentence(accepted: str, rejected: str) -> str:
    parts = accepted and f"accepts {accepted} fakes", rejected and f"rejects {rejected} genuine clips"
    return " and ".join(filter(None, parts))
