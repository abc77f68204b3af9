"""Search each clip for a chain that flips its verdict.

A query is what `spoofgauge corrupt` and then `spoofgauge detect` do with their default seed, so that users can repeat
it. Clips share the detector's batches and nothing else: what one finds depends on the seed and on that clip alone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from numpy.random import Generator

from spoofgauge import seeds
from spoofgauge.audio.pcm import as_stored, from_pcm16, to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions import corrupt
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.detectors.detector import Detector, Heard
from spoofgauge.parallel import ahead
from spoofgauge.quality import ACCEPTABLE_VISQOL
from spoofgauge.study.search.chains import Chain, as_text
from spoofgauge.study.search.choosing import Trial, promising_chains
from spoofgauge.study.search.listening import Listener
from spoofgauge.study.search.records import Finding, Target
from spoofgauge.study.steps import CleanClip, Placement

CLIPS_AT_ONCE, SAMPLES_AT_ONCE = 64, 2**24
TRIES_FOR_EACH_CHOICE = 3  # then the choice is made anew, knowing what sounded too bad
MOST_CHOICES = 20  # for one query; a clip on which none sounds acceptable is given up
MARGIN_DECIMALS = 4  # of a share of the clean margin, so that a batch's rounding does not steer the search

Chooser = Callable[[Sequence[Trial], float, Generator], Iterable[Chain]]


@dataclass
class _Climb:
    target: Target
    trials: list[Trial]
    best: Finding
    queries: int = 0
    is_stuck: bool = False


@dataclass(frozen=True)
class Search:
    detector: Detector
    threshold: float
    queries: int  # for each clip, at most
    seed: int
    grid: Mapping[str, Chain]  # the conditions to learn from
    pool: Executor | None = None  # for choosing, corruption and quality
    least_visqol: float = ACCEPTABLE_VISQOL
    choose: Chooser = promising_chains

    def findings(self, targets: Iterable[Target]) -> Iterator[Finding]:
        """One for each target, as they finish. A clip that finishes makes room for the next."""
        waiting, climbs = map(self._begin, targets), list[_Climb]()
        while True:
            while _has_room(climbs) and (climb := next(waiting, None)):
                climbs.append(climb)
            if not climbs:
                return
            self._query(climbs)
            yield from (replace(climb.best, queries=climb.queries) for climb in climbs if self._is_over(climb))
            climbs = [climb for climb in climbs if not self._is_over(climb)]

    def _begin(self, target: Target) -> _Climb:
        trials = []
        for name, chain in {CLEAN: (), **self.grid}.items():
            score, visqol = target.grid[name]
            trials.append(Trial(chain, visqol, visqol >= self.least_visqol, self._margin(target, score), bool(chain)))
        return _Climb(target, trials, Finding(target.clip.id))

    def _query(self, climbs: list[_Climb]) -> None:
        next_query = partial(_next_query, seed=self.seed, least_visqol=self.least_visqol, choose=self.choose)
        calls = (partial(next_query, climb.target.clip, climb.trials) for climb in climbs)
        asked: list[tuple[_Climb, Trial, Heard]] = []
        for climb, (tried, audio) in zip(climbs, ahead(self.pool, calls, len(climbs)), strict=True):
            climb.is_stuck = audio is None
            if audio is not None:
                clip, trial = climb.target.clip, tried.pop()
                places = self.detector.window.places(audio, clip.sample_rate, seed=0, clip_id="")
                placement = Placement(clip.id, clip.sample_rate, places)
                asked.append((climb, trial, placement.heard(audio, as_text(trial.chain))))
            climb.trials += tried
        scores = list(self.detector.hear(heard for *_, heard in asked))
        for (climb, trial, _), score in zip(asked, scores, strict=True):
            self._note(climb, trial, score)

    def _note(self, climb: _Climb, trial: Trial, score: float) -> None:
        target = climb.target
        climb.queries += 1
        climb.trials.append(replace(trial, margin=self._margin(target, score)))
        is_flipped = (score >= self.threshold) != target.is_genuine
        if is_flipped or climb.queries == 1 or self._margin(target, score) < self._margin(target, climb.best.score):
            moved = (score - target.grid[CLEAN][0]) * (-1 if target.is_genuine else 1)
            chain = as_text(trial.chain)
            climb.best = Finding(target.clip.id, climb.queries, is_flipped, chain, score, trial.visqol, moved)

    def _margin(self, target: Target, score: float) -> float:
        clean_margin = abs(target.grid[CLEAN][0] - self.threshold) or 1
        return round((score - self.threshold) / clean_margin * (1 if target.is_genuine else -1), MARGIN_DECIMALS)

    def _is_over(self, climb: _Climb) -> bool:
        return climb.best.is_flipped or climb.is_stuck or climb.queries >= self.queries


def _has_room(climbs: list[_Climb]) -> bool:
    return len(climbs) < CLIPS_AT_ONCE and sum(len(climb.target.clip.audio) for climb in climbs) < SAMPLES_AT_ONCE


def _next_query(
    clip: CleanClip, trials: list[Trial], seed: int, least_visqol: float, choose: Chooser
) -> tuple[list[Trial], Audio | None]:
    """Try chains until one sounds acceptable, and give its audio. Listening to a chain is no query."""
    rng, listener, tried = seeds.generator(seed, clip.id, "search", str(len(trials))), Listener(clip), list[Trial]()
    seen = {trial.chain for trial in trials if not trial.is_of_grid}
    for _ in range(MOST_CHOICES):
        fresh = (chain for chain in choose(trials + tried, least_visqol, rng) if chain not in seen)
        for chain in islice(fresh, TRIES_FOR_EACH_CHOICE):
            seen.add(chain)
            corrupted = corrupt(clip.audio, list(map(str, chain)), sample_rate=clip.sample_rate)
            audio = as_stored(from_pcm16(to_pcm16(corrupted)[0]))  # as written to a file, and read again
            visqol = listener.quality(audio, chain)
            tried.append(Trial(chain, visqol, visqol >= least_visqol))
            if tried[-1].is_acceptable:
                return tried, audio
    return tried, None
