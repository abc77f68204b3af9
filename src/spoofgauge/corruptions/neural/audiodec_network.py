"""AudioDec `libritts_v1` (Wu et al., 2023), for inference. Attribute names follow the published tensors."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, leaky_relu, pad

from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.corruptions.neural.published import holding, load_published

LATENT = 64
STRIDES = (3, 4, 5, 5)
SLOPE = 0.1
PRIMING_SAMPLES = 8400  # the makers' stream starts on this much silence


class CausalConv(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int, dilation: int = 1, **options: Any) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, outputs, size, dilation=dilation, **options)
        self.history = (size - 1) * dilation

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(pad(x, (self.history, 0)))


class EncoderStage(nn.Module):
    def __init__(self, width: int, stride: int) -> None:
        super().__init__()
        self.res_units: Any = nn.ModuleList(
            holding(
                conv1=CausalConv(width, width, 7, dilation, bias=False), conv2=nn.Conv1d(width, width, 1, bias=False)
            )
            for dilation in (1, 3, 9)
        )
        self.conv = CausalConv(width, 2 * width, 2 * stride, stride=stride)

    def forward(self, x: Tensor) -> Tensor:
        for unit in self.res_units:
            x = x + unit.conv2(elu(unit.conv1(elu(x))))
        return self.conv(x)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stages = nn.Sequential(*map(EncoderStage, (32, 64, 128, 256), STRIDES))
        self.encoder: Any = holding(conv=CausalConv(1, 32, 7, bias=False), conv_blocks=stages)
        self.projector: Any = holding(project=CausalConv(512, LATENT, 3, bias=False))
        codebooks = nn.ModuleList(nn.ParameterDict({"embed": torch.zeros(LATENT, 1024)}) for _ in range(8))
        self.quantizer: Any = holding(codebook=holding(layers=codebooks))

    def forward(self, waveform: Tensor) -> Tensor:
        frames = self.projector.project(self.encoder.conv_blocks(self.encoder.conv(waveform))).mT
        total = torch.zeros_like(frames)
        for layer in self.quantizer.codebook.layers:
            codes = layer["embed"]  # one code a column
            nearest = (2 * (frames - total) @ codes - codes.square().sum(dim=0)).argmax(-1)
            total = total + codes.T[nearest]
        return total


class VocoderBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convs1 = nn.ModuleList(CausalConv(3 * width, 3 * width, 11, dilation, groups=3) for dilation in (1, 3, 5))
        self.convs2 = nn.ModuleList(CausalConv(3 * width, 3 * width, 11, groups=3) for _ in range(3))
        self.conv_out = nn.Conv1d(3 * width, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = x.repeat(1, 3, 1)
        for first, second in zip(self.convs1, self.convs2, strict=True):
            x = x + second(leaky_relu(first(leaky_relu(x, SLOPE)), SLOPE))
        return self.conv_out(x)


class Vocoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (256, 128, 64, 32)
        self.mean, self.scale = nn.Parameter(torch.zeros(LATENT)), nn.Parameter(torch.ones(LATENT))
        self.input_conv = CausalConv(LATENT, 512, 7)
        self.upsamples: Any = nn.ModuleList(
            holding(deconv=nn.ConvTranspose1d(2 * width, width, 2 * stride, stride))
            for width, stride in zip(widths, reversed(STRIDES), strict=True)
        )
        self.blocks = nn.ModuleList(map(VocoderBlock, widths))
        self.output_conv = CausalConv(32, 1, 7)

    def forward(self, frames: Tensor) -> Tensor:
        x = self.input_conv(((frames - self.mean) / self.scale).mT)
        for upsample, block, stride in zip(self.upsamples, self.blocks, reversed(STRIDES), strict=True):
            x = block(upsample.deconv(pad(leaky_relu(x, SLOPE), (1, 0)))[..., stride:-stride])
        return self.output_conv(leaky_relu(x, 0.01)).tanh()


class AudioDec(nn.Module):
    rate = 24_000
    hop = 300

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.encoder, self.vocoder = Encoder(), Vocoder()
        encoder_file, vocoder_file = CORRUPTIONS["audiodec"].weights_from({}).files(folder)
        unused = r"^decoder\.|\.(pad_buffer|cluster_size|embed_avg)$"
        load_published(self.encoder, encoder_file, "AudioDec's encoder", unused, "model", "generator")
        load_published(self.vocoder, vocoder_file, "AudioDec's vocoder", unused, "model", "generator")

    def round_trips(self, waveform: Tensor, levels: Sequence[str]) -> Iterator[Tensor]:
        yield self.vocoder(self.encoder(pad(waveform, (PRIMING_SAMPLES, 0))))[..., PRIMING_SAMPLES:]
