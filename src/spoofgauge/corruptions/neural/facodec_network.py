"""FACodec (Ju et al., NaturalSpeech 3, 2024), for inference. Attribute names follow the published tensors."""

from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.corruptions.neural.published import holding, load_published

WIDTH = 256
STRIDES = (2, 4, 5, 5)
DILATIONS = (1, 3, 9)


def _stored(**shapes: tuple[int, ...]) -> Any:
    module = nn.Module()
    for name, shape in shapes.items():
        module.register_buffer(name, torch.zeros(shape))
    return module


class Snake(nn.Module):
    """A periodic activation, applied at twice the rate so that it does not alias."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.act = _stored(alpha=(channels,), beta=(channels,))
        self.upsample = _stored(filter=(1, 1, 12))
        self.downsample: Any = holding(lowpass=_stored(filter=(1, 1, 12)))

    def forward(self, x: Tensor) -> Tensor:
        channels = x.shape[1]
        up, down = (taps.expand(channels, 1, -1) for taps in (self.upsample.filter, self.downsample.lowpass.filter))
        x = functional.pad(x, (5, 5), mode="replicate")
        x = 2 * functional.conv_transpose1d(x, up, stride=2, groups=channels)[..., 15:-15]
        x = x + (x * self.act.alpha.exp()[:, None]).sin().square() / (self.act.beta.exp()[:, None] + 1e-9)
        return functional.conv1d(functional.pad(x, (5, 6), mode="replicate"), down, stride=2, groups=channels)


class Chain(nn.Module):
    def __init__(self, *layers: nn.Module, residual: bool = False) -> None:
        super().__init__()
        self.block, self.residual = nn.Sequential(*layers), residual

    def forward(self, x: Tensor) -> Tensor:
        return x + self.block(x) if self.residual else self.block(x)


def _units(width: int) -> Iterator[Chain]:
    for dilation in DILATIONS:
        dilated = nn.Conv1d(width, width, 7, dilation=dilation, padding=3 * dilation)
        yield Chain(Snake(width), dilated, Snake(width), nn.Conv1d(width, width, 1), residual=True)


def _encoder() -> Chain:
    stages = [
        Chain(*_units(width), Snake(width), nn.Conv1d(width, 2 * width, 2 * stride, stride, ceil(stride / 2)))
        for width, stride in zip((32, 64, 128, 256), STRIDES, strict=True)
    ]
    return Chain(nn.Conv1d(1, 32, 7, padding=3), *stages, Snake(512), nn.Conv1d(512, WIDTH, 3, padding=1))


def _synthesiser() -> nn.Sequential:
    stages = [
        Chain(
            Snake(2 * width),
            nn.ConvTranspose1d(2 * width, width, 2 * stride, stride, ceil(stride / 2), output_padding=stride % 2),
            *_units(width),
        )
        for width, stride in zip((512, 256, 128, 64), reversed(STRIDES), strict=True)
    ]
    return nn.Sequential(nn.Conv1d(WIDTH, 1024, 7, padding=3), *stages, Snake(64), nn.Conv1d(64, 1, 7, padding=3))


class Quantiser(nn.Module):
    def __init__(self, stages: int) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(
            holding(in_proj=nn.Linear(WIDTH, 8), out_proj=nn.Linear(8, WIDTH), _codebook=nn.Embedding(1024, 8))
            for _ in range(stages)
        )

    def forward(self, frames: Tensor) -> Tensor:
        total = torch.zeros_like(frames)
        for stage in self.layers:
            codebook = stage["_codebook"].weight
            nearest = (stage.in_proj(frames - total) @ functional.normalize(codebook).T).argmax(-1)
            total = total + stage.out_proj(codebook[nearest])
        return total


class SpeakerEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.position_emb = _stored(pe=(5000, 1, WIDTH))
        self.layers: Any = nn.ModuleList(
            holding(
                ln_1=nn.LayerNorm(WIDTH),
                ln_2=nn.LayerNorm(WIDTH),
                self_attn=nn.MultiheadAttention(WIDTH, 4, batch_first=True),
                ffn=holding(ffn_1=nn.Conv1d(WIDTH, 1024, 5, padding=2), ffn_2=nn.Linear(1024, WIDTH)),
            )
            for _ in range(4)
        )
        self.last_ln = nn.LayerNorm(WIDTH)

    def forward(self, frames: Tensor) -> Tensor:
        # The makers index this table by position in the batch, not by time. A clip alone gets row 0.
        x = frames + self.position_emb.pe[0]
        for layer in self.layers:
            normed = layer.ln_1(x)
            x = x + layer.self_attn(normed, normed, normed, need_weights=False)[0]
            x = x + layer.ffn.ffn_2(layer.ffn.ffn_1(layer.ln_2(x).mT).mT.relu())
        return self.last_ln(x).mean(dim=1, keepdim=True)


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.quantizer = nn.ModuleList(Quantiser(stages) for stages in (1, 2, 3))
        self.timbre_encoder = SpeakerEncoder()
        self.timbre_linear = nn.Linear(WIDTH, 2 * WIDTH)
        self.model = _synthesiser()

    def forward(self, frames: Tensor) -> Tensor:
        prosody, content, detail = self.quantizer
        latent = prosody(frames) + content(frames)
        latent = latent + detail(frames - latent)
        scale, shift = self.timbre_linear(self.timbre_encoder(frames)).chunk(2, dim=-1)
        return self.model((scale * functional.layer_norm(latent, (WIDTH,)) + shift).mT).tanh()


class FaCodec(nn.Module):
    rate = 16_000
    hop = 200

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.encoder, self.decoder = _encoder(), Decoder()
        encoder_file, decoder_file = CORRUPTIONS["facodec"].weights_from({}).files(folder)
        predictors = r"^(f0|phone|res_f0|res_phone|x_timbre)_predictor\."
        load_published(self.encoder, encoder_file, "FACodec's encoder", predictors)
        load_published(self.decoder, decoder_file, "FACodec's decoder", predictors)

    def round_trips(self, waveform: Tensor, levels: Sequence[str]) -> Iterator[Tensor]:
        yield self.decoder(self.encoder(waveform).mT)
