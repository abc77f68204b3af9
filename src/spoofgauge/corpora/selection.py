"""Split a corpus by group, and choose the clips to use."""

import polars as pl

from spoofgauge import seeds
from spoofgauge.corpora.labels import FAKE, GENUINE
from spoofgauge.corpora.settings import CorpusSettings
from spoofgauge.errors import SpoofgaugeError, some, unknown

SPLITS = ("train", "validation", "test")
TRAIN_SHARE, VALIDATION_SHARE = 0.7, 0.1
# Not the run's seed: changing that must not move a checkpoint's training data into the test split.
SPLIT_SEED = 0


def select(clips: pl.DataFrame, settings: CorpusSettings, seed: int) -> pl.DataFrame:
    """The clips to use, each with its split, in an order that does not depend on the file system."""
    clips = _keep_named(clips, "speaker", settings.speakers, pl.lit(False))
    clips = _keep_named(clips, "generator", settings.generators, pl.col("label") == GENUINE)
    clips = _split(clips, settings.split)
    if settings.balance or settings.max_clips:
        clips = pl.concat(_thin(part, settings, seed) for part in clips.partition_by("split"))
    return clips.sort("split", "group", "id")


def _keep_named(clips: pl.DataFrame, column: str, names: list[str] | None, exempt: pl.Expr) -> pl.DataFrame:
    if names is None:
        return clips
    present = sorted(set(clips[column].unique()) - {""})
    for name in names:
        if name not in present:
            raise unknown(column, name, present)
    return clips.filter(pl.col(column).is_in(names) | exempt)


def _split(clips: pl.DataFrame, use: str) -> pl.DataFrame:
    own = set(clips["split"].unique()) - {""}
    if use == "test":
        # A checkpoint may well have been trained on the corpus's own training part.
        return clips.filter(split="test") if "test" in own else clips.with_columns(split=pl.lit("test"))
    if own and (use == "auto" or "train" in own):
        straddling = clips.filter(pl.col("split").n_unique().over("group") > 1)["group"].unique().sort().to_list()
        if straddling:
            raise SpoofgaugeError(
                f"these groups fall in two splits, which would leak training data into the test: {some(straddling)}. "
                "Correct the split column. If the groups are wrong (by default, file names), add a `group` column."
            )
        clips = clips.filter(pl.col("split") != "test") if use == "train" else clips
        if "validation" in own or "train" not in own:
            return clips
        return pl.concat([_by_hash(clips.filter(split="train"), with_test=False), clips.filter(split="test")])
    return _by_hash(clips, with_test=use == "auto")


def _by_hash(clips: pl.DataFrame, with_test: bool) -> pl.DataFrame:
    places = {group: seeds.fraction(SPLIT_SEED, "split", group) for group in clips["group"].unique()}
    place = pl.col("group").replace_strict(places, return_dtype=pl.Float64)
    is_validation = place.is_between(TRAIN_SHARE, TRAIN_SHARE + VALIDATION_SHARE, closed="left")
    is_test = (place >= TRAIN_SHARE + VALIDATION_SHARE) & with_test
    split = pl.when(is_validation).then(pl.lit("validation")).when(is_test).then(pl.lit("test"))
    return clips.with_columns(split=split.otherwise(pl.lit("train")))


def _thin(clips: pl.DataFrame, settings: CorpusSettings, seed: int) -> pl.DataFrame:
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
