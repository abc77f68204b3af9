"""Google's Lyra v2, on its makers' three TensorFlow Lite files."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.random import Generator
from numpy.typing import NDArray

from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions import pinned
from spoofgauge.corruptions.adapting import in_frames, through
from spoofgauge.storage.downloads import PinnedFile

RATE, FRAME_SAMPLES = 16_000, 320
KBPS_PER_QUANTIZER = 0.2  # four bits in each frame


def lyra(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (through(partial(_round_trip, kbps=kbps), audio, sample_rate, RATE) for kbps in rates_kbps)


def _round_trip(audio: Audio, kbps: float) -> Audio:
    return decode(encode(audio, kbps))


def encode(audio: Audio, kbps: float) -> list[NDArray[np.int32]]:
    """Each frame's indices. Those that the bit rate has no room for are -1."""
    features_of, quantize = _started(pinned.LYRA_ENCODER), _started(pinned.LYRA_QUANTIZER, "encode")
    quantizers, codes = np.array(round(kbps / KBPS_PER_QUANTIZER), np.int32), []
    for frame in in_frames(audio, FRAME_SAMPLES):
        features = features_of(input_audio=frame[None])["output_0"]
        indices = quantize(input_frames=features, num_quantizers=quantizers)["output_0"]
        indices[quantizers:] = -1
        codes.append(indices)
    return codes


def decode(codes: Sequence[NDArray[np.int32]]) -> Audio:
    features_of, generate = _started(pinned.LYRA_QUANTIZER, "decode"), _started(pinned.LYRA_DECODER)
    features = (features_of(encoding_indices=indices)["output_0"] for indices in codes)
    return np.concatenate([generate(input_audio=frame)["output_0"].ravel() for frame in features])


def _started(file: PinnedFile, signature: str | None = None) -> Any:
    """An interpreter remembers the frames before, so each clip gets a new one."""
    return Interpreter(model_content=pinned.content_of(file), num_threads=1).get_signature_runner(signature)
