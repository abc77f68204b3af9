"""Neural codecs. One wrapper resamples, pads and crops for all of them."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from spoofgauge.audio.samples import Audio, peak, resample
from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.corruptions.freshness import kept_until_changed, with_contents
from spoofgauge.corruptions.levels import Level
from spoofgauge.devices import best_device, exact_arithmetic

# Longer clips are coded piece by piece, which bounds memory; each piece sees some audio on both sides.
PIECE_S = 30
CONTEXT_S = 1

_CLASSES = {
    "encodec": "pretrained:Encodec",
    "dac": "pretrained:Dac",
    "mimi": "pretrained:Mimi",
    "facodec": "facodec_network:FaCodec",
    "audiodec": "audiodec_network:AudioDec",
}


class NeuralCodec(Protocol):
    rate: int
    hop: int

    def round_trips(self, waveform: Tensor, levels: Sequence[Any]) -> Iterator[Tensor]:
        """The decoded audio at each level, for a waveform of shape 1 x 1 x a whole number of hops."""


@kept_until_changed(lambda name, folder: with_contents(folder), most=len(_CLASSES))
def load_codec(name: str, folder: Path) -> NeuralCodec:
    module, class_name = _CLASSES[name].split(":")
    return getattr(import_module(f"{__name__}.{module}"), class_name)(folder).eval().to(best_device())


def _apply(
    name: str, audio: Audio, sample_rate: int, levels: Sequence[Level], rng: Generator, **options: str
) -> Iterator[Audio]:
    """One clip at a time: in a batch, padding and batch position would reach the result."""
    codec = load_codec(name, CORRUPTIONS[name].weights_from(options).fetch())
    gain = np.float32(1 / max(peak(audio), 1))  # some decoders end in tanh
    piece_samples, context_samples = PIECE_S * sample_rate, CONTEXT_S * sample_rate
    pieces = []
    for start in range(0, len(audio), piece_samples):
        before = min(start, context_samples)
        piece = audio[start - before : start + piece_samples + context_samples] * gain
        pieces.append([decoded[before:][:piece_samples] for decoded in _round_trips(codec, piece, sample_rate, levels)])
    return (np.concatenate(parts) / gain for parts in zip(*pieces, strict=True))


def _round_trips(codec: NeuralCodec, audio: Audio, sample_rate: int, levels: Sequence[Level]) -> list[Audio]:
    native = resample(audio, sample_rate, codec.rate)
    # One hop more than needed, because DAC returns a few samples too few.
    waveform = torch.from_numpy(np.pad(native, (0, -len(native) % codec.hop + codec.hop)))
    with torch.inference_mode(), exact_arithmetic():
        decoded = [
            out.flatten().cpu().numpy() for out in codec.round_trips(waveform[None, None].to(best_device()), levels)
        ]
    return [resample(out, codec.rate, sample_rate)[: len(audio)] for out in decoded]


encodec = partial(_apply, "encodec")
dac = partial(_apply, "dac")
mimi = partial(_apply, "mimi")
facodec = partial(_apply, "facodec")
audiodec = partial(_apply, "audiodec")
