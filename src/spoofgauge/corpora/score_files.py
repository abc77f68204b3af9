"""The field's score files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.corpora.columns import AUDIO_SUFFIX, CLASS, SCORE_HEADINGS, holding, kind_of, open_table, share_of
from spoofgauge.corpora.key_files import name_column
from spoofgauge.corpora.labels import FAKE, GENUINE, class_of, with_classes
from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.progress import say
from spoofgauge.storage.cells import NUMBER
from spoofgauge.storage.files import safe_name
from spoofgauge.storage.tables import Table, refuse

_SPACED_NAME = rf".*?{AUDIO_SUFFIX}(?=\s)"
_LIKE_A_SCORE = r"(?i)score|prob|logit|llr|^p(\b|_)"
_NO_SCORE = r"(?i)second|duration|time|latency|length|_m?s$|rate|size|index|label"
_NAME_IT = (
    "Head the score's column `score`, or name it with --score-column. "
    "With a score for each class, give --genuine-column 0 if the first of the two is genuine, and 1 if the second is. "
    "In params.yaml these are score_column and genuine_column"
)


@dataclass(frozen=True)
class Scores:
    """What a file says of each trial asked for."""

    values: NDArray[np.float64]  # (trials,); or (trials, 2), with one for each class
    genuine_column: int | None = None  # of those two
    are_verdicts: bool = False  # then 1 stands for genuine, and -1 for fake


def read_scores(
    path: Path, ids: Sequence[str], score_column: str | int | None = None, genuine_column: int | None = None
) -> NDArray[np.float64]:
    """The score of each of `ids` or, with `genuine_column`, its two."""
    scores = read_score_file(path, ids, score_column, genuine_column)
    if scores.are_verdicts:
        raise SpoofgaugeError(f"{path} holds verdicts, and a study needs scores. Write a number for each trial.")
    return scores.values


def read_score_file(
    path: Path, ids: Sequence[str], score_column: str | int | None = None, genuine_column: str | int | None = None
) -> Scores:
    """The file may name the trials by path, with or without the extension."""
    table = open_table(path, [score_column, genuine_column], _SPACED_NAME)
    if table.cells.is_empty():
        raise SpoofgaugeError(f"{path} has no scores in it. Write a line of `id score` for each trial.")
    names = name_column(table)
    places, genuine = _score_columns(table, names, score_column, genuine_column)
    rows = table.cells.select("line", id=str(names), text=pl.concat_str(map(str, places), separator=" "))
    if are_verdicts := bool(holding(table, CLASS, places)):
        verdicts = with_classes(path, rows.with_columns(label="text"))["label"]
        values = np.where((verdicts == GENUINE).to_numpy(), 1.0, -1.0)
    else:
        values = _numbers(table, rows, 1 if genuine is None else 2)
        if score_column is None and genuine is None:
            _refuse_confidences(table, values)
    refuse(path, rows.filter(~pl.col("id").is_first_distinct()), "{id} is scored on an earlier line too. Keep one.")
    matched = _match(pl.DataFrame({"id": ids}, schema={"id": pl.String}), rows.with_row_index("row"))
    if missing := matched.filter(pl.col("row").is_null())["id"].to_list():
        raise SpoofgaugeError(f"{path} has no score for {some(missing)}. Every trial needs one.")
    if len(rows) > len(ids):
        say(f"{path}: {len(rows) - len(ids):,} scores are of no trial that counts, and are left out.")
    return Scores(values[matched["row"].to_numpy()], genuine, are_verdicts)


def _score_columns(
    table: Table, names: int, score_column: str | int | None, genuine_column: str | int | None
) -> tuple[list[int], int | None]:
    """The columns to read, and which of two values is the genuine one. Between numbers, nothing is guessed."""
    others = [place for place in table.places if place != names]
    numbers = [place for place in others if share_of(table, place, lambda cell: kind_of(cell) == NUMBER) > 0]
    named = table.headed(SCORE_HEADINGS) if score_column is None else table.named(score_column)
    if named == names:
        raise table.unclear(f"has the trials' names in column {names}", _NAME_IT)
    if genuine_column is not None:
        return _two_classes(table, numbers, named, str(genuine_column))
    if named is not None:
        return [named], None
    verdicts = holding(table, CLASS, others)
    if len(numbers) == 1:
        # Beside a verdict, a number may as well be the confidence in it.
        heading = table.heading(numbers[0])
        if re.search(_LIKE_A_SCORE, heading) or not (heading and (verdicts or re.search(_NO_SCORE, heading))):
            return numbers, None
    elif not numbers and len(verdicts or others) == 1:
        return verdicts or others, None
    cause = (
        "more than one column could be the score" if len(numbers or verdicts) > 1 else "no column is plainly a score"
    )
    raise table.unclear(f"is unclear: {cause}", _NAME_IT)


def _two_classes(table: Table, numbers: list[int], named: int | None, genuine_column: str) -> tuple[list[int], int]:
    numbers = [place for place in numbers if not re.search(_NO_SCORE, table.heading(place))]
    if genuine_column in ("0", "1"):
        places = numbers if named is None else [named]
        if len(places) in (1, 2):
            return places, int(genuine_column)
    elif table.header and not genuine_column.isdecimal():
        genuine = table.named(genuine_column)
        twin = re.sub(r"\d", r"\\d", re.escape(table.heading(genuine)))  # as logit_0 is to logit_1
        fake = [p for p in numbers if p != genuine and re.search(rf"(?i)fake|spoof|^{twin}$", table.heading(p))]
        if len(fake) == 1:
            return [fake[0], genuine], 1
    raise table.unclear(
        f"has no pair of scores with '{genuine_column}' as the genuine one",
        "--genuine-column takes 0 for the first of two scores, 1 for the second, or a heading. "
        "For a single score, use --score-column",
    )


def _numbers(table: Table, rows: pl.DataFrame, count: int) -> NDArray[np.float64]:
    """`count` numbers from each row's text. A comma is a decimal mark, unless it stands in a list."""
    text = pl.col("text").str.replace_all("\N{MINUS SIGN}", "-", literal=True)
    text = pl.when(text.str.starts_with("[")).then(text.str.replace_all(r"[\[\],]", " ")).otherwise(text)
    cells = text.str.replace_all(", ", " ").str.replace_all(",", ".").str.extract_all(r"\S+")
    rows = rows.with_columns(values=cells.cast(pl.List(pl.Float64), strict=False))
    values = pl.col("values")
    if count == 1 and rows.select((values.list.drop_nulls().list.len() == 2).all()).item():
        raise table.unclear("has two numbers in each score", "Say which is genuine with --genuine-column 0 or 1")
    finite = values.list.eval(pl.element().is_finite().fill_null(False)).list.all()
    wanted = "a finite number" if count == 1 else "two finite numbers, as --genuine-column needs"
    faulty = rows.filter(~finite | (values.list.len() != count))
    refuse(table.path, faulty, f"the score of {{id}} is '{{text}}', which is not {wanted}. Correct it.")
    return rows.select(values.list.first() if count == 1 else values.list.to_array(2)).to_series().to_numpy()


