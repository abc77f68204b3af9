"""The training loop. It takes batches of arrays and imports only torch and numpy."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from spoofgauge import seeds
from spoofgauge.devices import best_device, device_name, exact_arithmetic, has_bfloat16, is_out_of_memory, must_fit
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.cpu.learning import quick_linear_layers
from spoofgauge.models.hyperparameters import Hyperparameters
from spoofgauge.models.networks.base import Network, log_odds
from spoofgauge.models.recomputing import batch_norms, recomputing, saved_statistics
from spoofgauge.progress import say, track
from spoofgauge.storage.files import atomic

SAVE_EVERY_S = 30  # the state is four times the weights, and writing it can take longer than a short epoch
LEAST_GAIN = 0.001  # the loss on clips that are all told apart creeps down for ever

Batch = tuple[NDArray[np.float32], NDArray[np.int64]]  # windows, and 1 for each that is genuine
# The equal error rate and its threshold, from the scores of genuine and of fake clips.
Judge = Callable[[NDArray[np.float64], NDArray[np.float64]], tuple[float, float]]


class Clips(Protocol):
    def __len__(self) -> int: ...

    def batches(self, size: int, epoch: int | None) -> Iterable[Batch]:
        """Shuffled and augmented for a training epoch; plain and in order for none."""


@dataclass
class Trainer:
    network: Network
    hyperparameters: Hyperparameters
    judge: Judge
    state_path: Path  # where a killed run finds the epochs that it had finished
    name: str = "training"
    recomputes: bool = False  # it saves memory and changes no weight; a full card switches it on

    def __post_init__(self) -> None:
        self._device, asked = best_device(), self.hyperparameters.precision
        can_mix = has_bfloat16(self._device)
        self._mixed = asked == "bfloat16" or (asked == "auto" and self._device.type == "cuda" and can_mix)
        self.device, self.precision = device_name(self._device), "bfloat16" if self._mixed else "float32"
        if self._mixed and not can_mix:
            raise SpoofgaugeError(f"this device ({self.device}) has no bfloat16. Remove `precision` from `train`.")

    def fit(self, train: Clips, validation: Clips) -> list[dict[str, Any]]:
        """Leave the network with its best weights on validation data, and return a record of each epoch."""
        with (
            exact_arithmetic(),
            quick_linear_layers(self.network),
            must_fit("the model, even with one clip at a time,"),
        ):
            return self._fit(train, validation)

    def _fit(self, train: Clips, validation: Clips) -> list[dict[str, Any]]:
        self._prepare()
        history, best = self._resume()
        saved_at = time.monotonic()
        while (epoch := len(history)) < self.hyperparameters.epochs and not self._has_converged(history):
            # Seeded anew each epoch, so that a resumed run equals an undisturbed one.
            torch.manual_seed(int(seeds.generator(self.hyperparameters.seed, "epoch", str(epoch)).integers(2**63)))
            record = {"epoch": epoch + 1, "train_loss": self._train_epoch(train, epoch), **self._validate(validation)}
            history.append(record)
            if record is best_epoch(history):
                best = {name: tensor.to("cpu", copy=True) for name, tensor in self.network.state_dict().items()}
            if time.monotonic() - saved_at >= SAVE_EVERY_S:
                self._save(history, best)
                saved_at = time.monotonic()
            say(
                f"{self.name}: epoch {epoch + 1} of {self.hyperparameters.epochs}, loss {record['train_loss']:.3f}, "
                f"validation EER {record['validation_eer']:.1%}"
            )
        self.network.load_state_dict(best)
        return history

    def _prepare(self) -> None:
        hyperparameters = self.hyperparameters
        self.network.to(self._device)
        if hyperparameters.freeze_backbone:
            self.network.get_submodule("backbone").requires_grad_(False)
        learned = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        kind = torch.optim.AdamW if hyperparameters.optimiser == "adamw" else torch.optim.Adam
        self._optimiser = kind(
            learned, hyperparameters.learning_rate, weight_decay=hyperparameters.weight_decay, fused=True
        )
        self._class_weights = torch.tensor(
            [1 - hyperparameters.genuine_weight, hyperparameters.genuine_weight], device=self._device
        )

    def _has_converged(self, history: list[dict[str, Any]]) -> bool:
        patience = self.hyperparameters.patience
        if patience is None or len(history) <= patience:
            return False
        figures = np.array([(record["validation_eer"], record["validation_loss"]) for record in history])
        return bool(np.all(figures[:-patience].min(axis=0) - figures[-patience:].min(axis=0) < LEAST_GAIN))

    def _save(self, history: list[dict[str, Any]], best: dict[str, Any]) -> None:
        state = {"network": self.network.state_dict(), "optimiser": self._optimiser.state_dict()}
        with atomic(self.state_path) as partial:
            torch.save(state | {"history": history, "best": best}, partial)

    def _resume(self) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        if not self.state_path.is_file():
            return [], {}
        state = torch.load(self.state_path, map_location="cpu", weights_only=True)
        self.network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        say(f"{self.name}: resuming after epoch {len(state['history'])}")
        return state["history"], state["best"]

    def _train_epoch(self, clips: Clips, epoch: int) -> float:
        self.network.train()
        if self.hyperparameters.freeze_backbone:
            self.network.get_submodule("backbone").eval()
        steps = math.ceil(len(clips) / self.hyperparameters.batch_size)
        batches = track(clips.batches(self.hyperparameters.batch_size, epoch), steps, f"{self.name}, epoch {epoch + 1}")
        total = 0.0
        for step, batch in enumerate(batches):
            for group in self._optimiser.param_groups:
                group["lr"] = learning_rate(self.hyperparameters, (epoch + step / steps) / self.hyperparameters.epochs)
            loss = self._gradients(batch)
            if not math.isfinite(loss):
                raise SpoofgaugeError(f"the loss became {loss} in epoch {epoch + 1}. Lower learning_rate.")
            self._optimiser.step()
            total += loss * len(batch[1])
        return total / len(clips)

    def _gradients(self, batch: Batch) -> float:
        """A batch is never split to make it fit, since batch norms and dropout would then give other weights."""
        windows, labels = (torch.from_numpy(array).to(self._device) for array in batch)
        loss = self._loss_if_it_fits(windows, labels)
        if loss is None and not self.recomputes:
            say(f"{self.name}: out of GPU memory; recomputing activations from here on, which gives the same weights")
            self.recomputes = True
            loss = self._loss_if_it_fits(windows, labels)
        if loss is not None:
            return loss
        clips = min(len(labels), self.hyperparameters.clips_at_once) // 2
        while clips and self._loss_if_it_fits(windows[:clips], labels[:clips]) is None:
            clips //= 2
        raise too_large(self.network, self.hyperparameters, clips, "the GPU's free memory")

    def _loss_if_it_fits(self, windows: Tensor, labels: Tensor) -> float | None:
        """A try that fails leaves no trace in the batch norms or the random numbers."""
        generator: Any = torch.cuda if self._device.type == "cuda" else torch
        random_state, restore_statistics = generator.get_rng_state(), saved_statistics(self.network)
        self._optimiser.zero_grad()
        try:
            return self._accumulate(windows, labels)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        generator.set_rng_state(random_state)
        restore_statistics()
        return None

    def _accumulate(self, windows: Tensor, labels: Tensor) -> float:
        total, size = 0.0, self.hyperparameters.clips_at_once
        for part, its_labels in zip(windows.split(size), labels.split(size), strict=True):
            with (
                torch.autocast(self._device.type, torch.bfloat16, enabled=self._mixed),
                recomputing(self.network) if self.recomputes else nullcontext(),
            ):
                outputs = self.network(part)
            loss = cross_entropy(outputs, its_labels, self._class_weights, reduction="sum")
            loss = loss / self._class_weights[labels].sum()
            restore_statistics = saved_statistics(self.network) if self.recomputes else lambda: None
            loss.backward()
            restore_statistics()
            total += loss.item()
        return total

    @torch.no_grad()
    def _validate(self, clips: Clips) -> dict[str, float]:
        self.network.eval()
        batches = [
            (self.network(torch.from_numpy(windows).to(self._device)).cpu(), torch.from_numpy(labels))
            for windows, labels in clips.batches(self.hyperparameters.clips_at_once, None)
        ]
        outputs, labels = (torch.cat(column) for column in zip(*batches, strict=True))
        scores = log_odds(outputs).double()
        eer, threshold = self.judge(scores[labels == 1].numpy(), scores[labels == 0].numpy())
        return {"validation_loss": cross_entropy(outputs, labels).item(), "validation_eer": eer, "threshold": threshold}


def too_large(network: Network, hyperparameters: Hyperparameters, fitting_clips: int, memory: str) -> SpoofgaugeError:
    if fitting_clips < 1:
        return SpoofgaugeError(f"not even one clip at a time fits {memory}. Use a smaller model, or more memory.")
    caveat = ", though batch norms then see only that many" if batch_norms(network) else ""
    return SpoofgaugeError(
        f"{hyperparameters.clips_at_once} clips at a time do not fit {memory}, and {fitting_clips} do. Under `train`, "
        f"set `batch_size: {fitting_clips}`; or `micro_batch_size: {fitting_clips}` to keep the batch{caveat}."
    )


def best_epoch(history: list[dict[str, Any]]) -> dict[str, Any]:
    return min(history, key=lambda record: (record["validation_eer"], record["validation_loss"]))


def learning_rate(hyperparameters: Hyperparameters, progress: float) -> float:
    final = (
        hyperparameters.learning_rate
        if hyperparameters.final_learning_rate is None
        else hyperparameters.final_learning_rate
    )
    return final + (hyperparameters.learning_rate - final) * (1 + math.cos(math.pi * progress)) / 2
