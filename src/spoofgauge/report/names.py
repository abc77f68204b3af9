"""The names of the files in a results folder, relative to it."""

from collections.abc import Iterable

from spoofgauge.report.summary import NOTES, PAGE, SUMMARY
from spoofgauge.storage.files import safe_name
from spoofgauge.study import rows
from spoofgauge.study.settings import StudySettings

RECORD, CLIPS, LATEX = "record.json", "clips.parquet", "tables/robustness.tex"
AUDIO_GITIGNORE, CLIP_NAMES = "audio/.gitignore", "audio/clips.js"
MISJUDGED, MISJUDGED_GITIGNORE = "mistakes/misjudged.csv", "mistakes/.gitignore"
CURVES_FOLDER = "training"
MOST_EXCERPTS = 400
TABLES = {"metrics": "metrics.csv"} | {table: f"tables/{table}.csv" for table in rows.TABLES if table != "metrics"}
DET_CURVES, SEARCH = "det_curves", "search_curves"
HEAT_MAPS = ("heat_map_eer", "heat_map_fixed_error")


def figure(corpus: str, subject: str) -> str:
    """Without its suffix. The subject is a corruption or a heat map."""
    return f"{safe_name(corpus)}/{safe_name(subject)}"


def paper_figure(kind: str) -> str:
    return f"study_{kind}"


def figure_files(figure: str) -> tuple[str, str]:
    return f"figures/{figure}.png", f"figures/{figure}.pdf"


def excerpt(number: int) -> str:
    """Which clips are played is known only at the end, but their files' names must be known before any work."""
    return f"audio/excerpt_{number:03}.flac"


def data_files() -> list[str]:
    return [*TABLES.values(), LATEX, CLIPS, MISJUDGED, SUMMARY, RECORD, NOTES]


def planned_files(settings: StudySettings, corpora: Iterable[str]) -> list[str]:
    """All that `write_results` could write. Most runs have fewer excerpts, and a corpus may take fewer corruptions."""
    files = [PAGE, MISJUDGED_GITIGNORE, *data_files()]
    if settings.report.audio:
        files += [AUDIO_GITIGNORE, CLIP_NAMES, *map(excerpt, range(MOST_EXCERPTS))]
    figures = [paper_figure(kind) for kind in settings.studies.chosen()]
    for corpus in corpora:
        figures += [figure(corpus, DET_CURVES), *[figure(corpus, SEARCH)] * bool(settings.search)]
        figures += [figure(corpus, subject) for subject in (*HEAT_MAPS, *settings.recipes) if settings.recipes]
    return sorted({*files, *(file for name in figures for file in figure_files(name))})
