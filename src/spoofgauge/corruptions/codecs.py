"""Round trips through FFmpeg's codecs, in process and without a container."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import av
import numpy as np
from numpy.random import Generator

from spoofgauge.audio.pcm import from_pcm16, to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions import bit_rates
from spoofgauge.corruptions.adapting import through
from spoofgauge.corruptions.bit_rates import BitRates, nearest_rate
from spoofgauge.errors import SpoofgaugeError


@dataclass(frozen=True)
class Codec:
    encoder: str
    decoder: str
    rates: int | BitRates  # its one sample rate, or the bit rates at each of several
    sample_format: str = "s16"
    delay_samples: int = 0  # what precedes the clip in the decoder's output
    output_rate: int | None = None  # where the decoder has one of its own
    finds_frames: bool = False  # whether the decoder takes all packets as one, which is quicker
    encoder_options: dict[str, str] = field(default_factory=dict)
    decoder_options: dict[str, str] = field(default_factory=dict)

    def rate_for(self, kbps: float, sample_rate: int) -> int:
        return self.rates if isinstance(self.rates, int) else nearest_rate(self.rates, kbps, sample_rate)


MP3 = Codec("libmp3lame", "mp3float", bit_rates.MP3, "fltp", delay_samples=1105, finds_frames=True)
OPUS = Codec(
    "libopus", "libopus", bit_rates.OPUS, "flt", output_rate=48_000, encoder_options={"compression_level": "10"}
)
AAC = Codec("aac", "aac", bit_rates.AAC, "fltp", delay_samples=1024)
G722 = Codec("g722", "g722", 16_000, delay_samples=22)
G726 = Codec("g726", "g726", 8000)
G723_1 = Codec("g723_1", "g723_1", 8000, delay_samples=60)
MSBC = Codec("sbc", "sbc", 16_000, delay_samples=73, encoder_options={"msbc": "1"})


def mp3(
    audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator, quality: float = 3
) -> Iterator[Audio]:
    """`quality` is LAME's effort, from 0 (most) to 9. The default is LAME's own."""
    codec = replace(MP3, encoder_options={"compression_level": f"{quality:g}"})
    return (round_trip(audio, sample_rate, codec, kbps) for kbps in rates_kbps)


def opus(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, sample_rate, OPUS, kbps) for kbps in rates_kbps)


def aac(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, sample_rate, AAC, kbps) for kbps in rates_kbps)


def g711(audio: Audio, sample_rate: int, laws: Sequence[str], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, sample_rate, Codec(f"pcm_{law}", f"pcm_{law}", 8000), 64) for law in laws)


def g722(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    # The encoder always writes 8 bits a codeword; the lower modes leave the last one or two unread.
    for kbps in rates_kbps:
        yield round_trip(audio, sample_rate, replace(G722, decoder_options={"bits_per_codeword": f"{kbps / 8:g}"}), 64)


def g726(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    for kbps in rates_kbps:
        yield round_trip(
            audio, sample_rate, replace(G726, decoder_options={"bits_per_coded_sample": f"{kbps / 8:g}"}), kbps
        )


def g723_1(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, sample_rate, G723_1, kbps) for kbps in rates_kbps)


def msbc(audio: Audio, sample_rate: int, rates_kbps: Sequence[float], rng: Generator) -> Iterator[Audio]:
    return (round_trip(audio, sample_rate, MSBC, kbps) for kbps in rates_kbps)


def round_trip(audio: Audio, sample_rate: int, codec: Codec, kbps: float) -> Audio:
    rate = codec.rate_for(kbps, sample_rate)

    def process(clip: Audio) -> Audio:
        return _decode(*encode(clip, rate, codec, kbps), rate, codec)

    try:
        return through(process, audio, sample_rate, rate, codec.delay_samples, output_rate=codec.output_rate)
    except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
        raise SpoofgaugeError(
            f"the {codec.encoder} codec failed at {kbps:g} kbps ({error!r}). Install PyAV's own wheel, which has it."
        ) from None


def encode(audio: Audio, rate: int, codec: Codec, kbps: float) -> tuple[list[bytes], bytes | None]:
    """The packets for audio at one of the codec's rates, and the header that their decoder needs."""
    encoder = _open(rate, codec.encoder, "w", codec.encoder_options)
    encoder.format, encoder.bit_rate = codec.sample_format, round(1000 * kbps)
    encoder.open()
    whole_frames = np.pad(audio, (0, -len(audio) % (encoder.frame_size or 8)))
    samples = to_pcm16(whole_frames)[0] if codec.sample_format == "s16" else whole_frames
    frame = av.AudioFrame.from_ndarray(samples[None], format=codec.sample_format, layout="mono")
    frame.sample_rate, frame.pts = rate, 0
    # Bare bytes, so that no side data trims the output behind the table's back.
    return [bytes(packet) for packet in encoder.encode(frame) + encoder.encode(None)], encoder.extradata


def _decode(packets: list[bytes], header: bytes | None, rate: int, codec: Codec) -> Audio:
    decoder = _open(rate, codec.decoder, "r", {"request_sample_fmt": "flt", **codec.decoder_options})
    decoder.extradata = header
    fifo = av.AudioFifo()
    for packet in [*map(av.Packet, [b"".join(packets)] if codec.finds_frames else packets), None]:
        for frame in decoder.decode(packet):
            frame.pts = None
            fifo.write(frame)
    whole = fifo.read()
    if whole is None:
        return np.empty(0, np.float32)
    samples: Any = whole.to_ndarray()[0]
    return from_pcm16(samples) if samples.dtype == np.int16 else samples


def _open(rate: int, name: str, mode: Any, options: dict[str, str]) -> Any:
    context: Any = av.CodecContext.create(name, mode)
    context.sample_rate, context.layout, context.options, context.thread_count = rate, "mono", dict(options), 1
    return context
