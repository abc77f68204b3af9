"""The codecs that `transformers` implements.

Their quantisers are residual: a lower bit rate is the first few codebooks of a higher one, so one encoding serves all.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import transformers
from torch import Tensor, nn

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.tensors import load_pretrained

MIMI_KBPS_PER_CODEBOOK = 0.1375


class Encodec(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_pretrained(transformers.EncodecModel, folder)
        config = self.model.config
        if config.audio_channels != 1 or config.chunk_length_s is not None:
            raise SpoofgaugeError(f"{folder} is a stereo or chunked Encodec. Use the mono 24 kHz model.")
        self.rate, self.hop = config.sampling_rate, config.hop_length

    def round_trips(self, waveform: Tensor, rates_kbps: Sequence[float]) -> Iterator[Tensor]:
        encoded = self.model.encode(waveform, bandwidth=max(rates_kbps))
        for kbps in rates_kbps:
            codebooks = self.model.quantizer.get_num_quantizers_for_bandwidth(kbps)
            yield self.model.decode(encoded.audio_codes[:, :, :codebooks], encoded.audio_scales).audio_values


class Dac(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_pretrained(transformers.DacModel, folder)
        self.rate, self.hop = self.model.config.sampling_rate, int(self.model.config.hop_length)

    def round_trips(self, waveform: Tensor, levels: Sequence[str]) -> Iterator[Tensor]:
        yield self.model.decode(self.model.encode(waveform).quantized_representation).audio_values


class Mimi(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = load_pretrained(transformers.MimiModel, folder)
        self.rate, self.hop = self.model.config.sampling_rate, self.model.config.frame_size

    def round_trips(self, waveform: Tensor, rates_kbps: Sequence[float]) -> Iterator[Tensor]:
        counts = [round(kbps / MIMI_KBPS_PER_CODEBOOK) for kbps in rates_kbps]
        codes = self.model.encode(waveform, num_quantizers=max(counts)).audio_codes
        return (self.model.decode(codes[:, :codebooks]).audio_values for codebooks in counts)
