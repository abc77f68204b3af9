"""Detectors: published ones, the built-in networks, and adapters for users' own."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spoofgauge.detectors.detector import Detector


def load_detector(model: Any = None, **settings: Any) -> "Detector":
    """A detector, from a function, a torch module or a name. The settings are those of params.yaml.

    load_detector(model, sample_rate=22050, genuine_column=1)
    load_detector(published="aasist")
    load_detector("rawnet2", checkpoint="model.pth")
    load_detector(python="my_detector.py:load", higher_means="fake")

    A name may also be file.py:function, an ONNX file, a model's folder or its id on the hub.
    A dict of settings is taken too, and a loaded detector is returned as it is.
    """
    # Imported here, so that a detector's own process starts quickly.
    from spoofgauge.detectors.detector import Detector
    from spoofgauge.detectors.loading import settings_for
    from spoofgauge.errors import SpoofgaugeError

    if not isinstance(model, Detector):
        return settings_for(model, settings).open()
    if settings:
        raise SpoofgaugeError(f"this detector is loaded already. Give {', '.join(settings)} where you load it.")
    return model
