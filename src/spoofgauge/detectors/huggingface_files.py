"""What a Hugging Face classifier's files say of it. Reading them does not import torch."""

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.weights import Weights, extractor_settings

LIBRARY_DEFAULT_RATE = 16_000  # of every feature extractor that `transformers` has for audio classifiers


def classifier_sample_rate(source: str) -> int:
    """Fetches the model if it is not on this machine."""
    settings = extractor_settings(Weights(source).fetch())
    if not settings:
        raise SpoofgaugeError(f"{source} has no preprocessor_config.json. Save its feature extractor there too.")
    return int(settings.get("sampling_rate", LIBRARY_DEFAULT_RATE))
