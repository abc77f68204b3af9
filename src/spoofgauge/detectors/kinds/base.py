"""What every kind of detector can be asked, and the settings that several kinds share."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.enhancement import Enhance, Enhancer
from spoofgauge.detectors.inputs import Input, files_input
from spoofgauge.detectors.outputs import Meaning
from spoofgauge.detectors.scorer import Scorer
from spoofgauge.detectors.window import Window
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.architectures import WINDOW_SAMPLES
from spoofgauge.settings import Settings

OWN_CODE_BATCH = 16
_CHANGE_NO_SCORE = {"threshold", "batch_size", "threads", "timeout_s", "gpu", "memory_mb", "random"}
_BASE_MEMORY_MB = 1500  # with torch or its like
_COPIES_OF_WEIGHTS = 3  # while loading


class Kind(Settings):
    """Only `open` loads a model or imports torch."""

    kind: ClassVar[str]  # the setting that selects it
    _STAND_FOR_CONTENT: ClassVar[tuple[str, ...]] = ()  # settings that name `inputs`, as `kind` and `files` do

    threshold: float | None = None
    files: list[str] = Field(default_factory=list)

    @field_validator("files", mode="before")
    @classmethod
    def _one_file(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    def open(self, given_card: bool = False) -> Detector:
        """It uses a card if it wants one and finds one. A job that was `given_card` fails rather than go without."""
        raise NotImplementedError

    def rate_hz(self) -> int:
        """The sample rate that it listens at."""
        return SAMPLE_RATE

    def inputs(self) -> list[Input]:
        return [files_input(name) for name in self.files]

    def scoring_settings(self) -> dict[str, Any]:
        """With the content of `inputs`, all that decides its scores. It is JSON, without paths or secrets."""
        left_out = {*_CHANGE_NO_SCORE, *self._STAND_FOR_CONTENT, self.kind, "files", "enhance"}
        return {"kind": self.kind} | self.model_dump(mode="json", exclude=left_out, exclude_defaults=True)

    def enhancer(self) -> Enhancer | None:
        """With `scoring_settings`, it decides the scores. It has no part in training."""
        return None

    def is_own_code(self) -> bool:
        """Whether it can depend on things that `inputs` does not show, and so must be judged by probes."""
        return False

    def seconds_per_window(self, on_gpu: bool = False) -> float | None:
        """Roughly, on one core or one card, if that is known without trying."""
        return None

    def trained_on(self) -> tuple[str, ...]:
        """The corpora that its makers name."""
        return ()

    def is_foreign(self) -> bool:
        """Whether something other than spoofgauge trained it, and so knew nothing of our splits."""
        return True

    def origin(self) -> str | None:
        """For the results: where a downloaded model is from, with its commit once it is here."""
        return None

    def meaning(self) -> Meaning:
        return Meaning()

    def threshold_in_log_odds(self) -> float | None:
        return None if self.threshold is None else self.meaning().threshold(self.threshold)


class Listening(Kind):
    """A detector that hears audio here."""

    window: int | str | None = None  # samples at the detector's own rate, or "whole"
    crop: Literal["seeded", "start"] = "seeded"
    padding: Literal["repeat", "zeros"] = "repeat"
    batch_size: PositiveInt | None = None
    threads: PositiveInt | None = None
    gpu: bool | None = None
    memory_mb: PositiveInt | None = None
    random: bool = False
    enhance: str | Callable[..., Any] | None = None

    @field_validator("enhance")
    @classmethod
    def _check_enhancer(cls, given: Any) -> Any:
        return given and Enhancer(given).given

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.window not in (None, "whole") and not (isinstance(self.window, int) and 1000 <= self.window <= 10**7):
            raise SpoofgaugeError(f"window is a number of samples, such as 64000, or `whole`; not {self.window!r}.")
        return self

    def enhancer(self) -> Enhancer | None:
        return Enhancer(self.enhance) if self.enhance else None

    def wants_gpu(self) -> bool:
        return self._could_use_gpu() if self.gpu is None else self.gpu

    def needed_memory_mb(self) -> int:
        """For a process that scores with it."""
        if self.memory_mb:
            return self.memory_mb
        files = (file for each in self.inputs() if each.is_certain for file in each.files_here())
        return self._base_memory_mb() + _COPIES_OF_WEIGHTS * sum(file.stat().st_size for file in files) // 2**20

    def _could_use_gpu(self) -> bool:
        return True

    def _base_memory_mb(self) -> int:
        return _BASE_MEMORY_MB

    def usual_window(self, sample_rate: int) -> Window:
        """A checkpoint may say otherwise."""
        samples = self.window or WINDOW_SAMPLES * sample_rate // SAMPLE_RATE
        return Window(None if samples == "whole" else int(samples), self.crop, self.padding, sample_rate)

    def _batch_size(self, usual: int, window: Window) -> int:
        # Padding windows of unequal length to a batch would change their scores.
        return (self.batch_size or usual) if window.samples and window.padding else 1

    def _detector(self, scorer: Scorer, usual_batch_size: int, window: Window | None = None) -> Detector:
        window = window or self.usual_window(self.rate_hz())
        batch_size, threshold = self._batch_size(usual_batch_size, window), self.threshold_in_log_odds()
        return Detector(
            scorer, window, batch_size, self.meaning(), threshold, self.random, enhance=self._enhance(scorer)
        )

    def _enhance(self, scorer: Scorer) -> Enhance | None:
        try:
            return enhancer.load() if (enhancer := self.enhancer()) else None
        except SpoofgaugeError:
            scorer.close()
            raise


class OwnOutput(Kind):
    """A detector whose user says what its numbers mean."""

    higher_means: Literal["genuine", "fake"] = "genuine"
    output: Literal["log_odds", "probability"] = "log_odds"

    @model_validator(mode="after")
    def _check_meaning(self) -> Self:
        if self.meaning().genuine_column is not None and self.higher_means == "fake":
            raise SpoofgaugeError("genuine_column already gives the direction. Remove higher_means.")
        self.threshold_in_log_odds()
        return self

    def meaning(self) -> Meaning:
        return Meaning(self.higher_means, self.output, is_assumed="output" not in self.model_fields_set)


class OwnCode(Listening, OwnOutput):
    """A detector of which we know only what its user says, and what it does."""

    sample_rate: int = Field(SAMPLE_RATE, ge=4_000, le=192_000)

    def rate_hz(self) -> int:
        return self.sample_rate

    def is_own_code(self) -> bool:
        return True


class OwnArray(OwnOutput):
    """Its numbers may have a column for each class."""

    genuine_column: Literal[0, 1] | None = None

    def meaning(self) -> Meaning:
        return replace(super().meaning(), genuine_column=self.genuine_column)


class OwnModel(OwnCode, OwnArray):
    """Own code that returns an array."""


def plain_twins(detectors: Mapping[str, object]) -> dict[str, str]:
    """For each enhanced detector, the one that has its settings but no enhancer, if there is one."""

    def bare(kind: Kind) -> list[object]:
        return [setting for setting in kind if setting[0] not in {*_CHANGE_NO_SCORE, "enhance"}]

    kinds = {name: kind for name, kind in detectors.items() if isinstance(kind, Kind)}
    return {
        name: other_name
        for name, kind in kinds.items()
        for other_name, other in reversed(kinds.items())
        if kind.enhancer() and not other.enhancer() and bare(kind) == bare(other)
    }
