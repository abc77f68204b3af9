"""The main tables as LaTeX. Users' names stay text in them."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from spoofgauge.metrics.intervals import Estimate
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.study.rows import MetricRow, Rates

Item = TypeVar("Item")

PREAMBLE = "% Needs \\usepackage{booktabs}\n"
DETECTORS_PER_TABLE, ROWS_PER_TABLE = 2, 45  # what fits a page, with intervals
MOST_WAITING_TABLES = 16  # LaTeX fails when too many wait for a place

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, these two would be read as its options
    "*": "{*}",
    "\n": " ",
}
_BOTH_ERRORS = r"EER, and fakes accepted (FA) and genuine clips rejected (GR) at the fixed threshold, in \%"


def latex_text(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def latex_tables(corpora: Sequence[CorpusResults]) -> str:
    """For each corpus: by family, by corruption and by condition."""
    tables = []
    for corpus in corpora:
        tables.append(_by_family(corpus))
        if corpus.levels:
            tables += [*_by_corruption(corpus), *_by_condition(corpus)]
    return PREAMBLE + "\\clearpage\n".join(map("\n".join, _in_parts(tables, MOST_WAITING_TABLES)))


def _by_family(corpus: CorpusResults) -> str:
    lines = []
    for row in corpus.ranked:
        means = [corpus.families.get((row.detector, family)) for family in corpus.family_names]
        eers = [row.clean.eer, *(mean.eer if mean else Estimate() for mean in means)]
        lines.append([latex_text(row.detector), *map(_cell, [*eers, row.evasion_rate, row.accusation_rate])])
    heading = ["Detector", "Clean", *map(str.capitalize, corpus.family_names), "Evasion", "Accusation"]
    caption = (
        rf"EER (\%) on {latex_text(corpus.name)}: clean, and each family's mean over {_averaged(corpus)}. "
        "Each corruption weighs the same."
    )
    return _table(caption, [heading], lines)


def _by_corruption(corpus: CorpusResults) -> Iterator[str]:
    caption = (
        f"{_BOTH_ERRORS}, on {latex_text(corpus.name)}. Each row is the mean over a corruption's levels among "
        f"{_averaged(corpus)}; a dash stands where it has none."
    )
    for some in _in_parts(corpus.ranked, DETECTORS_PER_TABLE):
        lines = [["clean", *_errors([row.clean for row in some])]]
        for name in corpus.levels:
            lines.append([latex_text(name), *_errors([corpus.corruptions[row.detector, name].mean for row in some])])
        lines.append(["Mean of the corruptions", *_errors([row.mean for row in some])])
        headings = _headings("Corruption", [row.detector for row in some], ["EER", "FA", "GR"])
        yield from (_table(caption, headings, part) for part in _in_parts(lines, ROWS_PER_TABLE))


def _by_condition(corpus: CorpusResults) -> Iterator[str]:
    caption = (
        f"{_BOTH_ERRORS}, on {latex_text(corpus.name)} under each condition, with its mean ViSQOL (Q). "
        rf"The means cover {_averaged(corpus)}; $\dagger$ marks those left out."
    )
    for some in _in_parts([row.detector for row in corpus.ranked], DETECTORS_PER_TABLE):
        lines = []
        for name, condition in corpus.conditions.items():
            cells = [latex_text(name)]
            for row in (corpus.metrics[detector][name] for detector in some):
                is_left_out = condition is not corpus.record.conditions[0] and not condition.counts(row.acceptable)
                quality = f"{row.visqol:.2f}" if row.visqol >= 0 else "--"
                cells += [quality + r"$^\dagger$" * is_left_out, *_errors([row])]
            lines.append(cells)
        headings = _headings("Condition", some, ["Q", "EER", "FA", "GR"])
        yield from (_table(caption, headings, part) for part in _in_parts(lines, ROWS_PER_TABLE))


def _averaged(corpus: CorpusResults) -> str:
    if suite := corpus.record.suite:
        fingerprints = f"fingerprint {suite.fingerprint}, clips {suite.clips_fingerprint}"
        return f"the whole suite {latex_text(suite.name)} ({fingerprints})"
    deployed = " and the deployment's" * any(each.always_counts for each in corpus.record.conditions)
    return rf"the conditions with a mean ViSQOL $\geq {corpus.results.record.acceptable_visqol:g}${deployed}"


def _headings(corner: str, detectors: Sequence[str], columns: list[str]) -> list[list[str]]:
    names = [rf"\multicolumn{{{len(columns)}}}{{c}}{{{latex_text(name)}}}" for name in detectors]
    return [["", *names], [corner, *columns * len(detectors)]]


def _errors(rows: Sequence[Rates | MetricRow]) -> list[str]:
    return [_cell(figure) for row in rows for figure in (row.eer, row.false_accept_rate, row.miss_rate)]


def _in_parts(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _table(caption: str, headings: Sequence[Sequence[str]], lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(
        [
            r"\begin{table*}\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{caption} Brackets give 95\,\% intervals.}}",
            rf"\begin{{tabular}}{{l{'r' * (len(headings[-1]) - 1)}}}\toprule",
            *(" & ".join(line) + r" \\" for line in headings),
            r"\midrule",
            *(" & ".join(line) + r" \\" for line in lines),
            "\\bottomrule\\end{tabular}\\end{table*}\n",
        ]
    )


def _cell(figure: Estimate) -> str:
    if not figure.is_defined:
        return "--"
    interval = rf" {{\tiny[{100 * figure.low:.1f}, {100 * figure.high:.1f}]}}" if figure.has_interval else ""
    return f"{100 * figure.value:.1f}{interval}"
