"""Write every file of a results folder."""

import json
from pathlib import Path

from spoofgauge.audio.pcm import encode_pcm16, to_pcm16
from spoofgauge.report import names, style
from spoofgauge.report.corpus_results import by_corpus
from spoofgauge.report.figures import all_figures
from spoofgauge.report.latex import latex_table
from spoofgauge.report.page import render_page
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
    for corpus, examples in results.examples.items():
        place(names.AUDIO_GITIGNORE).write_text("*\n")
        for condition, audio in examples.audio.items():
            flac = encode_pcm16(to_pcm16(audio)[0], rate=examples.sample_rate)
            place(names.example(corpus, condition)).write_bytes(flac)
    with style.styled():
        for name, figure in all_figures(corpora):
            style.save(figure, *map(place, names.figure_files(name)))
    for name, text in {
        SUMMARY: json.dumps(summary_of(corpora), indent=2) + "\n",
        names.RECORD: json.dumps({"format_version": FORMAT_VERSION, **record}, indent=1) + "\n",
        NOTES: notes_of(corpora),
        names.LATEX: "\n".join(map(latex_table, corpora)),
        PAGE: render_page(corpora, folder),
    }.items():
        place(name).write_text(text, encoding="utf-8")
