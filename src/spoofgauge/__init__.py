"""Measure how audio deepfake detectors hold up under noise, editing and compression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spoofgauge.audio.decoding import load_audio
    from spoofgauge.corruptions import corrupt
    from spoofgauge.corruptions.augment import Augment
    from spoofgauge.detectors import load_detector
    from spoofgauge.errors import SpoofgaugeError
    from spoofgauge.measuring import measure
    from spoofgauge.metrics import evaluate
    from spoofgauge.quality.visqol import visqol
    from spoofgauge.report.results import Results, load_results
    from spoofgauge.study.sources import Clip

__version__ = "0.1.0"
__all__ = [
    "Augment",
    "Clip",
    "Results",
    "SpoofgaugeError",
    "corrupt",
    "evaluate",
    "load_audio",
    "load_detector",
    "load_results",
    "measure",
    "visqol",
]

# Imported on first use, so that `spoofgauge --help` pays for neither numba nor torch.
_MODULES = {
    "Augment": "corruptions.augment",
    "Clip": "study.sources",
    "Results": "report.results",
    "SpoofgaugeError": "errors",
    "corrupt": "corruptions",
    "evaluate": "metrics",
    "load_audio": "audio.decoding",
    "load_detector": "detectors",
    "load_results": "report.results",
    "measure": "measuring",
    "visqol": "quality.visqol",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'spoofgauge' has no attribute {name!r}")
    return getattr(import_module(f"spoofgauge.{_MODULES[name]}"), name)
