"""Encoders and decoders in C libraries, which keep a state and work frame by frame."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.pcm import from_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.errors import SpoofgaugeError

MOST_PACKET_BYTES = 1500


@dataclass(frozen=True)
class Coder:
    create: Any  # () -> state
    destroy: Any
    code: Callable[..., Any]  # an encoder's: (state, samples, packet) -> bytes written; else (state, packet, samples)

    def encode(self, frames: NDArray[np.int16]) -> list[bytes]:
        packet, packets = ctypes.create_string_buffer(MOST_PACKET_BYTES), []
        with self._started() as encode:
            for frame in frames:
                if (size := encode(frame.ctypes, packet)) <= 0:
                    raise SpoofgaugeError(f"a codec's library failed with code {size}. Install it again.")
                packets.append(packet.raw[:size])
        return packets

    def decode(self, packets: Sequence[Any], frame_samples: int) -> Audio:
        frames = np.zeros((len(packets), frame_samples), np.int16)
        with self._started() as decode:
            for packet, frame in zip(packets, frames, strict=True):
                decode(packet, frame.ctypes)
        return from_pcm16(frames.ravel())

    @contextmanager
    def _started(self) -> Iterator[Callable[..., Any]]:
        state = ctypes.c_void_p(self.create())
        if not state:
            raise SpoofgaugeError("a codec's library could not start. Install it again.")
        try:
            yield partial(self.code, state)
        finally:
            self.destroy(state)


def creating(function: Any, *arguments: object) -> Callable[[], int]:
    function.restype = ctypes.c_void_p  # the default would cut the pointer to 32 bits
    return partial(function, *arguments)
