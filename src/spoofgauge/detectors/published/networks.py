"""The networks of the published detectors, each with the window that its makers give it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.detectors.window import LONGEST_UTTERANCE_S, Window
from spoofgauge.models.architectures import ARCHITECTURES

if TYPE_CHECKING:
    from spoofgauge.models.networks.base import Network

_ASVSPOOF_WINDOW = Window(64_600, "start", "repeat")


@dataclass(frozen=True)
class Design:
    load: Callable[[Path], "Network"]
    window: Window = _ASVSPOOF_WINDOW
    window_limits: tuple[int, int] = (8_000, 480_000)
    cpu_batch: int = 4
    revision: int = 1  # raise it when the output changes
    architecture: str | None = None  # if it is one that spoofgauge can train


def built_in(architecture: str) -> Design:
    entry = ARCHITECTURES[architecture]
    load = partial(_built_in, architecture)
    return Design(load, _ASVSPOOF_WINDOW, entry.window_limits, entry.cpu_scoring_batch, entry.revision, architecture)


def _built_in(architecture: str, path: Path) -> "Network":
    from spoofgauge.detectors import checkpoints
    from spoofgauge.detectors.kinds.architecture import ArchitectureSettings

    return checkpoints.load(ArchitectureSettings(architecture=architecture, checkpoint=str(path)))[0]


def _self_supervised(class_name: str, path: Path) -> "Network":
    from spoofgauge.detectors.checkpoints import read_network_tensors
    from spoofgauge.models.networks import self_supervised

    return getattr(self_supervised, class_name).from_makers(read_network_tensors(path), path)


W2V2_AASIST = Design(partial(_self_supervised, "W2v2Aasist"))
XLSR_SLS = Design(partial(_self_supervised, "XlsrSls"), window_limits=(64_400, 65_359))
# Its makers score whole clips, whose mean any padding would change. Attention's memory grows with the square of
# the length, so a recording gets several windows, as with every other detector.
ANTIDEEPFAKE = Design(
    partial(_self_supervised, "AntiDeepfake"), Window(LONGEST_UTTERANCE_S * SAMPLE_RATE, "start", padding=None)
)
