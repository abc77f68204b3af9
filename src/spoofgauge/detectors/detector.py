"""Turn any scorer of windows into a detector that batches, checks every score and names the clip that fails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio, resample
from spoofgauge.detectors.outputs import to_log_odds
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.detectors.window import Window
from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.progress import say

Scores = NDArray[np.float64]
Named = tuple[str, Audio]


class ScorerFailed(Exception):
    """The scorer could not handle a batch. The message completes "the detector ..."."""


class OutOfMemory(ScorerFailed):
    pass


@dataclass
class Detector:
    scorer: Callable[[Sequence[Audio]], Any]
    settings: DetectorSettings
    window: Window
    batch_size: int
    sample_rate: int = SAMPLE_RATE
    threshold: float | None = None  # a score at or above it means genuine

    def score(self, clips: Iterable[ArrayLike], names: Sequence[str] | None = None) -> Scores:
        """Log-odds that each 16 kHz clip is genuine: the mean over all the clip's windows."""
        if isinstance(clips, np.ndarray) and clips.ndim == 1:
            raise SpoofgaugeError("score takes a list of clips. For one clip, write score([audio]).")
        owners: list[int] = []

        def windows() -> Iterator[Named]:
            for number, clip in enumerate(clips):
                name = names[number] if names is not None else f"clip {number}"
                for window in self.window.cover(self._at_own_rate(as_audio(clip, name))):
                    owners.append(number)
                    yield name, window

        scores = np.fromiter(self.score_windows(windows()), np.float64)
        return np.bincount(owners, scores) / np.bincount(owners) if owners else scores

    def cut(self, audio: Audio, seed: int, clip_id: str) -> Audio:
        """The one window that the pipeline scores."""
        return self.window.cut(self._at_own_rate(audio), seed, clip_id)

    def score_windows(self, windows: Iterable[Named]) -> Iterator[float]:
        remaining = iter(windows)
        while batch := list(islice(remaining, self.batch_size)):
            yield from self._score_batch(batch)

    def close(self) -> None:
        """Stop the detector's process, if it has one."""
        getattr(self.scorer, "close", lambda: None)()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _at_own_rate(self, audio: Audio) -> Audio:
        return resample(audio, SAMPLE_RATE, self.sample_rate)

    def _score_batch(self, batch: list[Named]) -> list[float]:
        names = [name for name, _ in batch]
        try:
            returned = self.scorer([window for _, window in batch])
        except ScorerFailed as failure:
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
        return to_log_odds(returned, names, self.settings).tolist()