def _refuse_confidences(table: Table, values: NDArray[np.float64]) -> None:
    """Classifiers often write the likelier class with its probability, which is high for a sure fake too."""
    if not any(full / 2 <= values.min() and values.max() <= full for full in (1, 100)):
        return
    for place in holding(table, CLASS, table.places):
        classes = np.array([class_of(word) for word in table.column(place)])
        genuine, fake = values[classes == GENUINE], values[classes == FAKE]
        is_separated = len(genuine) and len(fake) and (genuine.min() >= fake.max() or fake.min() >= genuine.max())
        if not is_separated:
            raise table.unclear(
                f"seems to give the confidence in the verdict of column {place}, as no number is under one half",
                "Write the probability of the same class on every line. If the numbers are such scores already, "
                "name their column with --score-column, or score_column in params.yaml",
            )


def _match(wanted: pl.DataFrame, scored: pl.DataFrame) -> pl.DataFrame:
    """Pair names that are equal, or where one path is the end of the other, or as an export names its files."""
    name = pl.col("id")
    bare = name.str.replace_all("\\", "/", literal=True).str.replace(rf"{AUDIO_SUFFIX}$", "")
    path = "/" + bare.str.strip_prefix("./").str.strip_chars_start("/")
    wanted, scored = wanted.with_columns(path=path), scored.select("id", "row", path=path)
    depth = min(side.select(pl.col("path").str.count_matches("/").min()).item() for side in (wanted, scored))
    tail, file = (pl.col("path").str.split("/").list.tail(parts).list.join("/") for parts in (depth, 1))
    same_end = pl.col("path").str.ends_with(pl.col("path_right")) | pl.col("path_right").str.ends_with(pl.col("path"))
    exported, always = name.map_elements(safe_name, pl.String), pl.lit(True)
    best = wanted.with_columns(row=pl.lit(None, pl.UInt32))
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
        paired = joined.filter(agree).select("id", "row")
        best = min(
            best, wanted.join(paired, on="id", how="left", maintain_order="left"), key=lambda t: t["row"].null_count()
        )
        if not best["row"].null_count():
            break
    return best
