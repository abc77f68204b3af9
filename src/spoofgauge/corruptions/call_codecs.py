"""Codecs of calls, driven frame by frame through their C libraries: FFmpeg has no encoder or no concealment."""

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import byref, c_int, c_uint8, c_void_p
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from spoofgauge.audio.amr import NARROW, WIDE
from spoofgauge.audio.coders import MOST_PACKET_BYTES, Coder, creating
from spoofgauge.audio.pcm import to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions import bit_rates
from spoofgauge.corruptions.adapting import in_frames, through
from spoofgauge.corruptions.edits import PACKET_S, lost_packets
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.libraries import load

# From opus_defines.h.
OPUS_VOIP, OPUS_SET_BITRATE, OPUS_SET_INBAND_FEC, OPUS_SET_PACKET_LOSS = 2048, 4002, 4012, 4014
OPUS_DELAY_S = 0.0065


@dataclass(frozen=True)
class FrameCodec:
    rate: int
    frame_samples: int
    delay_samples: int
    encoder: Coder
    decoder: Coder

    def encode(self, audio: Audio) -> list[bytes]:
        return self.encoder.encode(in_frames(to_pcm16(audio)[0], self.frame_samples))

    def decode(self, packets: Sequence[Any]) -> Audio:
        return self.decoder.decode(packets, self.frame_samples)

    def round_trip(self, audio: Audio, sample_rate: int) -> Audio:
        return through(lambda clip: self.decode(self.encode(clip)), audio, sample_rate, self.rate, self.delay_samples)


def amr_nb_codec(kbps: float, pauses_silent: bool = False) -> FrameCodec:
    amr, mode = load("opencore-amrnb"), bit_rates.AMR_NB_KBPS.index(kbps)
    encoder = Coder(
        creating(amr.Encoder_Interface_init, pauses_silent),
        amr.Encoder_Interface_exit,
        lambda state, samples, packet: amr.Encoder_Interface_Encode(state, mode, samples, packet, 0),
    )
    return FrameCodec(8000, 160, 40, encoder, NARROW.decoder())


def amr_wb_codec(kbps: float, pauses_silent: bool = False) -> FrameCodec:
    amr, mode = load("vo-amrwbenc"), bit_rates.AMR_WB_KBPS.index(kbps)
    encoder = Coder(
        creating(amr.E_IF_init),
        amr.E_IF_exit,
        lambda state, samples, packet: amr.E_IF_encode(state, mode, samples, packet, pauses_silent),
    )
    return FrameCodec(16_000, 320, 95, encoder, WIDE.decoder())


def g729_codec() -> FrameCodec:
    bcg = load("bcg729")

    def encode(state: c_void_p, samples: object, packet: object) -> int:
        size = c_uint8()
        bcg.bcg729Encoder(state, samples, packet, byref(size))
        return size.value

    encoder = Coder(creating(bcg.initBcg729EncoderChannel, 0), bcg.closeBcg729EncoderChannel, encode)
    decoder = Coder(
        creating(bcg.initBcg729DecoderChannel),
        bcg.closeBcg729DecoderChannel,
        lambda state, packet, samples: bcg.bcg729Decoder(state, packet, len(packet), 0, 0, 0, samples),
    )
    return FrameCodec(8000, 80, 40, encoder, decoder)


@cache
def _libopus() -> ctypes.CDLL:
    import av.codec.codec

    opus = ctypes.CDLL(av.codec.codec.__file__)  # a module's handle also finds the libraries that it links to
    if not hasattr(opus, "opus_encode"):
        raise SpoofgaugeError("this PyAV does not show its libopus. Install PyAV's own wheel.")
    opus.opus_encoder_ctl.argtypes = c_void_p, c_int  # those before the variadic ones
    return opus


def opus_codec(rate: int, kbps: float, expected_loss_percent: int = 0) -> FrameCodec:
    """Expecting a loss turns FEC on. The decoder takes (packet, whether to decode its copy of the frame before)."""
    opus, frame_samples = _libopus(), round(PACKET_S * rate)

    def create() -> int:
        if state := creating(opus.opus_encoder_create, rate, 1, OPUS_VOIP, None)():
            opus.opus_encoder_ctl(state, OPUS_SET_BITRATE, round(1000 * kbps))
            opus.opus_encoder_ctl(state, OPUS_SET_INBAND_FEC, expected_loss_percent > 0)
            opus.opus_encoder_ctl(state, OPUS_SET_PACKET_LOSS, expected_loss_percent)
        return state

    def decode(state: c_void_p, arrival: tuple[bytes, bool], samples: object) -> None:
        packet, is_next = arrival
        if (code := opus.opus_decode(state, packet or None, len(packet), samples, frame_samples, is_next)) < 0:
            raise SpoofgaugeError(f"libopus failed with code {code}. Install PyAV's own wheel.")

    encoder = Coder(
        create,
        opus.opus_encoder_destroy,
        lambda state, samples, packet: opus.opus_encode(state, samples, frame_samples, packet, MOST_PACKET_BYTES),
    )
    decoder = Coder(creating(opus.opus_decoder_create, rate, 1, None), opus.opus_decoder_destroy, decode)
    return FrameCodec(rate, frame_samples, round(OPUS_DELAY_S * rate), encoder, decoder)


def amr_nb(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (amr_nb_codec(kbps).round_trip(audio, sample_rate) for kbps in rates_kbps)


def amr_wb(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (amr_wb_codec(kbps).round_trip(audio, sample_rate) for kbps in rates_kbps)


def g729(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (g729_codec().round_trip(audio, sample_rate) for _ in rates_kbps)


def opus_loss(
    audio: Audio,
    sample_rate: int,
    percents: Sequence[float],
    rng: Generator,
    kbps: float = 24,
    fec: str = "false",
    burst_packets: float = 1,
) -> Iterator[Audio]:
    """The decoder conceals a lost packet or, with `fec`, rebuilds it from the rough copy in the next."""
    rate, has_fec = bit_rates.nearest_rate(bit_rates.OPUS, kbps, sample_rate), fec == "true"

    def call(codec: FrameCodec, is_lost: Sequence[bool], clip: Audio) -> Audio:
        packets: list[bytes] = codec.encode(clip)
        for number in np.flatnonzero(is_lost[: len(packets)]):
            packets[number] = b""
        pairs = zip(packets, [*packets[1:], b""], strict=True)
        return codec.decode([(after, True) if has_fec and after and not own else (own, False) for own, after in pairs])

    for percent, is_lost in zip(percents, lost_packets(audio, sample_rate, percents, rng, burst_packets), strict=True):
        codec = opus_codec(rate, kbps, max(1, round(percent)) if has_fec else 0)
        yield through(partial(call, codec, is_lost.tolist()), audio, sample_rate, rate, codec.delay_samples)
