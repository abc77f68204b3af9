"""The tables as files: CSV, JSON and LaTeX. Users' names stay text in all of them."""

import json
import re
from pathlib import Path

import polars as pl

from spoofgauge.corruptions.catalogue import FAMILIES
from spoofgauge.report.run import CorpusResults, Row, Run

SUMMARY_FIGURES = ("clean_eer", "clean_accuracy", "mean_eer", "mean_accuracy", "mean_fixed_error", "evasion_rate")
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


def write_tables(run: Run, folder: Path) -> None:
    (folder / "tables").mkdir()
    for name, table in run.tables.items():
        write_csv(table, folder / ("" if name == "metrics" else "tables") / f"{name}.csv")
    summary = {
        corpus.name: {row["detector"]: _summary(corpus, row) for row in corpus.ranked()} for corpus in run.corpora
    }
    (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")
    (folder / "tables" / "robustness.tex").write_text("\n".join(map(latex_table, run.corpora)), encoding="utf-8")


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """A spreadsheet would run text that starts like a formula, so that gets a leading apostrophe."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(r"^[=+\-@\t\r]") & ~text.str.contains(r"^-[\d.]+(e[+-]?\d+)?$")
    defused = pl.when(is_formula).then("'" + text).otherwise(text).name.keep()
    table.with_columns(defused, pl.col(pl.Float64).round_sig_figs(10)).write_csv(path)


def _summary(corpus: CorpusResults, row: Row) -> Row:
    figures = {name: row[name] for name in SUMMARY_FIGURES}
    for family in corpus.rows("families", detector=row["detector"]):
        figures |= {f"{family['family']}_{name}": family[f"mean_{name}"] for name in ("eer", "accuracy")}
    return {name: round(value, 6) for name, value in figures.items() if value is not None}


def latex_text(text: str) -> str:
    return re.sub(".", lambda match: _LATEX.get(match.group(), match.group()), text, flags=re.DOTALL)


def latex_table(corpus: CorpusResults) -> str:
    cells = {(row["detector"], row["family"]): row for row in corpus.rows("families")}
    families = [family for family in FAMILIES if any(present == family for _, present in cells)]
    lines = [
        [latex_text(row["detector"]), _latex_figure(row, "clean_eer")]
        + [_latex_figure(cells[row["detector"], family], "mean_eer") for family in families]
        + [_latex_figure(row, "evasion_rate")]
        for row in corpus.ranked()
    ]
    heading = ["Detector", "Clean", *(family.capitalize() for family in families), "Evasion rate"]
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


def _latex_figure(row: Row, name: str) -> str:
    value, low, high = (row[f"{name}{end}"] for end in ("", "_low", "_high"))
    if value is None:
        return "--"
    return f"{100 * value:.1f}" + ("" if low is None else rf" {{\scriptsize[{100 * low:.1f}, {100 * high:.1f}]}}")
