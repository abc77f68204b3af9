"""Round trips through FFmpeg's codecs, in process and without a container."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import av
import numpy as np
from numpy.random import Generator

from spoofgauge.audio.pcm import from_pcm16, to_pcm16
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, peak, resample
from spoofgauge.errors import SpoofgaugeError

HIGHEST_PEAK = 0.8  # integer decoders saturate, and coding noise overshoots the input
TAIL_SAMPLES = 64  # keeps the clip's end clear of the resamplers' edges


@dataclass(frozen=True)
class Codec:
    encoder: str
    decoder: str
    rate: int = SAMPLE_RATE
    sample_format: str = "s16"
    delay_samples: int = 0  # at 16 kHz: what precedes the clip in the decoder's output
    encoder_options: dict[str, str] = field(default_factory=dict)
    decoder_options: dict[str, str] = field(default_factory=dict)


MP3 = Codec("libmp3lame", "mp3float", sample_format="fltp", delay_samples=1105)
OPUS = Codec("libopus", "libopus", sample_format="flt", encoder_options={"compression_level": "10"})
AAC = Codec("aac", "aac", sample_format="fltp", delay_samples=1024)
G722 = Codec("g722", "g722", delay_samples=22)
G726 = Codec("g726", "g726", rate=8000)
G723_1 = Codec("g723_1", "g723_1", rate=8000, delay_samples=120)


def mp3(audio: Audio, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, MP3, kbps) for kbps in rates_kbps)


def opus(audio: Audio, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, OPUS, kbps) for kbps in rates_kbps)


def aac(audio: Audio, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, AAC, kbps) for kbps in rates_kbps)


def g711(audio: Audio, laws: Sequence[str], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, Codec(f"pcm_{law}", f"pcm_{law}", rate=8000), 64) for law in laws)


def g722(audio: Audio, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    # The encoder always writes 8 bits a codeword; the lower modes leave the last one or two unread.
    for kbps in rates_kbps:
        yield round_trip(audio, replace(G722, decoder_options={"bits_per_codeword": f"{kbps / 8:g}"}), 64)


def g726(audio: Audio, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    for kbps in rates_kbps:
        yield round_trip(audio, replace(G726, decoder_options={"bits_per_coded_sample": f"{kbps / 8:g}"}), kbps)


def g723_1(audio: Audio, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, G723_1, kbps) for kbps in rates_kbps)


def round_trip(audio: Audio, codec: Codec, kbps: float) -> Audio:
    padded = resample(np.pad(audio, (0, codec.delay_samples + TAIL_SAMPLES)), SAMPLE_RATE, codec.rate)
    gain = np.float32(HIGHEST_PEAK / max(peak(padded), HIGHEST_PEAK))
    try:
        decoded = _decode(*encode(padded * gain, codec, kbps), codec)
    except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
        raise SpoofgaugeError(
            f"the {codec.encoder} codec failed at {kbps:g} kbps ({error!r}). Install PyAV's own wheel, which has it."
        ) from None
    if len(decoded) < codec.delay_samples + len(audio):
        raise SpoofgaugeError(f"the {codec.encoder} codec returned too few samples. Install PyAV's own wheel.")
    return decoded[codec.delay_samples : codec.delay_samples + len(audio)] / gain


def encode(audio: Audio, codec: Codec, kbps: float) -> tuple[list[bytes], bytes | None]:
    """The packets for audio at the codec's rate, and the header that their decoder needs."""
    encoder = _open(codec, codec.encoder, "w", codec.encoder_options)
    encoder.format, encoder.bit_rate = codec.sample_format, round(1000 * kbps)
    encoder.open()
    whole_frames = np.pad(audio, (0, -len(audio) % (encoder.frame_size or 8)))
    samples = to_pcm16(whole_frames)[0] if codec.sample_format == "s16" else whole_frames
    frame = av.AudioFrame.from_ndarray(samples[None], format=codec.sample_format, layout="mono")
    frame.sample_rate, frame.pts = codec.rate, 0
    # Bare bytes, so that no side data trims the output behind the table's back.
    return [bytes(packet) for packet in encoder.encode(frame) + encoder.encode(None)], encoder.extradata


def _decode(packets: list[bytes], header: bytes | None, codec: Codec) -> Audio:
    decoder = _open(codec, codec.decoder, "r", {"request_sample_fmt": "flt", **codec.decoder_options})
    decoder.extradata = header
    fifo = av.AudioFifo()
    for packet in [*map(av.Packet, packets), None]:
        for frame in decoder.decode(packet):
            frame.pts = None
            fifo.write(frame)
    whole = fifo.read()
    if whole is None:
        return np.empty(0, np.float32)
    samples: Any = whole.to_ndarray()[0]
    return resample(from_pcm16(samples) if samples.dtype == np.int16 else samples, whole.sample_rate, SAMPLE_RATE)


def _open(codec: Codec, name: str, mode: Any, options: dict[str, str]) -> Any:
    context: Any = av.CodecContext.create(name, mode)
    context.sample_rate, context.layout, context.options, context.thread_count = codec.rate, "mono", dict(options), 1
    return context
