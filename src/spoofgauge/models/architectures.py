"""Every built-in architecture and its published training recipe. Reading this does not import torch."""

from dataclasses import dataclass, replace

from spoofgauge.models.hyperparameters import Hyperparameters

WINDOW_SAMPLES = 64_000


@dataclass(frozen=True)
class Architecture:
    network: str  # "module:Class" within `networks`
    hyperparameters: Hyperparameters
    activations_mb: tuple[int, int]  # a training step's peak for each 4 s window in float32: kept, and recomputed
    cpu_scoring_batch: int  # enough to reuse the weights, few enough to keep activations in cache
    # Rough times to score a 4 s window in float32, by which jobs are sized: on one core, and a guess for a card.
    cpu_window_s: float
    gpu_window_s: float
    window_limits: tuple[int, int] = (8_000, 480_000)
    backbone: str | None = None
    revision: int = 1  # raise it when the output changes; it is part of the cache key


_SMALL = Hyperparameters(
    epochs=40,
    batch_size=256,
    learning_rate=3e-4,
    final_learning_rate=5e-6,
    optimiser="adam",
    weight_decay=1e-4,
    genuine_weight=0.85,
)
_RAW = replace(_SMALL, learning_rate=1e-4)
_FINE_TUNE = Hyperparameters(
    epochs=3,
    batch_size=16,
    learning_rate=1e-5,
    final_learning_rate=None,
    optimiser="adamw",
    weight_decay=5e-5,
    genuine_weight=0.5,
)
_FOUNDATION = "foundation:Foundation"

ARCHITECTURES = {
    "lfcc_lcnn": Architecture("lcnn:LfccLcnn", _SMALL, (25, 20), 8, 0.004, 0.0001, (63_840, 66_399)),
    "resnet_spec": Architecture("resnet:ResNetSpec", _SMALL, (105, 50), 1, 0.06, 0.001),
    "rawnet2": Architecture("rawnet2:RawNet2", _RAW, (30, 17), 64, 0.014, 0.0002),
    "rawgat_st": Architecture(
        "rawgat_st:RawGatSt", replace(_RAW, batch_size=32), (1000, 450), 4, 0.1, 0.002, (63_551, 65_737)
    ),
    "aasist": Architecture("aasist:Aasist", replace(_RAW, batch_size=64), (520, 410), 4, 0.06, 0.001),
    "aasist_l": Architecture(
        "aasist:AasistL", replace(_RAW, batch_size=24, epochs=100, genuine_weight=0.9), (450, 410), 4, 0.05, 0.001
    ),
    "wav2vec2": Architecture(
        _FOUNDATION, _FINE_TUNE, (900, 130), 4, 0.65, 0.004, backbone="facebook/wav2vec2-large-960h"
    ),
    "hubert": Architecture(
        _FOUNDATION, _FINE_TUNE, (900, 130), 4, 0.65, 0.004, backbone="facebook/hubert-large-ls960-ft"
    ),
    "wav2vec2_bert": Architecture(_FOUNDATION, _FINE_TUNE, (950, 70), 4, 1.1, 0.007, backbone="facebook/w2v-bert-2.0"),
    "clap": Architecture(
        _FOUNDATION, _FINE_TUNE, (190, 90), 2, 0.075, 0.001, (8_000, 160_000), "laion/clap-htsat-unfused"
    ),
    "whisper": Architecture(_FOUNDATION, _FINE_TUNE, (175, 30), 4, 0.18, 0.001, backbone="openai/whisper-small"),
}
WHISPER_SIZES = {"tiny": 0.1, "base": 0.25, "small": 1, "medium": 3.5, "large": 7}  # and the time that each takes
