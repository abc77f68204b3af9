"""Set aside the clips that must not count: the unreadable, the silent, and copies."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from spoofgauge.corpora.inspection import SILENT, Inspection, stamp_of
from spoofgauge.corpora.labels import SPLITS
from spoofgauge.corpora.settings import ClipSettings, Corpus, CorpusSettings
from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.progress import say

UNREADABLE, DUPLICATE = "unreadable", "duplicate"  # in place of a split, for clips that are counted and not used
MOST_FAULTS_SHOWN = 20
_INSPECTED = {"digest": pl.String, "samples": pl.Int64, "fault": pl.String}


def screen(corpus: Corpus, inspections: Iterable[Inspection], settings: ClipSettings) -> Corpus:
    """Add `digest` and `samples`, from an inspection for each row, and mark the clips that are not to be used."""
    clips = corpus.clips.hstack(pl.DataFrame(list(map(tuple, inspections)), _INSPECTED, orient="row"))
    is_faulty = ~pl.col("fault").is_in(["", SILENT])
    if not settings.exclude_unreadable:
        _refuse_faults(clips.filter(is_faulty), len(clips), settings)
    is_used = pl.col("split").is_in(SPLITS)
    has_two_labels = pl.col("label").min().over("digest") != pl.col("label").max().over("digest")
    rank = pl.col("split").replace_strict(SPLITS, range(len(SPLITS)), default=None)
    notes = list(corpus.notes)
    for is_unfit, mark, reason in (
        (is_faulty, UNREADABLE, "cannot be read"),
        (pl.col("fault") == SILENT, UNREADABLE, "are digital silence"),
        (has_two_labels, DUPLICATE, "are the same audio under both labels"),
        (rank < rank.max().over("digest"), DUPLICATE, "have a copy in a later split"),
    ):
        if unfit := clips.filter(is_used & is_unfit)["id"].to_list():
            notes.append(f"Clips that {reason} are left out: {len(unfit):,} of {len(clips):,}.")
            clips = clips.with_columns(split=pl.when(is_used & is_unfit).then(pl.lit(mark)).otherwise("split"))
            if lost := sorted(set(clips["label"]) - set(clips.filter(is_used)["label"])):
                raise SpoofgaugeError(f"no {lost[0]} clip is left, as these {reason}: {some(unfit)}. Replace them.")
            say(f"These clips {reason}, and are left out: {some(unfit)}.")
    return replace(corpus, clips=clips.drop("fault"), notes=notes)


def _refuse_faults(faulty: pl.DataFrame, total: int, settings: ClipSettings) -> None:
    if faulty.is_empty():
        return
    shown = faulty.head(MOST_FAULTS_SHOWN)
    lines = [f"{len(faulty):,} of {total:,} clips cannot be used:", *(f"  {fault}" for fault in shown["fault"])]
    if len(faulty) > len(shown):
        lines.append(f"  and {len(faulty) - len(shown):,} more")
    if isinstance(settings, CorpusSettings) and not all(map(stamp_of, shown["path"])):
        lines.append(settings.expected_layout)
    lines.append("Repair them, or leave them out with `exclude_unreadable: true` on this corpus.")
    raise SpoofgaugeError("\n".join(lines))
