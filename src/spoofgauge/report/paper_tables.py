"""The numbers behind the paper's three special figures."""

from dataclasses import dataclass

import polars as pl

from spoofgauge.corruptions.catalogue import PAPER_FAMILIES
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.metrics.intervals import Estimate
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.study.columns import from_table
from spoofgauge.study.rows import BreakdownRow, ComparisonRow
from spoofgauge.study.settings import PaperFigure

TITLES = {"model_size": "Model size", "augmentation": "Training with augmentation", "speakers": "Accuracy by speaker"}
SPEAKERS_SHOWN = 30  # those with the most clips, unless the user names them


@dataclass(frozen=True)
class PaperTable:
    kind: str
    title: str
    corpus: CorpusResults
    categories: list[str]  # families, or speakers
    accuracy: dict[str, list[Estimate]]  # by detector, for each category
    comparisons: list[ComparisonRow]
    left_out: int  # speakers


def paper_tables(corpus: CorpusResults) -> list[PaperTable]:
    record = corpus.results.record
    chosen, first = record.paper_figures.items(), record.corpora[0].name
    return [_table(kind, figure, corpus) for kind, figure in chosen if (figure.corpus or first) == corpus.name]


def _table(kind: str, figure: PaperFigure, corpus: CorpusResults) -> PaperTable:
    detectors, comparisons, left_out = figure.detectors or list(corpus.metrics), [], 0
    if kind == "speakers":
        clean = corpus.breakdowns.filter(by="speaker", condition=CLEAN)
        by_size = clean.sort(pl.col("n_genuine") + pl.col("n_fake"), descending=True, maintain_order=True)
        categories = figure.speakers or sorted(by_size["name"].unique(maintain_order=True).head(SPEAKERS_SHOWN))
        shown = from_table(BreakdownRow, clean.filter(pl.col("name").is_in(categories)))
        left_out = clean["name"].n_unique() - len({row.name for row in shown})
        cells = {(row.detector, row.name): row.accuracy for row in shown}
    else:
        categories = list(PAPER_FAMILIES) if kind == "model_size" else corpus.family_names
        cells = {place: mean.accuracy for place, mean in corpus.families.items()}
        comparisons = [row for row in corpus.comparisons if row.detector in detectors and row.other in detectors]
    accuracy = {name: [cells.get((name, category), Estimate()) for category in categories] for name in detectors}
    return PaperTable(kind, TITLES[kind], corpus, categories, accuracy, comparisons, left_out)
