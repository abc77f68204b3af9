"""Which of a table's columns holds what. Manifests, key files and score files share these rules."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import polars as pl

from spoofgauge.audio.finding import AUDIO_EXTENSIONS
from spoofgauge.corpora.labels import class_of, split_of
from spoofgauge.corpora.layout import BREAKDOWN_PREFIX
from spoofgauge.storage.cells import NUMBER, Vocabulary, plain
from spoofgauge.storage.tables import Table, read_table

Chosen = Mapping[str, int | str | None]  # our name for a column, to its heading or position; None for no column

# The most telling first.
HEADINGS = {
    "path": ("path", "audio_path", "file_path", "file_name", "file", "wav_path", "wav", "audio", "audio_filepath"),
    "label": ("label", "cm_label", "class", "ground_truth", "lab", "key"),
    "id": ("id", "clip_id", "utt_id"),
    "group": ("group", "group_id"),
    "speaker": ("speaker", "speaker_id"),
    "generator": ("generator", "attack", "vocoder"),
    "split": ("split", "partition"),
}
TRIAL_HEADINGS = (*HEADINGS["id"], *HEADINGS["path"], "trial", "utterance", "utt", "name")
SCORE_HEADINGS = ("cm_score", "score", "scores", "llr", "logit")
VERDICT_HEADING = r"(?i)pred|verdict|decision|output|result"
AUDIO_SUFFIX = rf"\.(?i:{AUDIO_EXTENSIONS}|dat)"
CLASS, FILE = "class", "file"
SAMPLED_CELLS = 200
MOST_NAMES, MOST_NUMBERS, LONGEST_NAME = 200, 12, 60  # of the values in a column that is a breakdown unasked

_NUMBER = r"[-+\N{MINUS SIGN}]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|[-+]?(?:nan|inf)"
_NUMBERS = re.compile(rf"(?i)\[?\s*(?:{_NUMBER})(?:,?\s+(?:{_NUMBER}))?[\s,\]]*|\[[-+\d\s.,e]+\]")
_FILE = re.compile(rf"{AUDIO_SUFFIX}$")


def kind_of(cell: str) -> str:
    if _FILE.search(cell):
        return FILE
    return "" if len(cell) > 100 else NUMBER if _NUMBERS.fullmatch(cell) else CLASS if class_of(cell) else ""


def open_table(path: Path, chosen: Iterable[int | str | None] = (), spaced_name: str = "") -> Table:
    """`chosen` are the columns that the user names, whose headings then help to find the header."""
    headings = [*TRIAL_HEADINGS, *SCORE_HEADINGS, *(heading for accepted in HEADINGS.values() for heading in accepted)]
    headings += [column for column in chosen if isinstance(column, str) and not column.isdecimal()]
    return read_table(path, Vocabulary(frozenset(map(plain, headings)), kind_of, spaced_name))


def share_of(table: Table, place: int, holds: Callable[[str], object]) -> float:
    """Of a column's cells, from a sample spread over all of them."""
    column = table.column(place)
    sample = column.gather_every(max(1, len(column) // SAMPLED_CELLS))
    return sum(bool(holds(cell)) for cell in sample) / max(len(sample), 1)


def holding(table: Table, kind: str, among: Iterable[int]) -> list[int]:
    """The columns that are fullest of this kind of value, if that is at least half of their cells."""
    shares = {place: share_of(table, place, lambda cell: kind_of(cell) == kind) for place in among}
    return [place for place, share in shares.items() if share >= max(0.5, *shares.values())]


def find_columns(table: Table, chosen: Chosen) -> dict[str, int]:
    """The position of each column: as chosen, else by its heading, else by what it holds where that is plain."""
    places = {name: table.named(column) for name, column in chosen.items() if column is not None}
    for name, accepted in HEADINGS.items():
        if name not in chosen and (place := table.headed(accepted)) is not None:
            places[name] = place
    unused = [place for place in table.places if place not in places.values()]
    if "label" not in places and "label" not in chosen:
        found = holding(table, CLASS, (p for p in unused if not re.search(VERDICT_HEADING, table.heading(p))))
        if found and all(table.column(place).equals(table.column(found[0])) for place in found):
            places["label"] = found[-1]
        elif not table.header and len(table.places) == 2:
            places["label"] = 1
    if "split" not in places and "split" not in chosen:
        found = [place for place in unused if _marks_a_split(table, place)]
        if len(found) > 1:
            remedy = "Name one, as in `columns: {split: HEADING}`"
            raise table.unclear(f"may have its split in column {found[0]} or {found[1]}", remedy)
        places |= {"split": found[0]} if found else {}
    return places


def _marks_a_split(table: Table, place: int) -> bool:
    column, heading = table.column(place), plain(table.heading(place))
    if column.n_unique() > MOST_NUMBERS:
        return False
    words = {word.lower() for word in column.unique()} - {""}
    if re.fullmatch("(is|for)?(train|training|test)", heading):
        return words <= {"0", "1", "true", "false", "yes", "no"}  # and is then refused, for want of the splits' names
    # Names such as test_1 and test/a.wav begin with a split's word too.
    if column.is_unique().all() and any(re.search(r"[\d/.]", word) for word in words):
        return False
    splits = set(map(split_of, words))
    if None not in splits:
        return bool(splits)
    # One such word among others may be chance: a train is a kind of noise too.
    return len(splits) > 2 or ("train" in splits and bool(re.search("set|fold|part|split|portion", heading)))


def take_columns(table: Table, places: Mapping[str, int], chosen: Chosen) -> pl.DataFrame:
    """`line`; those of HEADINGS, empty where absent; and every other as a possible breakdown."""
    columns = {name: pl.col(str(places[name])) if name in places else pl.lit("") for name in HEADINGS}
    dropped = {plain(name) for name, column in chosen.items() if column is None}
    for place in table.places:
        name = re.sub(r"\W+", "_", table.heading(place).lower()).strip("_") or f"column_{place}"
        is_wanted = name not in HEADINGS and plain(name) not in dropped
        if is_wanted and place not in places.values() and not holding(table, CLASS, [place]):
            columns[BREAKDOWN_PREFIX + name] = pl.col(str(place))
    columns |= {BREAKDOWN_PREFIX + name: pl.col(str(place)) for name, place in places.items() if name not in HEADINGS}
    return table.cells.with_columns(**columns).select("line", *columns)


def with_useful_breakdowns(clips: pl.DataFrame, asked_for: Iterable[str] = ()) -> pl.DataFrame:
    """Drop the other columns that do not sort the clips into a few kinds: transcripts, paths, durations."""
    kept = {BREAKDOWN_PREFIX + name for name in asked_for}
    others = [name for name in clips.columns if name.startswith(BREAKDOWN_PREFIX) and name not in kept]
    return clips.drop(name for name in others if not _is_a_category(clips[name]))


def _is_a_category(column: pl.Series) -> bool:
    if not 2 <= column.n_unique() <= min(MOST_NAMES, len(column) / 2):
        return False
    values = [value for value in column.unique() if value]
    if all(kind_of(value) == NUMBER for value in values):
        return len(values) <= MOST_NUMBERS and all(value.lstrip("-").isdecimal() for value in values)
    # They go on the report's page, which shows no paths.
    return not any(len(v) > LONGEST_NAME or kind_of(v) == FILE or re.match(r"[/~\\]|.:\\", v) for v in values)
