"""What a training step's activations take of a processor's memory. Reading this does not import torch."""

import math
from dataclasses import dataclass

from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.models.architectures import ARCHITECTURES, WHISPER_SIZES, WINDOW_SAMPLES

MOST_KEPT_MB = 2000  # beyond it, recomputing is worth a third more time
PADDED_WHISPER_SAMPLES = 480_000


@dataclass(frozen=True)
class Activations:
    clips: int  # that pass through the network together
    kept_mb: float  # for each clip
    recomputed_mb: float

    def are_recomputed(self, room_mb: float = math.inf) -> bool:
        return self.clips * self.kept_mb > min(MOST_KEPT_MB, room_mb)

    @property
    def total_mb(self) -> int:
        return round(self.clips * (self.recomputed_mb if self.are_recomputed() else self.kept_mb))


def activations_of(settings: ArchitectureSettings, window_samples: int | None = None) -> Activations:
    """`window_samples` is for a caller that has read it from the checkpoint that training starts from."""
    is_padded = settings.architecture == "whisper" and settings.authors_input
    samples = PADDED_WHISPER_SAMPLES if is_padded else int(window_samples or settings.window or WINDOW_SAMPLES)
    scale = samples / WINDOW_SAMPLES * WHISPER_SIZES[settings.size or "small"]
    kept_mb, recomputed_mb = (scale * mb for mb in ARCHITECTURES[settings.architecture].activations_mb)
    return Activations(settings.hyperparameters().clips_at_once, kept_mb, recomputed_mb)
