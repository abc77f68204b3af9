"""The rows of the search's tables, for one detector on one corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.metrics.intervals import Bootstrap, Estimate
from spoofgauge.study.checkpoint_scores import CheckpointScores, Mask
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.search import transfer
from spoofgauge.study.search.records import Searched
from spoofgauge.study.search.rows import ACCUSATION, EVASION, SearchChainRow, SearchClipRow, SearchCurveRow
from spoofgauge.study.settings import StudySettings

BEST_CHAINS = 3  # in each direction
_OF_A_CHAIN = ("queries", "chain", "score", "visqol", "command")
_SHOWN_QUERIES = (0, *(digit * 10**power for power in range(4) for digit in (1, 2, 3, 5, 7)))


@dataclass(frozen=True)
class _OneSeed:
    seed: int | None
    searched: Searched
    clips: pl.DataFrame  # every test clip, with its finding and its grid_condition

    def was_searched(self) -> Mask:
        return self.clips["queries"].is_not_null().to_numpy()

    def is_flipped_within(self, queries: int) -> Mask:
        by_search = pl.col("is_flipped") & (pl.col("queries") <= queries)
        flipped = self.clips.select((pl.col("grid_condition").is_not_null() | by_search).fill_null(False))
        return flipped.to_series().to_numpy() & self.was_searched()


class SearchFigures:
    """There are no rows for a detector that was not searched."""

    def __init__(
        self,
        name: str,
        checkpoints: Sequence[CheckpointScores],
        measured: Measurements,
        settings: StudySettings,
        bootstrap: Bootstrap,
    ) -> None:
        self._name, self._measured, self._bootstrap = name, measured, bootstrap
        self._classes = {EVASION: ~measured.is_genuine, ACCUSATION: measured.is_genuine}
        self._seeds = []
        for (seed, given), scores in zip(measured.seeds_by_detector[name].items(), checkpoints, strict=True):
            if given.search:
                clips = measured.clips.select("id", "label", grid_condition=_first_to_flip(scores, measured))
                self._seeds.append(_OneSeed(seed, given.search, clips.hstack(given.search.findings)))
            self._sample_rate = given.sample_rate
        self._queries = settings.search.queries if settings.search else 0

    def rate(self, direction: str, queries: int | None = None) -> Estimate:
        """By default, with the whole budget."""
        if not (self._seeds and self._among(direction).any()):
            return Estimate()
        hits = [one.is_flipped_within(self._queries if queries is None else queries) for one in self._seeds]
        return self._bootstrap.share(np.array(hits), self._among(direction), self._name)

    def curve_rows(self) -> Iterator[SearchCurveRow]:
        for direction in self._classes if self._seeds else ():
            clips = round(self._among(direction).sum() / len(self._seeds))
            for queries in (*(shown for shown in _SHOWN_QUERIES if shown < self._queries), self._queries):
                share = self.rate(direction, queries)
                yield SearchCurveRow(self._measured.corpus, self._name, direction, queries, share, clips)

    def chain_rows(self) -> Iterator[SearchChainRow]:
        for one in self._seeds:
            for direction, is_of_class in self._classes.items():
                yield from self._best_chains(one, direction, one.was_searched() & is_of_class)

    def clip_rows(self) -> Iterator[SearchClipRow]:
        rate = "" if self._sample_rate == SAMPLE_RATE else f" --sample-rate {self._sample_rate}"
        for one in self._seeds:
            for clip in one.clips.filter(one.is_flipped_within(self._queries)).iter_rows(named=True):
                steps = "".join(f" --with {step}" for step in clip["chain"].split())
                clip["command"] = f"spoofgauge corrupt CLIP flipped.wav{steps}{rate}"
                found = (clip[name] if clip["is_flipped"] else None for name in _OF_A_CHAIN)
                subject = self._measured.corpus, self._name, one.seed, clip["id"], clip["label"]
                yield SearchClipRow(*subject, clip["grid_condition"], *found)

    def _among(self, direction: str) -> Mask:
        return np.array([one.was_searched() & self._classes[direction] for one in self._seeds])

    def _best_chains(self, one: _OneSeed, direction: str, among: Mask) -> Iterator[SearchChainRow]:
        """Those that flip most of the choosing clips. One that flips none of them is left out."""
        chooses = one.searched.is_for_choosing
        hits = {chain: flipped & among for chain, flipped in one.searched.flipped_by.items()}
        counts = {chain: int((flipped & chooses).sum()) for chain, flipped in hits.items()}
        for chain in sorted(filter(counts.get, counts), key=lambda chain: (-counts[chain], len(chain)))[:BEST_CHAINS]:
            tested = among & ~chooses
            yield SearchChainRow(
                corpus=self._measured.corpus,
                detector=self._name,
                seed=one.seed,
                direction=direction,
                name=transfer.name_of(chain),
                chain=chain,
                share=self._bootstrap.share(hits[chain], tested) if tested.any() else Estimate(),
                clips=int(tested.sum()),
                choosing_share=counts[chain] / int((among & chooses).sum()),
            )


def _first_to_flip(scores: CheckpointScores, measured: Measurements) -> pl.Series:
    found = pl.Series([None] * len(measured.clips), dtype=pl.String)
    for condition in reversed(measured.conditions[1:]):
        found = found.scatter(np.flatnonzero(scores.is_turned(condition.name)), condition.name)
    return found
