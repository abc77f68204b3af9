"""What two runs have in common: corpora, detectors, conditions and clips."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.study.results import CorpusRecord, Results

# How far another processor may move a clip's figures, and the share of clips that it may move further.
_ROUNDING, _STRAY_SHARE = {"visqol": 0.02, "gain_db": 0.05}, 0.02


@dataclass(frozen=True)
class Side:
    corpus: str
    detector: str


@dataclass(frozen=True)
class Pair:
    new: Side
    old: Side
    conditions: list[str]
    clips: pl.DataFrame  # id, label and unit


@dataclass
class Matching:
    pairs: list[Pair] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # in words, what only the old run has: a regression could hide there
    notes: list[str] = field(default_factory=list)

    def shared(self, kinds: str, new: Sequence[str], old: Sequence[str], may_rename: bool) -> list[tuple[str, str]]:
        """The new and the old name of each."""
        if may_rename and len(new) == len(old) == 1 and new[0] != old[0]:
            self.notes.append(f"{new[0]} is compared with the old run's {old[0]}, as each run has only that one.")
            return [(new[0], old[0])]
        in_new, in_old = set(new), set(old)
        if not in_new & in_old:
            raise SpoofgaugeError(
                f"the two runs share no {kinds}: the new one has {some(new)}, and the old one {some(old)}. "
                "Measure both on the same, under the same names."
            )
        # Clips are counted, not named: this text gets pasted into pull requests.
        for names, said, text in (
            ([name for name in old if name not in in_new], self.lost, "The new run lacks {} of the old run's {}"),
            ([name for name in new if name not in in_old], self.notes, "The old run lacks {} of the new run's {}"),
        ):
            if names:
                listed = "" if kinds.startswith("clips") else f": {some(names, 8)}"
                said.append(f"{text.format(f'{len(names):,}', kinds)}{listed}. These were not compared.")
        return [(name, name) for name in new if name in in_old]


def match(new: Results, old: Results, detector: str | None) -> Matching:
    matching, records = Matching(), [{each.name: each for each in run.record.corpora} for run in (new, old)]
    names = [run.detectors["detector"].unique(maintain_order=True).to_list() for run in (new, old)]
    if detector:
        names = [[detector], [detector] if detector in names[1] else names[1]]
    detectors = matching.shared("detectors", names[0], names[1], may_rename=True)
    for corpus, old_corpus in matching.shared("corpora", list(records[0]), list(records[1]), may_rename=True):
        now, before = records[0][corpus], records[1][old_corpus]
        sides = [(Side(corpus, name), Side(old_corpus, old_name)) for name, old_name in detectors]
        conditions = _same_conditions(matching, now, before)
        clips = _clips(new, sides[0][0], "new", now.resample_by)
        old_clips = _clips(old, sides[0][1], "old", now.resample_by)
        matching.shared(f"clips of {corpus}", clips["id"].to_list(), old_clips["id"].to_list(), may_rename=False)
        both = clips.join(old_clips, on="id", maintain_order="left")
        if relabelled := both.filter(pl.col("label") != pl.col("label_right"))["id"].to_list():
            raise SpoofgaugeError(
                f"{some(relabelled)} of {corpus} are genuine in one run and fake in the other. Measure both "
                "detectors on the same corpus."
            )
        is_edited = (pl.col("digest") != pl.col("digest_right")).fill_null(False)
        if (clips := both.filter(~is_edited).select("id", "label", "unit")).is_empty():
            raise SpoofgaugeError(
                f"every clip of {corpus} has changed since the old run. Measure both detectors on the same corpus."
            )
        if edited := len(both) - len(clips):
            matching.lost.append(f"{edited:,} of the clips of {corpus} have changed. These were not compared.")
        own = [each.name for each in now.conditions if each.uses_own_files and each.name in conditions]
        if other := [name for name in own if _sounds_different(new, old, Pair(*sides[0], [name], clips))]:
            matching.lost.append(
                f"Your own code or files made other audio for {len(other):,} of the conditions on {corpus}: "
                f"{some(other, 8)}. These were not compared."
            )
        matching.pairs += [Pair(*both, [name for name in conditions if name not in other], clips) for both in sides]
    if new.record.seed != old.record.seed:
        matching.notes.append("The runs have different seeds, so their random corruptions and windows differ too.")
    if new.record.deployment != old.record.deployment:
        matching.notes.append("The runs have different deployment settings.")
    return matching


def _same_conditions(matching: Matching, now: CorpusRecord, before: CorpusRecord) -> list[str]:
    ours, theirs = ({each.name: each.definition for each in record.conditions} for record in (now, before))
    shared = matching.shared(f"conditions on {now.name}", list(ours), list(theirs), may_rename=False)
    if other := [name for name, _ in shared if ours[name] and theirs[name] and ours[name] != theirs[name]]:
        matching.lost.append(
            f"The new run defines {len(other):,} of the conditions on {now.name} differently: {some(other, 8)}. "
            "These were not compared."
        )
    return [name for name, _ in shared if name not in other]


def _sounds_different(new: Results, old: Results, pair: Pair) -> bool:
    """By its effect, since a hash would miss a live function, and object to any other edit of the same file."""
    now, before = (
        run.lazy_clips.filter(pl.col("condition").is_in(pair.conditions), corpus=side.corpus, detector=side.detector)
        for run, side in ((new, pair.new), (old, pair.old))
    )
    both = pair.clips.lazy().join(now, on="id", suffix="_new").join(before, on="id", suffix="_old")
    moved = pl.any_horizontal(
        (pl.col(name) - pl.col(f"{name}_old")).abs() > rounding
        for name, rounding in _ROUNDING.items()
        if name in now.collect_schema() and name in before.collect_schema()
    )
    return bool(both.select(moved.fill_null(False).mean()).collect().item() > _STRAY_SHARE)


def _clips(run: Results, side: Side, which: str, resample_by: str) -> pl.DataFrame:
    rows = run.lazy_clips.filter(corpus=side.corpus, detector=side.detector, condition=CLEAN)
    digest = pl.col("digest") if "digest" in rows.collect_schema() else pl.lit(None, pl.String)
    clips = rows.select("id", "label", unit=resample_by, digest=digest).unique("id", maintain_order=True).collect()
    if clips.is_empty():
        raise SpoofgaugeError(
            f"the {which} results have no clips.parquet, and runs are compared clip by clip. Fetch that file, or "
            "run that study again."
        )
    return clips
