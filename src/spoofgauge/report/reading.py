"""Read a results folder back."""

from functools import partial
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.report import names
from spoofgauge.report.excerpts import read_excerpts
from spoofgauge.report.summary import NOTES
from spoofgauge.report.tables import read_csv
from spoofgauge.storage.files import check_format, read_json, read_text
from spoofgauge.storage.ownership import SharedFolder
from spoofgauge.study import clips, rows
from spoofgauge.study.columns import schema_of
from spoofgauge.study.conditions import Condition
from spoofgauge.study.results import CorpusRecord, Record, Results

FORMAT_VERSION = 1
CLIPS_FORMAT_KEY = "spoofgauge.clips"
_FROM_FIRST_RELEASE = (
    "These results are from spoofgauge 0.1, whose intervals near 0 errors were too narrow. It stored no scores here, "
    "and no mean of either error. Run the study again for those."
)
_TABLES_OF_FIRST_RELEASE = ("metrics", "detectors", "families", "corruptions", "comparisons", "breakdowns", "shortcuts")
# The cautions of release 0.1 that its tables cannot give again.
_ONLY_IN_NOTES = ("were excluded", "The intervals rest on", "lie between 0 and 1")


def read_results(folder: Path) -> Results:
    if not (folder / names.TABLES["metrics"]).is_file():
        raise SpoofgaugeError(f"{folder} holds no results: it has no metrics.csv. Name the folder that a run wrote.")
    record = _read_record(folder / names.RECORD) if (folder / names.RECORD).exists() else None
    tables = {name: pl.DataFrame(schema=schema_of(kind)) for name, kind in rows.TABLES.items()}
    for name in tables if record else _TABLES_OF_FIRST_RELEASE:
        tables[name] = read_csv(folder / names.TABLES[name], tables[name].schema)
    if record is None:  # release 0.1, which knew one sample rate
        at_one_rate = pl.selectors.by_name("sample_rate", require_all=False).fill_null(SAMPLE_RATE)
        tables = {name: table.with_columns(at_one_rate) for name, table in tables.items()}
        record = _record_from_tables(tables["metrics"], read_text(folder / NOTES) if (folder / NOTES).exists() else "")
    per_clip, misjudged = _scan_clips(folder / names.CLIPS), _scan_misjudged(folder.absolute() / names.MISJUDGED)
    return Results(**tables, lazy_clips=per_clip, lazy_misjudged=misjudged, record=record, audio=read_excerpts(folder))


def _read_record(path: Path) -> Record:
    try:
        return Record.model_validate(read_json(path, FORMAT_VERSION))
    except ValidationError:
        raise SpoofgaugeError(f"{path} is damaged. Restore it, or run the study again.") from None


def _record_from_tables(metrics: pl.DataFrame, notes: str) -> Record:
    corpora = []
    for name in metrics["corpus"].unique(maintain_order=True):
        described = metrics.filter(corpus=name).select("condition", "corruption", "level", "family")
        prefix = f"Note on {name}: "
        own = [line.removeprefix(prefix) for line in notes.splitlines() if line.startswith(prefix)]
        kept = [note for note in own if any(words in note for words in _ONLY_IN_NOTES)]
        conditions = [Condition(*cells) for cells in described.unique(maintain_order=True).iter_rows()]
        corpora.append(CorpusRecord(name=name, conditions=conditions, notes=[_FROM_FIRST_RELEASE, *kept]))
    return Record(corpora=corpora)


def _scan_clips(path: Path) -> pl.LazyFrame:
    """The scan keeps the file open, so a later run into the same folder does not change what it reads."""
    if not path.exists():  # release 0.1 wrote none, and people leave it out of what they send on
        return pl.LazyFrame(schema=clips.SCHEMA)
    damaged = SpoofgaugeError(f"{path} is damaged. Restore it, or run the study again.")
    try:
        with path.open("rb") as file:
            check_format(path, int(pl.read_parquet_metadata(file)[CLIPS_FORMAT_KEY]), FORMAT_VERSION)
            if SharedFolder(path.parent).was_changed(path.name):
                raise damaged
            file.seek(0)
            return pl.scan_parquet(file)
    except (OSError, KeyError, pl.exceptions.PolarsError):
        raise damaged from None


def _scan_misjudged(path: Path) -> pl.LazyFrame:
    """It stays out of git, so a clone has none."""
    schema = clips.MISJUDGED_SCHEMA
    return pl.defer(partial(read_csv, path, schema), schema=schema) if path.exists() else pl.LazyFrame(schema=schema)
