"""Split a corpus by group, and choose the clips to use."""

import polars as pl

from spoofgauge import seeds
from spoofgauge.corpora.labels import FAKE, GENUINE
from spoofgauge.corpora.settings import ClipSettings, Corpus
from spoofgauge.errors import SpoofgaugeError, some, unknown

TRAIN_SHARE, VALIDATION_SHARE = 0.7, 0.1
# Not the run's seed: changing that must not move a checkpoint's training data into the test split.
SPLIT_SEED = 0
_TEST_ALL = "`split: test` tests them all."


def select(corpus: Corpus, settings: ClipSettings, seed: int) -> Corpus:
    """The clips to use, each with its split, in an order that does not depend on the file system."""
    clips = _keep_named(corpus.clips, "speaker", settings.speakers, pl.lit(False))
    clips = _keep_named(clips, "generator", settings.generators, pl.col("label") == GENUINE)
    own, total = set(clips["split"].unique()) - {""}, len(clips)
    by_hash = settings.split != "test" and not (own and (settings.split == "auto" or "train" in own))
    if by_hash:
        clips = _by_hash(clips, with_test=settings.split == "auto")
    else:
        clips = _all_tested(clips, own) if settings.split == "test" else _by_own_split(clips, own, settings.split)
    notes, testable = list(corpus.notes), len(clips.filter(split="test"))
    if settings.split != "train" and testable < total:
        notes.append(_tested_part(testable, total, own))
    if settings.balance or settings.max_clips:
        clips = pl.concat(_thin(part, settings, seed) for part in clips.partition_by("split"))
    if (tested := len(clips.filter(split="test"))) < testable:
        notes.append(f"`balance` or `max_clips` keeps {tested:,} of the {testable:,} test clips.")
    return Corpus(clips.sort("split", "group", "id"), notes, by_hash)


def _tested_part(tested: int, total: int, own: set[str]) -> str:
    share = f"Only {tested:,} of the corpus's {total:,} clips ({tested / total:.0%}) are tested"
    if not own:
        return f"{share}: it marks no split, so a hash keeps the rest for training and for the threshold. {_TEST_ALL}"
    if "test" in own:
        return f"{share}: its own test part."
    return f"{share}: it marks no test part" + (", so its validation part stands in." if tested else ".")


def _keep_named(clips: pl.DataFrame, column: str, names: list[str] | None, exempt: pl.Expr) -> pl.DataFrame:
    if names is None:
        return clips
    present = sorted(set(clips[column].unique()) - {""})
    for name in names:
        if name not in present:
            raise unknown(column, name, present)
    return clips.filter(pl.col(column).is_in(names) | exempt)


def _all_tested(clips: pl.DataFrame, own: set[str]) -> pl.DataFrame:
    """The last part that the corpus marks, but never its training part, which a checkpoint may well have seen."""
    if own == {"train"}:
        raise SpoofgaugeError(
            "every clip is marked as training data, so none can be tested. Give a test part, or remove the marks."
        )
    part = "test" if "test" in own else "validation" if own else ""
    return clips.filter(split=part).with_columns(split=pl.lit("test"))


def _by_own_split(clips: pl.DataFrame, own: set[str], use: str) -> pl.DataFrame:
    in_two = pl.col("split").min().over("group") != pl.col("split").max().over("group")
    if straddling := clips.filter(in_two)["group"].unique().sort().to_list():
        raise SpoofgaugeError(
            f"these groups fall in two splits, which would leak training data into the test: {some(straddling)}. "
            "Correct the split column. If the groups are wrong (by default, file names), add a `group` column."
        )
    clips = clips.filter(pl.col("split") != "test") if use == "train" else clips
    if "validation" in own or "train" not in own:
        return clips
    return pl.concat([_by_hash(clips.filter(split="train"), with_test=False), clips.filter(split="test")])


def _by_hash(clips: pl.DataFrame, with_test: bool) -> pl.DataFrame:
    places = {group: seeds.fraction(SPLIT_SEED, "split", group) for group in clips["group"].unique()}
    place = pl.col("group").replace_strict(places, return_dtype=pl.Float64)
    is_validation = place.is_between(TRAIN_SHARE, TRAIN_SHARE + VALIDATION_SHARE, closed="left")
    is_test = (place >= TRAIN_SHARE + VALIDATION_SHARE) & with_test
    split = pl.when(is_validation).then(pl.lit("validation")).when(is_test).then(pl.lit("test"))
    return clips.with_columns(split=split.otherwise(pl.lit("train")))


def _thin(clips: pl.DataFrame, settings: ClipSettings, seed: int) -> pl.DataFrame:
    counts = {label: len(clips.filter(label=label)) for label in (GENUINE, FAKE)}
    if settings.balance and all(counts.values()):
        counts = dict.fromkeys(counts, min(counts.values()))
    share = min(1, (settings.max_clips or len(clips)) / sum(counts.values()))
    # Each stratum's clips are spread evenly over 0 to 1 in a seeded order, so the first n hold its fair share.
    clips = clips.with_columns(draw=pl.Series([seeds.fraction(seed, "select", clip_id) for clip_id in clips["id"]]))
    for stratum in (["label", "generator", "speaker"], ["label", "generator"]):
        jitter = (pl.col("draw").min() * 2**20 % 1).over(stratum)
        clips = clips.with_columns(
            draw=(pl.col("draw").rank("ordinal").over(stratum) - jitter) / pl.len().over(stratum)
        )
    ordered = clips.sort("draw", "id").drop("draw")
    return pl.concat(
        ordered.filter(label=label).head(max(1, int(count * share + 1e-9))) for label, count in counts.items()
    )
