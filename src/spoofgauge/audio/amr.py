"""Decode AMR with OpenCORE. Phones write silence frames in pauses, and FFmpeg's decoder fails on those."""

from collections.abc import Mapping
from dataclasses import dataclass

from spoofgauge import libraries
from spoofgauge.audio.coders import Coder, creating
from spoofgauge.audio.samples import Audio
from spoofgauge.errors import SpoofgaugeError

FRAME_S = 0.02


@dataclass(frozen=True)
class Amr:
    rate: int
    library: str
    functions: tuple[str, str, str]  # create, destroy, decode
    speech_bytes: tuple[int, ...]  # of a frame of each type, with its header
    silence_bytes: Mapping[int, int]  # the same for comfort noise, and for frames that were lost or not sent

    def decoder(self) -> Coder:
        create, destroy, decode = (libraries.load(self.library)[name] for name in self.functions)
        return Coder(creating(create), destroy, lambda state, packet, samples: decode(state, packet, samples, 0))

    def frames(self, stream: bytes) -> list[bytes] | None:
        """The stream's frames if it is whole and some hold no speech."""
        sizes = dict(enumerate(self.speech_bytes)) | dict(self.silence_bytes)
        frames, start = [], 0
        while start < len(stream) and (size := sizes.get(_type(stream[start]))):
            frames.append(stream[start : start + size])
            start += size
        has_silence = any(_type(frame[0]) in self.silence_bytes for frame in frames)
        return frames if has_silence and start == len(stream) else None

    def decode(self, frames: list[bytes], name: object) -> Audio:
        try:
            libraries.require([self.library])
        except SpoofgaugeError as error:
            raise libraries.NotInstalled(f"{name} is AMR with silence frames, for which {error}") from None
        return self.decoder().decode(frames, round(FRAME_S * self.rate))


def _type(header: int) -> int:
    return header >> 3 & 15


NARROW = Amr(
    8000,
    "opencore-amrnb",
    ("Decoder_Interface_init", "Decoder_Interface_exit", "Decoder_Interface_Decode"),
    (13, 14, 16, 18, 20, 21, 27, 32),
    {8: 6, 15: 1},
)
WIDE = Amr(
    16_000,
    "opencore-amrwb",
    ("D_IF_init", "D_IF_exit", "D_IF_decode"),
    (18, 24, 33, 37, 41, 47, 51, 59, 61),
    {9: 6, 14: 1, 15: 1},
)
BY_FFMPEG_NAME = {"amr_nb": NARROW, "amr_wb": WIDE}
