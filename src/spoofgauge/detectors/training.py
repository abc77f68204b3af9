"""Train a detector from its settings, and store the best checkpoint."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from spoofgauge.corruptions.augment import Augment
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.training_clips import ShardClips
from spoofgauge.detectors.window import Window
from spoofgauge.devices import best_device
from spoofgauge.metrics import evaluate
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.checkpoint_info import CHECKPOINT, CURVES
from spoofgauge.models.training import Trainer, best_epoch
from spoofgauge.storage.files import write_text


def train_detector(
    name: str,
    settings: ArchitectureSettings,
    tars: Mapping[str, Sequence[Path]],
    window_seed: int,
    folder: Path,
    state_path: Path,
) -> None:
    """`tars` holds the shards of `train` and of `validation`. The checkpoint and curves are written to `folder`."""
    assert settings.architecture is not None and settings.train is not None
    hyperparameters, augment = settings.train.hyperparameters(settings.architecture), settings.train.augment
    workers = torch.get_num_threads() - 1
    if best_device().type == "cpu":
        workers //= 4  # the network needs the cores more
        micro_batch_size = hyperparameters.micro_batch_size or ARCHITECTURES[settings.architecture].cpu_micro_batch
        hyperparameters = replace(hyperparameters, micro_batch_size=micro_batch_size)
    torch.manual_seed(hyperparameters.seed)
    network, info = checkpoints.untrained(settings)
    window = Window(info.window, settings.crop, settings.padding)
    drawing = Augment(augment.corruptions, augment.probability, seed=hyperparameters.seed) if augment else None
    train = ShardClips(tars["train"], window, hyperparameters.seed, workers, drawing)
    validation = ShardClips(tars["validation"], window, window_seed, workers)
    trainer = Trainer(network, hyperparameters, partial(judge, validation), state_path, name)
    history = trainer.fit(train, validation)
    best = best_epoch(history)
    info.threshold, info.crop, info.padding = best["threshold"], settings.crop, settings.padding
    info.training = settings.train.model_dump(include={"corpus", "augment"}) | asdict(hyperparameters)
    info.training |= {"device": trainer.device, "precision": trainer.precision, "best": best}
    checkpoints.save(folder / CHECKPOINT, network, info)
    write_text(folder / CURVES, pl.DataFrame(history).write_csv())


def judge(clips: ShardClips, genuine: NDArray[np.float64], fake: NDArray[np.float64]) -> tuple[float, float]:
    """The EER and its threshold, from the scores of the windows of `clips`."""
    result = evaluate(clips.clip_scores(genuine, True), clips.clip_scores(fake, False))
    return result.eer, result.threshold
