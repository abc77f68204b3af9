"""A detector from the catalogue, by name."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.inputs import Input, files_input
from spoofgauge.detectors.kinds.torch_kind import TorchKind
from spoofgauge.detectors.published import PUBLISHED, Published
from spoofgauge.detectors.published.sources import OnHub
from spoofgauge.errors import DetectorAbsent, SpoofgaugeError, unknown

_GPU_GAIN = 100  # over one core, roughly


class PublishedSettings(TorchKind):
    kind = "published"
    _STAND_FOR_CONTENT = ("checkpoint", "revision")

    published: str
    checkpoint: str | None = None
    revision: str | None = None

    @model_validator(mode="after")
    def _check_entry(self) -> Self:
        if self.published not in PUBLISHED:
            raise unknown("published detector", self.published, PUBLISHED)
        self._check_window_limits(self.published, *self._entry.design.window_limits)
        if self.revision and (self.checkpoint or not isinstance(self._entry.source, OnHub)):
            raise SpoofgaugeError("revision chooses among the files on the hub, and these are not from there.")
        return self

    def open(self, given_card: bool = False) -> Detector:
        design, file = self._entry.design, self._file()
        self._check_card(given_card)
        return self._network_detector(design.load(file), self._as_declared(design.window), design.cpu_batch)

    def inputs(self) -> list[Input]:
        return [self._weights(), *super().inputs()]

    def scoring_settings(self) -> dict[str, Any]:
        named = {"published": self.published, "revision": self._entry.design.revision}
        return super().scoring_settings() | named | self.declared_window()

    def seconds_per_window(self, on_gpu: bool = False) -> float:
        return self._entry.cpu_window_s / (_GPU_GAIN if on_gpu else 1)

    def trained_on(self) -> tuple[str, ...]:
        return self._entry.trained_on

    def origin(self) -> str:
        source = self._entry.source
        return f"the user's copy from {source}" if self.checkpoint else source.origin(self.revision)

    @property
    def _entry(self) -> Published:
        return PUBLISHED[self.published]

    def _file(self) -> Path:
        if self.checkpoint is None:
            return self._weights().obtain()[0]
        given = Path(self.checkpoint).expanduser()
        if not given.exists():
            raise DetectorAbsent(f"the checkpoint {given} does not exist. Correct the path.")
        return self._entry.source.own_copy(given)

    def _weights(self) -> Input:
        if self.checkpoint:
            own = files_input(self.checkpoint)
            return replace(own, find=lambda: [self._file()]) if Path(self.checkpoint).expanduser().is_dir() else own
        source, terms = self._entry.source, f"Licence: {self._entry.licence}."
        return Input(
            " ".join(filter(None, ["published", self.published, self.revision])),
            find=lambda: [file] if (file := source.find(self.revision)) else [],
            fetch=lambda: source.fetch(self.revision, terms),
        )
