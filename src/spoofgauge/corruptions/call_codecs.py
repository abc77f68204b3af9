"""Codecs of calls, driven frame by frame through their C libraries: FFmpeg has no encoder or no concealment."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_int, c_uint8, c_void_p
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from spoofgauge.audio.pcm import from_pcm16, to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions import bit_rates
from spoofgauge.corruptions.adapting import in_frames, through
from spoofgauge.corruptions.edits import PACKET_S, lost_packets
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.libraries import load

MOST_PACKET_BYTES = 1500
# From opus_defines.h.
OPUS_VOIP, OPUS_SET_BITRATE, OPUS_SET_INBAND_FEC, OPUS_SET_PACKET_LOSS = 2048, 4002, 4012, 4014
OPUS_DELAY_S = 0.0065


@dataclass(frozen=True)
class Coder:
    """An encoder or a decoder in a C library."""

    create: Any  # () -> state
    destroy: Any
    code: Callable[..., Any]  # an encoder's: (state, samples, packet) -> bytes written; else (state, packet, samples)

    @contextmanager
    def started(self) -> Iterator[Callable[..., Any]]:
        state = c_void_p(self.create())
        if not state:
            raise SpoofgaugeError("a codec's library could not start. Install it again.")
        try:
            yield partial(self.code, state)
        finally:
            self.destroy(state)


@dataclass(frozen=True)
class FrameCodec:
    rate: int
    frame_samples: int
    delay_samples: int
    encoder: Coder
    decoder: Coder

    def encode(self, audio: Audio) -> list[bytes]:
        packet, packets = ctypes.create_string_buffer(MOST_PACKET_BYTES), []
        with self.encoder.started() as encode:
            for frame in in_frames(to_pcm16(audio)[0], self.frame_samples):
                if (size := encode(frame.ctypes, packet)) <= 0:
                    raise SpoofgaugeError(f"a codec's library failed with code {size}. Install it again.")
                packets.append(packet[:size])
        return packets  # type: ignore[return-value]

    def decode(self, packets: Sequence[Any]) -> Audio:
        frames = np.zeros((len(packets), self.frame_samples), np.int16)
        with self.decoder.started() as decode:
            for packet, frame in zip(packets, frames, strict=True):
                decode(packet, frame.ctypes)
        return from_pcm16(frames.ravel())

    def round_trip(self, audio: Audio, sample_rate: int) -> Audio:
        return through(lambda clip: self.decode(self.encode(clip)), audio, sample_rate, self.rate, self.delay_samples)


def _creating(function: Any, *arguments: object) -> Callable[[], int]:
    function.restype = c_void_p  # the default would cut the pointer to 32 bits
    return partial(function, *arguments)


def amr_nb_codec(kbps: float, pauses_silent: bool = False) -> FrameCodec:
    amr, mode = load("opencore-amrnb"), bit_rates.AMR_NB_KBPS.index(kbps)
    encoder = Coder(
        _creating(amr.Encoder_Interface_init, pauses_silent),
        amr.Encoder_Interface_exit,
        lambda state, samples, packet: amr.Encoder_Interface_Encode(state, mode, samples, packet, 0),
    )
    decoder = Coder(
        _creating(amr.Decoder_Interface_init),
        amr.Decoder_Interface_exit,
        lambda state, packet, samples: amr.Decoder_Interface_Decode(state, packet, samples, 0),
    )
    return FrameCodec(8000, 160, 40, encoder, decoder)


def amr_wb_codec(kbps: float, pauses_silent: bool = False) -> FrameCodec:
    writing, reading, mode = load("vo-amrwbenc"), load("opencore-amrwb"), bit_rates.AMR_WB_KBPS.index(kbps)
    encoder = Coder(
        _creating(writing.E_IF_init),
        writing.E_IF_exit,
        lambda state, samples, packet: writing.E_IF_encode(state, mode, samples, packet, pauses_silent),
    )
    decoder = Coder(
        _creating(reading.D_IF_init),
        reading.D_IF_exit,
        lambda state, packet, samples: reading.D_IF_decode(state, packet, samples, 0),
    )
    return FrameCodec(16_000, 320, 95, encoder, decoder)


def g729_codec() -> FrameCodec:
    bcg = load("bcg729")

    def encode(state: c_void_p, samples: object, packet: object) -> int:
        size = c_uint8()
        bcg.bcg729Encoder(state, samples, packet, byref(size))
        return size.value

    encoder = Coder(_creating(bcg.initBcg729EncoderChannel, 0), bcg.closeBcg729EncoderChannel, encode)
    decoder = Coder(
        _creating(bcg.initBcg729DecoderChannel),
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
        if state := _creating(opus.opus_encoder_create, rate, 1, OPUS_VOIP, None)():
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
    decoder = Coder(_creating(opus.opus_decoder_create, rate, 1, None), opus.opus_decoder_destroy, decode)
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
