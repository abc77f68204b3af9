"""One of the built-in networks, with a checkpoint or to be trained."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.inputs import Input, files_input, weights_input
from spoofgauge.detectors.kinds.published import PublishedSettings
from spoofgauge.detectors.kinds.torch_kind import TorchKind
from spoofgauge.detectors.kinds.train import TrainSettings
from spoofgauge.detectors.published import PUBLISHED
from spoofgauge.detectors.window import Window
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.models.architectures import ARCHITECTURES, WHISPER_SIZES
from spoofgauge.models.checkpoint_info import read_info
from spoofgauge.models.hyperparameters import Hyperparameters
from spoofgauge.storage.weights import Weights


class ArchitectureSettings(TorchKind):
    kind = "architecture"
    _STAND_FOR_CONTENT = ("checkpoint", "backbone", "size", "train")

    architecture: str
    checkpoint: str | None = None
    backbone: str | None = None
    size: str | None = None
    train: TrainSettings | None = None
    authors_input: bool | None = None

    @field_validator("train", mode="before")
    @classmethod
    def _corpus_alone(cls, given: Any) -> Any:
        return {"corpus": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_architecture(self) -> Self:
        architecture = self.architecture
        if architecture not in ARCHITECTURES:
            raise unknown("architecture", architecture, ARCHITECTURES)
        self._check_window_limits(architecture, *ARCHITECTURES[architecture].window_limits)
        if self.checkpoint and self.train:
            raise SpoofgaugeError("to go on training a checkpoint, name it as `start_from` under `train`.")
        if (name := self.train and self.train.start_from) in PUBLISHED:
            its_architecture = PUBLISHED[name].design.architecture
            if its_architecture != architecture:
                remedy = f"Write `architecture: {its_architecture}`." if its_architecture else "It cannot be trained."
                raise SpoofgaugeError(f"the published {name} is no {architecture} network. {remedy}")
        frozen = self.train and self.train.freeze_backbone
        if not ARCHITECTURES[architecture].backbone and (self.backbone or self.authors_input or frozen):
            raise SpoofgaugeError(f"{architecture} has no pretrained backbone. Remove the settings about one.")
        if self.size and (architecture != "whisper" or self.backbone):
            raise SpoofgaugeError("size chooses among OpenAI's Whisper models. Remove it, and name a backbone.")
        if self.size and self.size not in WHISPER_SIZES:
            raise unknown("size", self.size, WHISPER_SIZES)
        return self

    def open(self, given_card: bool = False) -> Detector:
        from spoofgauge.detectors import checkpoints

        for needed in self._network_inputs() if self.checkpoint else ():
            needed.obtain()
        self._check_card(given_card)
        network, info = checkpoints.load(self)
        window = self._as_declared(Window(info.window, info.crop, info.padding))
        detector = self._network_detector(network, window, ARCHITECTURES[self.architecture].cpu_scoring_batch)
        if self.threshold is None and not self.enhance:  # the checkpoint's was set on audio as it came
            detector.threshold = detector.checkpoint_threshold = info.threshold
        return detector

    def inputs(self) -> list[Input]:
        """Before training, the weights that it starts from; the corpus and the augmentation are the caller's to add."""
        if start := self.warm_start():
            return start.inputs()
        network = self._network_inputs()
        return [*network[:1], *super().inputs(), *network[1:]] if self.checkpoint else [*super().inputs(), *network]

    def scoring_settings(self) -> dict[str, Any]:
        named = {"architecture": self.architecture, "revision": ARCHITECTURES[self.architecture].revision}
        has_own_window = self.checkpoint or self.warm_start()
        return super().scoring_settings() | named | (self.declared_window() if has_own_window else {})

    def seconds_per_window(self, on_gpu: bool = False) -> float:
        entry = ARCHITECTURES[self.architecture]
        return (entry.gpu_window_s if on_gpu else entry.cpu_window_s) * WHISPER_SIZES[self.size or "small"]

    def defaults(self) -> dict[str, Any]:
        found, train = super().defaults(), self.train or TrainSettings()
        if self.checkpoint or train.start_from:  # which says for itself how it listens
            found = {name: value for name, value in found.items() if name not in ("crop", "padding")}
        if self.checkpoint:
            return found
        recipe = asdict(self.hyperparameters())
        left_out = {name: value for name, value in recipe.items() if name not in train.model_fields_set}
        return found | {"train": left_out | train.defaults()}

    def hyperparameters(self) -> Hyperparameters:
        return (self.train or TrainSettings()).hyperparameters(self.architecture)

    def warm_start(self) -> "PublishedSettings | ArchitectureSettings | None":
        """The detector whose weights training starts from."""
        name = self.train and self.train.start_from
        if not name:
            return None
        if name in PUBLISHED:
            return PublishedSettings(published=name, files=self.files)
        return self.with_checkpoint(Path(name))

    def with_checkpoint(self, path: Path) -> Self:
        """The same detector, once it has been trained."""
        return self.model_copy(update={"checkpoint": str(path), "train": None})

    def trained_on(self) -> tuple[str, ...]:
        return start.trained_on() if (start := self.warm_start()) else ()

    def is_foreign(self) -> bool:
        if start := self.warm_start():
            return start.is_foreign()
        if self.checkpoint is None:
            return False
        path = Path(self.checkpoint).expanduser()
        # One that is not here is taken for ours if it could be.
        return read_info(path) is None if path.is_file() else path.suffix != ".safetensors"

    def backbone_weights(self) -> Weights | None:
        """What must be fetched for the backbone: all of it to train, its dimensions to read the authors' files."""
        default = ARCHITECTURES[self.architecture].backbone
        if default is None:
            return None
        source = self.backbone or (f"openai/whisper-{self.size}" if self.size else default)
        return Weights(source, ("config.json",)) if self.checkpoint else Weights(source)

    def _network_inputs(self) -> list[Input]:
        backbone = self.backbone_weights()
        if self.checkpoint is None:
            return [weights_input(backbone)] if backbone else []
        is_here = Path(self.checkpoint).expanduser().is_file()
        # One of ours describes its backbone itself.
        beside = [weights_input(backbone, is_here)] if (self.is_foreign() or not is_here) and backbone else []
        return [files_input(self.checkpoint), *beside]
