"""The tables as CSV, and the summary of them."""

import io
from operator import attrgetter
from pathlib import Path

import polars as pl

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.metrics.operating import ERRORS
from spoofgauge.report import decisions, findings
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.report.search import Found
from spoofgauge.report.summary import Summary
from spoofgauge.storage.files import read_text
from spoofgauge.study.rows import DetectorRow

_TEXT = pl.col(pl.String)
_FORMULA = r"'*[=+\-@\t\r]"  # with the apostrophes, so that reading can undo what writing does


def write_csv(table: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    """A spreadsheet would run text that starts like a formula, so that gets a leading apostrophe."""
    is_formula = _TEXT.str.contains(f"^{_FORMULA}") & ~_TEXT.str.contains(r"^-[\d.]+(e[+-]?\d+)?$")
    with path.open("wb") as file:
        table.lazy().with_columns(pl.when(is_formula).then("'" + _TEXT).otherwise(_TEXT).name.keep()).sink_csv(file)


def read_csv(path: Path, schema: pl.Schema) -> pl.DataFrame:
    """A column that the file lacks is undefined."""
    try:
        table = pl.read_csv(io.StringIO(read_text(path)), schema_overrides=dict(schema))
    except pl.exceptions.PolarsError:
        raise SpoofgaugeError(f"{path} is damaged. Restore it, or run the study again.") from None
    table = pl.concat([pl.DataFrame(schema=schema), table], how="diagonal").select(schema.names())
    return table.with_columns(_TEXT.str.replace(f"^'({_FORMULA})", "$1"))


def summary_of(corpora: list[CorpusResults]) -> Summary:
    return {corpus.name: {row.detector: _main_figures(corpus, row) for row in corpus.ranked} for corpus in corpora}


def notes_of(corpora: list[CorpusResults]) -> str:
    lines = [line for corpus in corpora for line in decisions.beside_the_table(corpus)]
    lines += [line for corpus in corpora for line in Found(corpus).beside_the_table()]
    lines += [f"Note on {corpus.name}: {note}" for corpus in corpora for note in findings.cautions(corpus)]
    return "".join(f"{line}\n" for line in lines)


def _main_figures(corpus: CorpusResults, row: DetectorRow) -> dict[str, float]:
    figures = {f"{kind}_{name}": rate for kind in ("clean", "mean") for name, rate in vars(getattr(row, kind)).items()}
    figures |= {"evasion_rate": row.evasion_rate, "accusation_rate": row.accusation_rate}
    figures |= {"search_evasion_rate": row.search_evasion_rate, "search_accusation_rate": row.search_accusation_rate}
    for (detector, family), mean in corpus.families.items():
        if detector == row.detector:
            figures |= {f"{family}_eer": mean.eer, f"{family}_accuracy": mean.accuracy}
    if deployed := [each for each in corpus.deployment if each.detector == row.detector]:
        for error in ERRORS:  # in the worst of its conditions
            figures[f"deployment_{error}"] = max(map(attrgetter(error), deployed), key=attrgetter("value"))
    rank = {"rank": row.rank} if row.rank else {}
    return rank | {name: round(figure.value, 6) for name, figure in figures.items() if figure.is_defined}
