"""Write every file of a results folder."""

import json
from pathlib import Path

import polars as pl

from spoofgauge.report import names, style
from spoofgauge.report.corpus_results import by_corpus
from spoofgauge.report.excerpts import choose_excerpts, clips_script
from spoofgauge.report.explorer import explorer_of
from spoofgauge.report.figures import all_figures
from spoofgauge.report.latex import latex_tables
from spoofgauge.report.page import render_page, run_mark
from spoofgauge.report.reading import CLIPS_FORMAT_KEY, FORMAT_VERSION
from spoofgauge.report.summary import NOTES, PAGE, SUMMARY
from spoofgauge.report.tables import notes_of, summary_of, write_csv
from spoofgauge.study.results import Results


def write_results(results: Results, folder: Path) -> None:
    """`folder` is empty, and ours alone."""

    def place(name: str) -> Path:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return folder / name

    corpora, record = by_corpus(results), results.record.model_dump(mode="json")
    for table, name in names.TABLES.items():
        write_csv(results.tables[table], place(name))
    with place(names.CLIPS).open("wb") as file:
        results.lazy_clips.sink_parquet(file, metadata={CLIPS_FORMAT_KEY: str(FORMAT_VERSION)})
    write_csv(results.lazy_misjudged, place(names.MISJUDGED))
    place(names.MISJUDGED_GITIGNORE).write_text("*\n")
    with place(names.CLIPS).open("rb") as saved:  # where one detector's scores can be read without the others'
        explorers = [explorer_of(corpus, pl.scan_parquet(saved)) for corpus in corpora]
    excerpts, figures = choose_excerpts(explorers), []
    if results.record.report.audio:
        place(names.AUDIO_GITIGNORE).write_text("*\n")
        place(names.CLIP_NAMES).write_text(clips_script(explorers, excerpts, run_mark(explorers, excerpts)))
    for excerpt in excerpts:
        place(excerpt.file).write_bytes(excerpt.flac)
    with style.styled():
        for name, figure in all_figures(corpora):
            style.save(figure, *map(place, names.figure_files(name)))
            figures.append(name)
    for name, text in {
        SUMMARY: json.dumps(summary_of(corpora), indent=2) + "\n",
        names.RECORD: json.dumps({"format_version": FORMAT_VERSION, **record}, indent=1) + "\n",
        NOTES: notes_of(corpora),
        names.LATEX: latex_tables(corpora),
        PAGE: render_page(explorers, excerpts, figures),
    }.items():
        place(name).write_text(text, encoding="utf-8")
