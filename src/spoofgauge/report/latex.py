"""The main table as LaTeX. Users' names stay text in it."""

from spoofgauge.metrics.intervals import Estimate
from spoofgauge.report.corpus_results import CorpusResults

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


def latex_text(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def latex_table(corpus: CorpusResults) -> str:
    lines = []
    for row in corpus.ranked:
        means = [corpus.families.get((row.detector, family)) for family in corpus.family_names]
        eers = [row.clean.eer, *(mean.eer if mean else Estimate() for mean in means)]
        lines.append([latex_text(row.detector), *map(_cell, [*eers, row.evasion_rate, row.accusation_rate])])
    heading = ["Detector", "Clean", *map(str.capitalize, corpus.family_names), "Evasion", "Accusation"]
    caption = (
        rf"EER (\%) on {latex_text(corpus.name)}: clean, and each family's mean over conditions with ViSQOL $\geq 3$. "
        r"Brackets give 95\,\% intervals."
    )
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            rf"\begin{{table*}}\centering\small\caption{{{caption}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(heading) - 1)}}}\toprule",
            " & ".join(heading) + r" \\ \midrule",
            *(" & ".join(line) + r" \\" for line in lines),
            "\\bottomrule\\end{tabular}\\end{table*}\n",
        ]
    )


def _cell(figure: Estimate) -> str:
    if not figure.is_defined:
        return "--"
    interval = rf" {{\scriptsize[{100 * figure.low:.1f}, {100 * figure.high:.1f}]}}" if figure.has_interval else ""
    return f"{100 * figure.value:.1f}{interval}"
