"""The truth about each trial: an ASVspoof protocol, a key file or a manifest."""

from pathlib import Path

import polars as pl

from spoofgauge.corpora.asvspoof import is_protocol, trials_of
from spoofgauge.corpora.columns import (
    FILE,
    TRIAL_HEADINGS,
    find_columns,
    holding,
    kind_of,
    open_table,
    share_of,
    take_columns,
    with_useful_breakdowns,
)
from spoofgauge.corpora.grouping import groups_by_name
from spoofgauge.corpora.labels import split_of, with_classes, with_splits
from spoofgauge.corpora.layout import completed, in_order, or_else
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.tables import Table, refuse


def read_keys(path: Path, genuine_label: str | None = None, label_column: str | None = None) -> pl.DataFrame:
    """A row for each trial, with the columns of a corpus."""
    table = open_table(path, [label_column])
    if not table.cells.is_empty():
        is_published = is_protocol(table) and label_column is None
        trials = trials_of(table) if is_published else _listed(table, genuine_label, label_column)
        if not trials.is_empty():
            return with_useful_breakdowns(in_order(completed(trials)))
    raise SpoofgaugeError(f"{path} lists no trials. Give the key file of these scores.")


def name_column(table: Table) -> int:
    """The column that names the trials, in a key file or a score file."""
    if (place := table.headed(TRIAL_HEADINGS)) is not None:
        return place
    if files := holding(table, FILE, table.places):
        return files[0]
    # pandas writes its row numbers first, under no heading.
    places = [place for place in table.places if table.heading(place) or not table.header]
    return next((place for place in places if _may_be_names(table, place)), 0)


def _may_be_names(table: Table, place: int) -> bool:
    column = table.column(place)
    values = share_of(table, place, lambda cell: kind_of(cell) and not cell.isdecimal())
    return 2 * column.n_unique() > len(column) and values < 0.5


def _listed(table: Table, genuine_label: str | None, label_column: str | None) -> pl.DataFrame:
    chosen: dict[str, int | str] = {"id": name_column(table)} | ({"label": label_column} if label_column else {})
    places = find_columns(table, chosen)
    if "label" not in places:
        raise table.unclear("has no column of labels", "Name it with --label-column")
    trials = take_columns(table, places, chosen)
    refuse(table.path, trials.filter(id=""), "the trial has no name. Fill it in, or remove the line.")
    refuse(table.path, trials.filter(~pl.col("id").is_first_distinct()), "'{id}' is on an earlier line too. Keep one.")
    trials = with_classes(table.path, trials, genuine_label, all_others_fake=bool(label_column))
    # Keys may have a column `partition` that means something else, and no setting says so.
    marks_a_split = any(map(split_of, trials["split"].unique()))
    trials = with_splits(table.path, trials) if marks_a_split else trials.with_columns(split=pl.lit(""))
    # As in a corpus's manifest, so that both give the same intervals.
    return trials.with_columns(group=or_else("group", groups_by_name(trials, "path"))) if "path" in places else trials
