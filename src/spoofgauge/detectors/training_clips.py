"""Batches of windows from shards. Memory holds the indexes, never the audio."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from torch.utils.data import DataLoader

from spoofgauge import seeds
from spoofgauge.audio.samples import SAMPLE_RATE, Audio
from spoofgauge.corpora.labels import GENUINE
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
    pending: Recipe | None = None


@dataclass
class ShardClips:
    tars: Sequence[Path]
    window: Window
    seed: int
    workers: int = 0
    augmentations: Sequence[Recipe] = ()
    probability: float = 0
    _columns: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        index = pl.concat(shards.read_index(tar).with_columns(tar=number) for number, tar in enumerate(self.tars))
        # Plain arrays, because polars cannot be used in a forked worker.
        self._columns = {name: index[name].to_numpy() for name in index.columns}

    def __len__(self) -> int:
        return len(self._columns["id"])

    def batches(self, size: int, epoch: int | None) -> Iterator[Batch]:
        order = np.arange(len(self))
        if epoch is not None:
            order = seeds.generator(self.seed, "order", str(epoch)).permutation(order)
        wanted = [(position, epoch) for position in order.tolist()]
        loader: Any = DataLoader(self, size, sampler=wanted, num_workers=self.workers, collate_fn=list)  # type: ignore[arg-type]
        for examples in loader:
            # Neural codecs run here, on the trainer's GPU: on a worker's CPU they would starve it.
            windows = [self._finish(example).audio for example in examples]
            yield np.stack(windows), np.array([example.is_genuine for example in examples], dtype=np.int64)

    def __getitem__(self, wanted: tuple[int, int | None]) -> _Example:
        position, epoch = wanted
        clip = {name: column[position] for name, column in self._columns.items()}
        name = clip["id"] if epoch is None else f"{clip['id']}\0{epoch}"
        example = _Example(shards.read_clip(self.tars[clip["tar"]], clip), name, clip["label"] == GENUINE)
        rng = seeds.generator(self.seed, name, "augment")
        if epoch is not None and rng.random() < self.probability:
            recipe = self.augmentations[int(rng.integers(len(self.augmentations)))]
            example.pending = replace(recipe, levels=(recipe.levels[rng.integers(len(recipe.levels))],))
            stretch = min(len(example.audio), int(AUGMENTED_WINDOWS * (self.window.samples or 0)))
            place = self.window.usual_place(self.seed, f"{name}\0stretch")
            [example.audio] = replace(self.window, samples=stretch).cut(example.audio, [place])
        return example if example.pending and example.pending.is_neural else self._finish(example)

    def _finish(self, example: _Example) -> _Example:
        [audio] = (
            example.pending.apply(example.audio, SAMPLE_RATE, self.seed, example.name)
            if example.pending
            else [example.audio]
        )
        [window] = self.window.cut(audio, [self.window.usual_place(self.seed, example.name)])
        return replace(example, audio=window, pending=None)
