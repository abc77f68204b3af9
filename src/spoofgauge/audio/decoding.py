"""Decode users' audio files."""

import io
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from spoofgauge.audio import amr
from spoofgauge.audio.completeness import what_is_missing
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, as_audio, resample
from spoofgauge.errors import SpoofgaugeError

MAX_CLIP_S = 3_600
INVERTED_BELOW = -0.5  # a channel's correlation with the first; microphones in a room, or two parties, lie above it
# FFmpeg's names for the formats that hold their audio themselves. A playlist or script would have it open other files.
_FORMATS = (
    "aac,ac3,aiff,alaw,amr,amrnb,amrwb,ape,asf,au,avi,caf,codec2,dsf,dss,dts,eac3,flac,flv,g722,g723_1,g729,gsm,ilbc,"
    "ircam,loas,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,mulaw,mxf,nistsphere,nut,ogg,qcp,rm,shn,sln,sox,tak,tta,voc,w64,"
    "wav,wv,xwma"
)

Channels = NDArray[np.float32]  # (channel, sample)


def load_audio(path: str | Path, sample_rate: int = SAMPLE_RATE, channel: int | None = None) -> Audio:
    """A file as mono float32: the mean of its channels, or the one named, counting from 0."""
    if not 1_000 <= sample_rate <= 768_000:
        raise SpoofgaugeError(f"sample_rate is {sample_rate!r}. Give it in Hz, from 1,000 to 768,000.")
    audio, rate = decode(path, channel)
    return as_audio(resample(audio, rate, sample_rate), str(path))


def decode(path: str | Path, channel: int | None = None) -> tuple[Audio, int]:
    """A file in mono, and its own sample rate."""
    channels, rate = decode_channels(path)
    return mono(channels, channel, str(path)), rate


def mono(channels: Channels, channel: int | None, name: str) -> Audio:
    """One channel, or the mean of all. An inverted channel is turned back first, or it would cancel its twin."""
    if channel is not None:
        if channel not in range(len(channels)):
            raise SpoofgaugeError(f"{name} has no channel {channel!r}. It has {len(channels)}, and the first is 0.")
        return as_audio(channels[channel], name)
    sounding = [row for row, samples in enumerate(channels) if len(channels) > 1 and np.ptp(samples) > 0]
    inverted = [row for row in sounding[1:] if _correlation(channels[sounding[0]], channels[row]) < INVERTED_BELOW]
    if inverted:
        channels = channels.copy()
        channels[inverted] *= -1
    return as_audio(channels.mean(axis=0), name)


def _correlation(first: Audio, second: Audio) -> float:
    first, second = (centred / np.abs(centred).max() for centred in (first - first.mean(), second - second.mean()))
    return float(first @ second) / float(np.linalg.norm(first)) / float(np.linalg.norm(second))


def decode_channels(path: str | Path, content: bytes | None = None) -> tuple[Channels, int]:
    """All of a file's channels, and its sample rate. With the file's `content`, `path` only names it."""
    try:
        with open_audio(path, content) as container:
            if not container.streams.audio:
                raise SpoofgaugeError(f"{path} holds no audio stream. Give an audio file.")
            channels, rate, last_packet = _read(container, path)
            if content is None and not Path(path).is_file():
                return channels, rate  # a pipe cannot be read again, and its writer could not know the length
            with Path(path).open("rb") if content is None else io.BytesIO(content) as file:
                missing = what_is_missing(container, file, last_packet, channels.shape[1] / rate)
    except av.FFmpegError as error:
        cause = "it is no audio format that spoofgauge reads" if isinstance(error, av.ArgumentError) else error.strerror
        raise SpoofgaugeError(f"cannot decode {path}: {cause}. Check or replace the file.") from None
    if missing:
        raise SpoofgaugeError(f"{path} is cut short or damaged: {missing}. Fetch or export it again.")
    return channels, rate


def open_audio(path: str | Path, content: bytes | None = None) -> InputContainer:
    # The protocol is named so that FFmpeg never reads a file name as an address.
    source = f"file:{path}" if content is None else io.BytesIO(content)
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    return av.open(source, "r", container_options=options, metadata_errors="ignore")


def _read(container: InputContainer, path: str | Path) -> tuple[Channels, int, av.Packet]:
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise SpoofgaugeError(f"{path} has a codec that FFmpeg cannot decode. Convert it to WAV first.")
    if stream.codec_context.name == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    _check_duration(path, (container.duration or 0) / av.time_base)
    packets: Iterable[av.Packet] = container.demux(stream)
    if (codec := amr.BY_FFMPEG_NAME.get(stream.codec_context.codec.canonical_name)) and stream.channels == 1:
        packets = list(islice(packets, round(MAX_CLIP_S / amr.FRAME_S) + 2))
        if with_silence := codec.frames(b"".join(map(bytes, packets))):
            _check_duration(path, len(with_silence) * amr.FRAME_S)
            return codec.decode(with_silence, path)[None], codec.rate, [packet for packet in packets if packet.size][-1]
    to_float = av.AudioResampler(format="fltp")
    blocks: list[NDArray[np.generic]] = []
    rate = samples = 0
    failure = None
    for packet in packets:
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError as error:
            # Padding and tags often follow an MP3's last frame. They are damage only if more audio comes.
            if container.format.name != "mp3":
                raise
            failure = error
            continue
        if failure and frames:
            raise failure
        if packet.size:
            last_packet = packet
        for frame in frames:
            if blocks and (frame.sample_rate, frame.layout.nb_channels) != (rate, len(blocks[0])):
                raise SpoofgaugeError(f"{path} changes its sample rate or channels midway. Convert it to WAV first.")
            rate = frame.sample_rate
            samples += frame.samples
            _check_duration(path, samples / rate)
            blocks += [block.to_ndarray() for block in to_float.resample(frame)]
    if not blocks:
        raise failure or SpoofgaugeError(f"{path} holds no samples. Replace the file.")
    return np.concatenate(blocks, axis=1, dtype=np.float32), rate, last_packet


def _check_duration(path: str | Path, duration_s: float) -> None:
    if duration_s > MAX_CLIP_S:
        raise SpoofgaugeError(f"{path} is longer than the limit of {MAX_CLIP_S:,} s. Cut it into shorter clips.")
