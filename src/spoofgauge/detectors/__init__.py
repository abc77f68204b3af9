"""Detectors: the built-in networks, and adapters for users' own."""

from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spoofgauge.detectors.detector import Detector


def load_detector(architecture: str | None = None, **settings: Any) -> "Detector":
    """A detector, described as in params.yaml.

    load_detector("aasist", checkpoint="AASIST.pth")
    load_detector(python="my_detector.py:load", higher_means="fake")
    """
    # Imported here, so that the networks below this package need nothing but torch.
    from spoofgauge.detectors.loading import open_detector
    from spoofgauge.detectors.settings import DetectorSettings

    given = {name: fspath(value) if isinstance(value, PathLike) else value for name, value in settings.items()}
    return open_detector(DetectorSettings.check({"architecture": architecture, **given}, "load_detector"))
