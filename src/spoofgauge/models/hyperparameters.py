"""The numbers that a training run follows."""

from dataclasses import dataclass
from typing import Literal

REVISION = 3  # raise it when training gives other weights from the same clips; it is part of the cache key


@dataclass(frozen=True)
class Hyperparameters:
    epochs: int
    batch_size: int
    learning_rate: float
    final_learning_rate: float | None  # reached along half a cosine; none keeps the rate constant
    optimiser: Literal["adam", "adamw"]
    weight_decay: float
    genuine_weight: float  # of the loss; fakes weigh the rest of 1
    micro_batch_size: int | None = None  # gradients of this many clips at a time add up to a batch
    freeze_backbone: bool = False
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    seed: int = 1234
    patience: int | None = None  # epochs without a gain on validation data, after which it stops

    @property
    def clips_at_once(self) -> int:
        return min(self.batch_size, self.micro_batch_size or self.batch_size)
