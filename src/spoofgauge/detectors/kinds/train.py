"""The settings under an architecture's `train`."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from spoofgauge.corruptions.parsing import make_recipes
from spoofgauge.corruptions.recipe import Recipe
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.hyperparameters import Hyperparameters
from spoofgauge.settings import Settings


class Augmentation(Settings):
    probability: float = Field(0.5, gt=0, le=1)
    corruptions: dict[str, Any]

    @field_validator("corruptions", mode="before")
    @classmethod
    def _check(cls, given: Any) -> Any:
        given = dict.fromkeys(given) if isinstance(given, list) and all(isinstance(n, str) for n in given) else given
        if not make_recipes(given):
            raise SpoofgaugeError("name at least one corruption, or remove `augment`.")
        return given

    @property
    def recipes(self) -> list[Recipe]:
        return make_recipes(self.corruptions)


class TrainSettings(Settings):
    """Whatever is left out follows the architecture's published recipe."""

    corpus: str | None = None
    start_from: str | None = None  # a checkpoint, or a published detector's name
    epochs: PositiveInt | None = None
    patience: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    micro_batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat | None = None
    genuine_weight: float | None = Field(None, gt=0, lt=1)
    freeze_backbone: bool | None = None
    precision: Literal["auto", "float32", "bfloat16"] | None = None
    seed: int | list[int] | None = None  # a project trains one checkpoint for each of a list
    augment: Augmentation | None = None
    threads: PositiveInt = 8

    @field_validator("seed")
    @classmethod
    def _distinct(cls, given: Any) -> Any:
        if isinstance(given, list) and not 0 < len(set(given)) == len(given):
            raise SpoofgaugeError("list each seed once, as in [1, 2, 3].")
        return given

    def hyperparameters(self, architecture: str) -> Hyperparameters:
        changes = self.model_dump(exclude={"corpus", "start_from", "augment", "threads"}, exclude_none=True)
        return replace(ARCHITECTURES[architecture].hyperparameters, **changes)
