"""The outcome of a check, as Markdown that also reads well in a terminal."""

import math
import re
from collections.abc import Iterator, Sequence

from spoofgauge.metrics.estimates import TAIL
from spoofgauge.metrics.operating import CLASS_WORDS, ERROR_WORDS, ERRORS
from spoofgauge.report.decisions import on_scale, percent, too_few_to_set
from spoofgauge.study import check as study
from spoofgauge.study.check.moves import Move
from spoofgauge.study.check.regressions import Change, Regressions
from spoofgauge.study.check.requirements import BeatsGuessing, Requirement

MOST_ROWS = 20
_SUBJECT = ("Corpus", "Detector", "Condition")
_BOTH_ERRORS = ("Fakes accepted", "Genuine rejected")


class Check(study.Check):
    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        heading = f"## spoofgauge check: {'passed' if self.passed else 'not passed'}"
        return "\n\n".join([heading, _bullets(list(self._outcomes())), *self._details()])

    _repr_markdown_ = __repr__

    def _outcomes(self) -> Iterator[str]:
        if total := len(self.requirements):
            met, broken = sum(r.is_met for r in self.requirements), sum(r.is_broken for r in self.requirements)
            undecided = f", {total - met - broken} undecided: the corpus is too small" * (met + broken < total)
            yield f"Requirements: {met} of {total} met{f', {broken} broken' * bool(broken)}{undecided}."
        if found := self.regressions:
            yield f"Regressions: {len(found.worse) or 'none'} in {found.comparisons} comparisons with the old run."
        yield from map(_text, self.matching.lost if self.matching else ())

    def _details(self) -> Iterator[str]:
        notes = too_few_to_set([each.row for each in self.requirements])
        if self.requirements:
            yield "### Requirements"
            yield "One is met when its whole 95% interval lies within the limit."
            failing_first = sorted(self.requirements, key=lambda each: (each.is_met, not each.is_broken))
            yield _table((*_SUBJECT, *_BOTH_ERRORS, "Required", "Outcome"), list(map(_requirement, failing_first)))
        if self.regressions and self.matching:
            yield from _regressions(self.regressions)
            notes += [*map(_move, self.regressions.moves), *_on_power(self.regressions), *self.matching.notes]
        if notes:
            yield "### Notes"
            yield _bullets(list(map(_text, notes)))


def _requirement(each: Requirement) -> list[str]:
    row, kind = each.row, CLASS_WORDS[each.error]
    if each.is_met or each.is_broken:
        outcome = "met" if each.is_met else "broken"
    elif needed := each.clips_to_decide:
        outcome = f"undecided: about {float(f'{needed:.2g}'):,.0f} {kind} would tell; there are {each.clips:,}"
    else:
        outcome = f"undecided on {each.clips:,} {kind}" + " and these few seeds" * each.has_seeds
    required = f"at most {100 * each.limit:g}% {ERROR_WORDS[each.error]}"
    required = "clearly better than guessing" if isinstance(each, BeatsGuessing) else required
    rates = percent(row.false_accept_rate), percent(row.miss_rate)
    return [row.corpus, row.detector, row.condition, *rates, required, outcome]


def _regressions(found: Regressions) -> Iterator[str]:
    for heading, meaning, changes in (
        (
            "Regressions",
            "These rose by more than chance on the same clips, allowing for their number. "
            "The rates are at each run's fixed threshold, as in metrics.csv.",
            found.worse,
        ),
        (
            "Traded by the threshold",
            "These rose only as the threshold moved, within its uncertainty; more validation clips would steady it. "
            "At equally strict thresholds, the new run is no worse here.",
            found.traded,
        ),
    ):
        if changes:
            yield from (f"### {heading}", meaning)
            yield _table((*_SUBJECT, *_BOTH_ERRORS, "Rose"), list(map(_change, changes)))


def _change(change: Change) -> list[str]:
    rates = (f"{change.old[e]:.1%} to {change.new[e]:.1%}" if e in change.new else "undefined" for e in ERRORS)
    return [change.side.corpus, change.side.detector, change.condition, *rates, ERROR_WORDS[change.error]]


def _move(move: Move) -> str:
    old, new = (on_scale(row.threshold_own_scale, row.own_scale) for row in (move.old, move.new))
    chance = ", which could be chance" if move.could_be_chance else ""
    return f"The threshold of {move.new.detector} on {move.new.corpus} moved from {old} to {new}{chance}."


def _on_power(found: Regressions) -> Iterator[str]:
    """A rise in every group has the chance of so many heads in a row."""
    if found.fewest_units < (needed := math.ceil(math.log2(found.comparisons / TAIL))):
        yield (
            f"One class has only {found.fewest_units} independent groups of clips. With fewer than {needed}, even "
            "a detector that now fails on all of them may not count as worse."
        )


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    shown = [headings, *([_text(cell) for cell in row] for row in rows[:MOST_ROWS])]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    shown.insert(1, ["-" * width for width in widths])
    table = "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in shown)
    return table + f"\n\nAnd {len(rows) - MOST_ROWS} more." * (len(rows) > MOST_ROWS)


def _text(text: str) -> str:
    """Users' names stay text: they end no cell, and start no tag, link or emphasis."""
    return re.sub(r"[\\|<*~`&]|(?<=\])\(|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
