"""Turn any scorer of windows into a detector that batches, checks every score and names the clip that fails."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from itertools import islice, starmap
from numbers import Integral
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio, resample
from spoofgauge.detectors.outputs import Meaning, Scores, raw_scores
from spoofgauge.detectors.scorer import OutOfMemory, Scorer, ScorerFailed, SomethingMissing
from spoofgauge.detectors.window import Window
from spoofgauge.errors import DetectorAbsent, SpoofgaugeError, some
from spoofgauge.progress import say

Named = tuple[str, Audio]

REVISION = 2  # of the windows and the log-odds: raise it when either changes
LOWEST_RATE, HIGHEST_RATE = 4_000, 384_000
_MOST_BATCH_SAMPLES = 64_000_000  # 256 MB, however long the windows are


@dataclass(frozen=True)
class Heard:
    """One condition of one clip."""

    name: str  # for messages
    audio: Audio
    sample_rate: int
    places: tuple[float, ...]  # what `Window.places` found on the clean clip


@dataclass
class Detector:
    scorer: Scorer
    window: Window
    batch_size: int
    meaning: Meaning
    threshold: float | None = None  # a score at or above it means genuine
    is_random: bool = False  # on purpose
    checkpoint_threshold: float | None = None  # `threshold` too, unless the user gave one
    enhance: Callable[[Audio, int], Audio] | None = None  # of each whole clip, at the detector's rate
    _has_scored: bool = field(default=False, init=False, repr=False)

    @property
    def sample_rate(self) -> int:
        return self.window.sample_rate

    def score(
        self,
        clips: Iterable[ArrayLike],
        sample_rate: int = SAMPLE_RATE,
        ids: Sequence[str] | None = None,
        seed: int = 0,
    ) -> Scores:
        """Log-odds that each clip is genuine. With a study's ids and seed, these are the study's scores."""
        if getattr(clips, "ndim", None) == 1:
            raise SpoofgaugeError("score takes a list of clips. For one clip, write score([audio]).")
        if not isinstance(sample_rate, Integral) or not LOWEST_RATE <= sample_rate <= HIGHEST_RATE:
            raise SpoofgaugeError(f"sample_rate is a whole number of Hz, such as 16000; not {sample_rate!r}.")
        if ids is not None and isinstance(clips, Sized) and len(clips) != len(ids):
            raise SpoofgaugeError(f"there are {len(clips)} clips and {len(ids)} ids. Give one id for each clip.")

        def heard(number: int, clip: ArrayLike) -> Heard:
            # Not the clip's number: its score would then depend on the order of the list.
            clip_id = "" if ids is None else str(ids[number])
            name = clip_id or f"clip {number}"
            audio = as_audio(clip, name)
            return Heard(name, audio, sample_rate, self.window.places(audio, sample_rate, seed, clip_id))

        return np.fromiter(self.hear(starmap(heard, enumerate(clips))), np.float64)

    def hear(self, items: Iterable[Heard]) -> Iterator[float]:
        """The score of each item, in order: the mean over its windows. Memory holds one clip and one batch."""
        counts: deque[int] = deque()

        def windows() -> Iterator[Named]:
            for item in items:
                counts.append(len(item.places))
                audio = resample(item.audio, item.sample_rate, self.sample_rate)
                try:
                    audio = self.enhance(audio, self.sample_rate) if self.enhance else audio
                except SpoofgaugeError as error:
                    raise SpoofgaugeError(f"on {item.name}, {error}") from error.__cause__
                for place in item.places:
                    yield item.name, self.window.cut(audio, [place])[0]

        scores = self.score_windows(windows())
        for first in scores:
            yield fmean([first, *islice(scores, counts.popleft() - 1)])

    def score_windows(self, windows: Iterable[Named]) -> Iterator[float]:
        batch: list[Named] = []
        samples = 0
        for name, window in windows:
            batch.append((name, window))
            samples += len(window)
            if len(batch) >= self.batch_size or samples >= _MOST_BATCH_SAMPLES:
                yield from self._score_batch(batch)
                batch, samples = [], 0
        if batch:
            yield from self._score_batch(batch)

    def close(self) -> None:
        """Stop the detector's process, if it has one."""
        self.scorer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _score_batch(self, batch: list[Named]) -> list[float]:
        names = [name for name, _ in batch]
        try:
            returned = self.scorer([window for _, window in batch])
        except ScorerFailed as failure:
            if isinstance(failure, SomethingMissing) and not self._has_scored:
                raise DetectorAbsent(f"the detector {failure}") from None
            if len(batch) == 1:
                raise SpoofgaugeError(f"on {names[0]}, the detector {failure}") from None
            half = len(batch) // 2
            if isinstance(failure, OutOfMemory):
                self.batch_size = half
                say(f"Out of GPU memory; going on with batches of {half}.")
                return list(self.score_windows(batch))
            # Halving finds the clip at fault, if a single one is.
            self._score_batch(batch[:half])
            self._score_batch(batch[half:])
            raise SpoofgaugeError(f"on the batch of {some(names, 3)}, the detector {failure}") from None
        self._has_scored = True
        return self.meaning.log_odds(raw_scores(returned), names).tolist()
