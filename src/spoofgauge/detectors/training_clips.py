"""Batches of windows from shards. Memory holds the indexes, never the audio."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from torch.utils.data import DataLoader

from spoofgauge import seeds
from spoofgauge.audio.samples import SAMPLE_RATE, Audio
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corruptions.augment import Augment
from spoofgauge.corruptions.recipe import Recipe
from spoofgauge.detectors.window import Window
from spoofgauge.models.training import Batch
from spoofgauge.storage import shards

AUGMENTED_WINDOWS = 1.5  # how much of a long clip is corrupted: enough to fill a window at the paper's fastest speed


@dataclass
class _Example:
    audio: Audio
    name: str  # what its randomness comes from
    is_genuine: bool
    places: Sequence[float]  # of its windows
    pending: Recipe | None = None


@dataclass
class ShardClips:
    tars: Sequence[Path]
    window: Window
    seed: int
    workers: int = 0
    augment: Augment | None = None
    _columns: dict[str, Any] = field(init=False)
    _windows_by_clip: dict[bool, list[int]] = field(init=False)  # in the last pass, for genuine clips and for fakes

    def __post_init__(self) -> None:
        index = pl.concat(shards.read_index(tar).with_columns(tar=number) for number, tar in enumerate(self.tars))
        index = index.sort("group", "id")  # so that the order does not depend on the shards
        # Plain arrays, because polars cannot be used in a forked worker.
        self._columns = {name: index[name].to_numpy() for name in index.columns}

    def __len__(self) -> int:
        return len(self._columns["id"])

    def batches(self, size: int, epoch: int | None) -> Iterator[Batch]:
        """One window of each clip for a training epoch. For none, every window that scoring would take."""
        labelled = self._windows(size, epoch)
        while batch := list(islice(labelled, size)):
            windows, labels = zip(*batch, strict=True)
            yield np.stack(windows), np.array(labels, dtype=np.int64)

    def clip_scores(self, window_scores: NDArray[np.float64], is_genuine: bool) -> NDArray[np.float64]:
        """The mean for each clip of a class, as in scoring, from the scores of its windows in the last pass."""
        counts = np.array(self._windows_by_clip[is_genuine], dtype=np.int64)
        return np.add.reduceat(window_scores, np.cumsum(counts) - counts) / counts

    def _windows(self, size: int, epoch: int | None) -> Iterator[tuple[Audio, bool]]:
        order = np.arange(len(self))
        if epoch is not None:
            order = seeds.generator(self.seed, "order", str(epoch)).permutation(order)
        wanted = [(position, epoch) for position in order.tolist()]
        self._windows_by_clip = {True: [], False: []}
        loader: Any = DataLoader(self, size, sampler=wanted, num_workers=self.workers, collate_fn=list)  # type: ignore[arg-type]
        for examples in loader:
            # Neural codecs run here, on the trainer's GPU: on a worker's CPU they would starve it.
            for example in map(self._corrupted, examples):
                self._windows_by_clip[example.is_genuine].append(len(example.places))
                yield from ((window, example.is_genuine) for window in self.window.cut(example.audio, example.places))

    def __getitem__(self, wanted: tuple[int, int | None]) -> _Example:
        position, epoch = wanted
        clip = {name: column[position] for name, column in self._columns.items()}
        audio, is_genuine = shards.read_clip(self.tars[clip["tar"]], clip), clip["label"] == GENUINE
        if epoch is None:
            return _Example(
                audio, clip["id"], is_genuine, self.window.places(audio, SAMPLE_RATE, self.seed, clip["id"])
            )
        name = f"{clip['id']}\0{epoch}"
        drawn = self.augment.draw(name) if self.augment else None
        if drawn:
            stretch = replace(self.window, samples=min(len(audio), int(AUGMENTED_WINDOWS * (self.window.samples or 0))))
            [audio] = stretch.cut(audio, self._one_place(stretch, audio, f"{name}\0stretch"))
        example = _Example(audio, name, is_genuine, self._one_place(self.window, audio, name), drawn)
        return example if drawn and drawn.is_neural else self._corrupted(example)

    def _one_place(self, window: Window, clean: Audio, name: str) -> list[float]:
        """A place that holds speech. Of a long recording's several, each epoch draws another."""
        places = window.places(clean, SAMPLE_RATE, self.seed, name)
        return [places[int(seeds.fraction(self.seed, name, "place") * len(places))]]

    def _corrupted(self, example: _Example) -> _Example:
        audio = self.augment.apply(example.pending, example.audio, example.name) if self.augment else example.audio
        return replace(example, audio=audio, pending=None)
