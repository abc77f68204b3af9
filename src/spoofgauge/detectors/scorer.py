"""What every kind of detector comes down to: a function from a batch of windows to their scores."""

from collections.abc import Sequence
from typing import Any, Protocol

from spoofgauge import plugins
from spoofgauge.audio.samples import Audio
from spoofgauge.devices import is_out_of_memory, require_gpu
from spoofgauge.errors import SpoofgaugeError

UNKNOWN = "unknown"  # a device or precision that users' code chooses out of our sight


class Scorer(Protocol):
    @property
    def device(self) -> str:
        """A card's name, or "cpu"."""

    @property
    def precision(self) -> str:
        """The type that it really computes in."""

    def __call__(self, windows: Sequence[Audio]) -> Any:
        """Whatever `outputs.raw_scores` takes. Raises ScorerFailed."""

    def close(self) -> None: ...


class ScorerFailed(Exception):
    """The scorer could not handle a batch. The message completes "the detector ..."."""


class OutOfMemory(ScorerFailed):
    pass


class SomethingMissing(ScorerFailed):
    """It lacks a file, a module or a program. Before its first score, that means that it is not on this machine."""


def failure_from(error: Exception) -> ScorerFailed:
    """What an exception from users' code means to us."""
    said = f"failed: {error}" if isinstance(error, SpoofgaugeError) else f"raised {plugins.describe(error)}."
    if plugins.is_about_something_missing(error):
        return SomethingMissing(said if isinstance(error, SpoofgaugeError) else f"{said} Put it there, or install it.")
    kind = OutOfMemory if is_out_of_memory(error) else ScorerFailed
    return kind(said if isinstance(error, SpoofgaugeError) else f"{said} Fix it and run again.")


class UnusableCard(SpoofgaugeError):
    """No fault of any clip, so no clip is sought."""


def require_card() -> None:
    try:
        require_gpu()
    except SpoofgaugeError as error:
        raise UnusableCard(f"{error} To score on the CPU, give the detector `gpu: false`.") from None
