"""The field's score files and key files."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.audio.finding import AUDIO_EXTENSIONS
from spoofgauge.corpora.asvspoof import read_protocol
from spoofgauge.corpora.labels import with_classes
from spoofgauge.corpora.layout import group_by_name
from spoofgauge.corpora.manifest import HEADINGS, or_else
from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.progress import say
from spoofgauge.storage.files import read_text, safe_name
from spoofgauge.storage.tables import find_table, refuse, rows

_NAMES = (*HEADINGS["id"], *HEADINGS["path"], "trial", "utterance")
_SCORE_HEADINGS = {"id": _NAMES, "score": ("cm_score", "score", "scores", "llr", "logit")}
_SUFFIX = rf"(?i)\.({AUDIO_EXTENSIONS})$"


def read_keys(path: Path, genuine_label: str | None = None) -> pl.DataFrame:
    """Each trial's id, label, group, speaker and generator, from a protocol, a key file or a manifest."""
    table = find_table(path, {**HEADINGS, "id": _NAMES}, ["id", "label"])
    if table is None:
        table = read_protocol(path, genuine_label)
    else:
        refuse(path, table.filter(~pl.col("id").is_first_distinct()), "'{id}' is on an earlier line too. Keep one.")
        table = with_classes(path, table, genuine_label)
        # As in a corpus's manifest, so that both give the same intervals.
        table = table.with_columns(group=or_else("group", group_by_name(pl.col("path")))).with_columns(
            group=or_else("group", "id")
        )
    if table.is_empty():
        raise SpoofgaugeError(f"{path} lists no trials. Give the key file of these scores.")
    return table.select("id", "label", "group", "speaker", "generator")


def read_scores(path: Path, ids: Sequence[str]) -> NDArray[np.float64]:
    """The score of each of `ids`. The file may name them by path, with or without the extension."""
    table = find_table(path, _SCORE_HEADINGS, ["id", "score"])
    table = _without_header(path) if table is None else table
    if table.is_empty():
        raise SpoofgaugeError(f"{path} has no scores in it. Write a line of `id score` for each trial.")
    number = pl.col("score").str.replace(",", ".", literal=True).str.replace("\N{MINUS SIGN}", "-", literal=True)
    table = table.with_columns(value=number.cast(pl.Float64, strict=False))
    faulty = table.filter(~pl.col("value").is_finite().fill_null(False))
    refuse(path, faulty, "the score of {id} is '{score}', which is not a finite number. Correct it.")
    refuse(path, table.filter(~pl.col("id").is_first_distinct()), "{id} is scored on an earlier line too. Keep one.")
    matched = _match(pl.DataFrame({"id": ids}, schema={"id": pl.String}), table)
    if missing := matched.filter(pl.col("value").is_null())["id"].to_list():
        raise SpoofgaugeError(f"{path} has no score for {some(missing)}. Every trial needs one.")
    if len(table) > len(ids):
        say(f"{path}: {len(table) - len(ids):,} scores are of no trial that counts, and are left out.")
    return matched["value"].to_numpy()


def _match(wanted: pl.DataFrame, scored: pl.DataFrame) -> pl.DataFrame:
    """Pair names that are equal, or where one path is the end of the other, or as an export names its files."""
    name = pl.col("id")
    path = "/" + name.str.replace_all("\\", "/", literal=True).str.replace(_SUFFIX, "").str.strip_prefix(
        "./"
    ).str.strip_chars_start("/")
    wanted, scored = wanted.with_columns(path=path), scored.select("id", "value", path=path)
    depth = min(side.select(pl.col("path").str.count_matches("/").min()).item() for side in (wanted, scored))
    tail, file = (pl.col("path").str.split("/").list.tail(parts).list.join("/") for parts in (depth, 1))
    same_end = pl.col("path").str.ends_with(pl.col("path_right")) | pl.col("path_right").str.ends_with(pl.col("path"))
    exported, always = name.map_elements(safe_name, pl.String), pl.lit(True)
    best = wanted.with_columns(value=pl.lit(None, pl.Float64))
    ways = [
        (name, name, always),
        (pl.col("path"), pl.col("path"), always),
        (tail, tail, same_end),
        (exported, file, always),
        (name, exported, always),
    ]
    for ours, theirs, agree in ways:
        left, right = wanted.with_columns(name=ours), scored.with_columns(name=theirs)
        joined = left.filter(pl.col("name").is_unique()).join(right.filter(pl.col("name").is_unique()), on="name")
        paired = joined.filter(agree).select("id", "value")
        best = min(
            best, wanted.join(paired, on="id", how="left", maintain_order="left"), key=lambda t: t["value"].null_count()
        )
        if not best["value"].null_count():
            break
    return best


def _without_header(path: Path) -> pl.DataFrame:
    """Lines of `id score` or `id attack label score`."""
    text = read_text(path)

    def scored_lines(separator: str) -> int:
        sample = islice(rows(path, text, separator), 100)
        return sum(len(cells) > 1 and _is_number(cells[-1]) and not cells[0].endswith(",") for _, cells in sample)

    # The comma comes last, since it may also be the decimal mark.
    records: list[tuple[int, str, str]] = []
    for line, cells in rows(path, text, separator := max("\t;| ,", key=scored_lines)):
        if not records and not (len(cells) > 1 and _is_number(cells[-1])):
            continue  # a title, or headings of the user's own
        if len(cells) > 2 and _is_number(cells[-2]) and records:
            raise SpoofgaugeError(
                f"{path}, line {line}: more than one column could be the score. "
                "Add a header row that names the columns `id` and `score`."
            )
        has_spaces = separator == " " and len(cells) > 2 and Path(cells[-2]).suffix.lower()[1:] in AUDIO_EXTENSIONS.split("|")
        records.append((line, " ".join(cells[:-1]) if has_spaces else cells[0], cells[-1] if len(cells) > 1 else ""))
    return pl.DataFrame(records, schema={"line": pl.Int64, "id": pl.String, "score": pl.String}, orient="row")


def _is_number(text: str) -> bool:
    try:
        float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return False
    return True
