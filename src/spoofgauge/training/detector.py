"""Train a detector from its settings, and store the best checkpoint."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.card import CHECKPOINT, CURVES
from spoofgauge.detectors.catalogue import ARCHITECTURES
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.detectors.window import Window
from spoofgauge.files import write_text
from spoofgauge.memory import reuse_freed_memory
from spoofgauge.metrics import evaluate
from spoofgauge.tensors import best_device
from spoofgauge.training.data import ShardClips
from spoofgauge.training.loop import Trainer, best_epoch


def train_detector(
    name: str,
    settings: DetectorSettings,
    tars: Mapping[str, Sequence[Path]],
    window_seed: int,
    folder: Path,
    state_path: Path,
) -> None:
    """`tars` holds the shards of `train` and of `validation`. The checkpoint and curves are written to `folder`."""
    assert settings.architecture is not None and settings.train is not None
    recipe, augment = settings.train.recipe(settings.architecture), settings.train.augment
    workers = torch.get_num_threads() - 1
    if best_device().type == "cpu":
        reuse_freed_memory()
        workers //= 4  # the network needs the cores more
        micro_batch_size = recipe.micro_batch_size or ARCHITECTURES[settings.architecture].cpu_micro_batch
        recipe = replace(recipe, micro_batch_size=micro_batch_size)
    torch.manual_seed(recipe.seed)
    network, card = checkpoints.untrained(settings)
    window = Window(card.window, settings.crop, settings.padding)
    drawn = (augment.recipes, augment.probability) if augment else ((), 0.0)
    train = ShardClips(tars["train"], window, recipe.seed, workers, *drawn)
    validation = ShardClips(tars["validation"], window, window_seed, workers)
    history = Trainer(network, recipe, judge, state_path, name).fit(train, validation)
    best = best_epoch(history)
    card.threshold, card.crop, card.padding = best["threshold"], settings.crop, settings.padding
    card.training = settings.train.model_dump(include={"corpus", "augment"}) | asdict(recipe) | {"best": best}
    checkpoints.save(folder / CHECKPOINT, network, card)
    write_text(folder / CURVES, pl.DataFrame(history).write_csv())


def judge(genuine: NDArray[np.float64], fake: NDArray[np.float64]) -> tuple[float, float]:
    result = evaluate(genuine, fake)
    return result.eer, result.threshold
