"""Train a detector from its settings, and store the best checkpoint."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil
import torch
from numpy.typing import NDArray

from spoofgauge.corruptions.augment import Augment
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.kinds.published import PublishedSettings
from spoofgauge.detectors.training_clips import ShardClips
from spoofgauge.detectors.training_memory import Activations, activations_of
from spoofgauge.detectors.window import Window
from spoofgauge.devices import best_device
from spoofgauge.metrics import evaluate
from spoofgauge.models.checkpoint_info import CHECKPOINT, CURVES, CheckpointInfo
from spoofgauge.models.hyperparameters import REVISION, Hyperparameters
from spoofgauge.models.networks.base import Network
from spoofgauge.models.training import Trainer, best_epoch, too_large
from spoofgauge.storage.files import digest_file, write_text

WINDOW_SEED = 0  # places the validation windows as `Detector.score` does by default
COPIES_OF_WEIGHTS = 4  # that training adds: gradients, the optimiser's two moments, and the best epoch's


def train_detector(
    name: str, settings: ArchitectureSettings, tars: Mapping[str, Sequence[Path]], folder: Path, state_path: Path
) -> None:
    """`tars` holds the shards of `train` and of `validation`. The checkpoint and curves are written to `folder`."""
    assert settings.train is not None
    hyperparameters, augment = settings.hyperparameters(), settings.train.augment
    torch.manual_seed(hyperparameters.seed)
    network, info = checkpoints.untrained(settings)
    workers, recomputes = torch.get_num_threads() - 1, False
    if best_device().type == "cpu":
        workers //= 4  # the network needs the cores more
        recomputes = _must_recompute(network, hyperparameters, activations_of(settings, info.window))
    window = Window(info.window, info.crop, info.padding)
    drawing = Augment(augment.corruptions, augment.probability, seed=hyperparameters.seed) if augment else None
    train = ShardClips(tars["train"], window, hyperparameters.seed, workers, drawing)
    validation = ShardClips(tars["validation"], window, WINDOW_SEED, workers)
    trainer = Trainer(network, hyperparameters, partial(judge, validation), state_path, name, recomputes)
    history = trainer.fit(train, validation)
    best = best_epoch(history)
    recipe = settings.train.model_dump(include={"corpus", "augment"}) | asdict(hyperparameters)
    run = {"device": trainer.device, "precision": trainer.precision, "threads": torch.get_num_threads()}
    run |= {"revision": REVISION, "torch": torch.__version__, "epochs_run": len(history), "best": best}
    info.threshold, info.training = best["threshold"], recipe | run | {"start_from": _described_start(settings, info)}
    checkpoints.save(folder / CHECKPOINT, network, info)
    write_text(folder / CURVES, pl.DataFrame(history).write_csv())


def _must_recompute(network: Network, hyperparameters: Hyperparameters, activations: Activations) -> bool:
    """Decided beforehand, as is a refusal: without memory, the system kills the job or some other program."""
    free_mb = psutil.virtual_memory().available / 2**20
    learned = network.get_submodule("classifier") if hyperparameters.freeze_backbone else network
    room_mb = free_mb - COPIES_OF_WEIGHTS * sum(weight.nbytes for weight in learned.parameters()) / 2**20
    if (fitting_clips := int(room_mb / activations.recomputed_mb)) < activations.clips:
        memory = f"this machine's {free_mb / 1024:.1f} GB of free memory"
        raise too_large(network, hyperparameters, fitting_clips, memory)
    return activations.are_recomputed(room_mb)


def _described_start(settings: ArchitectureSettings, info: CheckpointInfo) -> dict[str, Any] | None:
    """By its file's name and checksum, without the folder, since checkpoints are shared."""
    if not (start := settings.warm_start()):
        return None
    file = start.inputs()[0].obtain()[0]
    name = start.published if isinstance(start, PublishedSettings) else file.name
    return {"name": name, "digest": digest_file(file), "training": info.training}


def judge(clips: ShardClips, genuine: NDArray[np.float64], fake: NDArray[np.float64]) -> tuple[float, float]:
    """The EER and its threshold, from the scores of the windows of `clips`."""
    result = evaluate(clips.clip_scores(genuine, True), clips.clip_scores(fake, False))
    return result.eer, result.threshold
