"""How a user describes a detector, in params.yaml or to `load_detector`."""

import math
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from spoofgauge import plugins
from spoofgauge.corruptions.recipe import Recipe, make_recipes
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.models.architectures import ARCHITECTURES, WHISPER_SIZES
from spoofgauge.models.hyperparameters import Hyperparameters
from spoofgauge.settings import Settings
from spoofgauge.storage.weights import Weights

_WINDOW = {"window", "crop", "padding", "batch_size", "threads"}
_SCORES = {"higher_means", "output"}
_OWN_CODE = _WINDOW | _SCORES | {"sample_rate", "timeout_s", "files"}
# The ways to define a detector, and the further settings that each understands.
KINDS = {
    "architecture": _WINDOW | {"checkpoint", "backbone", "size", "train", "precision", "authors_input"},
    "python": _OWN_CODE | {"genuine_column"},
    "onnx": _OWN_CODE | {"genuine_column"},
    "command": _OWN_CODE,
    "huggingface": _WINDOW | {"genuine_label", "precision"},
    "scores": _SCORES,
}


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
    epochs: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    micro_batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat | None = None
    genuine_weight: float | None = Field(None, gt=0, lt=1)
    freeze_backbone: bool | None = None
    precision: Literal["auto", "float32", "bfloat16"] | None = None
    seed: int | None = None
    augment: Augmentation | None = None
    threads: PositiveInt = 8

    def hyperparameters(self, architecture: str) -> Hyperparameters:
        changes = self.model_dump(exclude={"corpus", "augment", "threads"}, exclude_none=True)
        return replace(ARCHITECTURES[architecture].hyperparameters, **changes)


class DetectorSettings(Settings):
    architecture: str | None = None
    python: str | None = None
    onnx: str | None = None
    command: list[str] | None = Field(None, min_length=1)
    huggingface: str | None = None
    scores: str | None = None

    checkpoint: str | None = None
    backbone: str | None = None
    size: str | None = None
    train: TrainSettings | None = None
    authors_input: bool | None = None
    precision: Literal["float32", "bfloat16"] = "float32"

    window: int | str | None = None  # samples at the detector's own rate, or "whole"
    crop: Literal["seeded", "start"] = "seeded"
    padding: Literal["repeat", "zeros"] = "repeat"
    sample_rate: int = Field(16_000, ge=4_000, le=192_000)

    higher_means: Literal["genuine", "fake"] = "genuine"
    output: Literal["log_odds", "probability"] = "log_odds"
    genuine_column: Literal[0, 1] | None = None
    genuine_label: str | None = None
    threshold: float | None = None

    files: list[str] = Field(default_factory=list)
    timeout_s: PositiveFloat | None = None
    batch_size: PositiveInt | None = None
    threads: PositiveInt | None = None

    @field_validator("train", mode="before")
    @classmethod
    def _corpus_alone(cls, given: Any) -> Any:
        return {"corpus": given} if isinstance(given, str) else given

    @field_validator("files", mode="before")
    @classmethod
    def _one_file(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise SpoofgaugeError(f"give exactly one of {', '.join(KINDS)}.")
        if (
            stray := self.model_dump(exclude_defaults=True).keys()
            - KINDS[self.kind]
            - {self.kind, "threshold", "files"}
        ):
            raise SpoofgaugeError(f"{', '.join(sorted(stray))} does not apply with `{self.kind}`. Remove it.")
        if self.window not in (None, "whole") and not (isinstance(self.window, int) and 1000 <= self.window <= 10**7):
            raise SpoofgaugeError(f"window is a number of samples, such as 64000, or `whole`; not {self.window!r}.")
        if self.genuine_column is not None and self.higher_means == "fake":
            raise SpoofgaugeError("genuine_column already gives the direction. Remove higher_means.")
        if self.output == "probability" and self.threshold is not None and not 0 < self.threshold < 1:
            raise SpoofgaugeError("the threshold of a probability lies between 0 and 1. Correct it.")
        if self.python:
            plugins.split_target(self.python)
        if self.architecture is not None:
            self._check_architecture(self.architecture)
        return self

    def _check_architecture(self, architecture: str) -> None:
        if architecture not in ARCHITECTURES:
            raise unknown("architecture", architecture, ARCHITECTURES)
        shortest, longest = ARCHITECTURES[architecture].window_limits
        if self.window is not None and not (isinstance(self.window, int) and shortest <= self.window <= longest):
            raise SpoofgaugeError(f"{architecture} takes a window of {shortest} to {longest} samples. Change window.")
        if self.checkpoint and self.train:
            raise SpoofgaugeError("give checkpoint or train, not both.")
        frozen = self.train and self.train.freeze_backbone
        if not ARCHITECTURES[architecture].backbone and (self.backbone or self.authors_input or frozen):
            raise SpoofgaugeError(f"{architecture} has no pretrained backbone. Remove the settings about one.")
        if self.size and (architecture != "whisper" or self.backbone):
            raise SpoofgaugeError("size chooses among OpenAI's Whisper models. Remove it, and name a backbone.")
        if self.size and self.size not in WHISPER_SIZES:
            raise unknown("size", self.size, WHISPER_SIZES)

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    def declared_window(self) -> dict[str, Any]:
        return self.model_dump(include={"window", "crop", "padding"}, exclude_unset=True, exclude_none=True)

    def threshold_in_log_odds(self) -> float | None:
        """Users give `threshold` on the scale of their detector's own output."""
        if self.threshold is None:
            return None
        value = math.log(self.threshold / (1 - self.threshold)) if self.output == "probability" else self.threshold
        return -value if self.higher_means == "fake" else value

    def backbone_weights(self) -> Weights | None:
        """What must be fetched for the backbone: all of it to train, its dimensions to read the authors' files."""
        default = ARCHITECTURES[self.architecture].backbone if self.architecture else None
        if default is None:
            return None
        source = self.backbone or (f"openai/whisper-{self.size}" if self.size else default)
        return (
            Weights(source, ("config.json",), optional=("preprocessor_config.json",))
            if self.checkpoint
            else Weights(source)
        )
