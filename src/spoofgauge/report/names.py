"""The names of the files in a results folder, relative to it."""

from collections.abc import Iterable

from spoofgauge.report.summary import NOTES, PAGE, SUMMARY
from spoofgauge.storage.files import safe_name
from spoofgauge.study import rows
from spoofgauge.study.conditions import conditions_of
from spoofgauge.study.settings import StudySettings

RECORD, CLIPS, LATEX, AUDIO_GITIGNORE = "record.json", "clips.parquet", "tables/robustness.tex", "audio/.gitignore"
TABLES = {table: f"tables/{table}.csv" for table in rows.TABLES} | {"metrics": "metrics.csv"}
HEAT_MAPS = ("heat_map_eer", "heat_map_fixed_error")


def figure(corpus: str, subject: str) -> str:
    """Without its suffix. The subject is a corruption or a heat map."""
    return f"{safe_name(corpus)}/{safe_name(subject)}"


def paper_figure(kind: str) -> str:
    return f"study_{kind}"


def figure_files(figure: str) -> tuple[str, str]:
    return f"figures/{figure}.png", f"figures/{figure}.pdf"


def example(corpus: str, condition: str) -> str:
    return f"audio/{safe_name(corpus)}/{condition}.flac"


def planned_files(settings: StudySettings, corpora: Iterable[str]) -> list[str]:
    """All that `write_results` writes. A corpus that takes only some corruptions, or has no examples, gets fewer."""
    files = [PAGE, SUMMARY, NOTES, RECORD, CLIPS, LATEX, *TABLES.values()]
    figures = [paper_figure(kind) for kind in settings.studies.chosen()]
    for corpus in corpora:
        figures += [figure(corpus, subject) for subject in (*HEAT_MAPS, *settings.recipes) if settings.recipes]
        if settings.report.audio:
            files += [AUDIO_GITIGNORE, *(example(corpus, c.name) for c in conditions_of(settings.recipes.values()))]
    return sorted({*files, *(file for name in figures for file in figure_files(name))})
