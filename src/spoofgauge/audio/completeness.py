"""Whether a file holds all the audio that it declares. FFmpeg decodes what is there, and says nothing of the rest."""

import os
import re
import struct
from typing import BinaryIO

import av
from av.container import InputContainer

SLACK_S = 0.1  # encoders' delay and padding
SLACK_BYTES = 64  # some writers count a WAV's header in its data
UNKNOWN_FROM_BYTES = 0x7F00_0000  # a file that was written to a pipe declares about 2 GB, or more
_COUNT_THEIR_SAMPLES = ("wav", "aiff", "au", "nistsphere")
# By a file's first bytes: where its chunks start, each one's name and size, and their alignment.
_CHUNKS = {b"RIFF": (12, struct.Struct("<4sI"), 2), b"caff": (8, struct.Struct(">4sQ"), 1)}
_LONGEST_OGG_PAGE_BYTES = 27 + 255 + 255 * 255


def what_is_missing(container: InputContainer, file: BinaryIO, last_packet: av.Packet, decoded_s: float) -> str:
    """Empty for a whole file, and for one whose format declares no length."""
    stream, kind = container.streams.audio[0], container.format.name.partition(",")[0]
    declared_s = float((stream.duration or 0) * (stream.time_base or 0))
    if kind in ("wav", "caf") and (missing_bytes := _missing_bytes(file)) > SLACK_BYTES:
        return f"{missing_bytes:,} bytes of its audio are missing"
    if (kind == "ogg" and _ends_inside_an_ogg_page(file)) or (kind == "w64" and last_packet.is_corrupt):
        return "it ends in the middle of its audio"
    if kind == "mp3":
        declared_s = _declared_mp3_s(file, stream.rate)
    elif kind in ("mov", "matroska"):
        # Their time stamps may leave gaps, and their length may count the encoder's delay of one packet.
        end = (last_packet.pts or 0) + 2 * (last_packet.duration or 0)
        decoded_s = max(decoded_s, float(end * (stream.time_base or 0)))
        if kind == "matroska":  # it has one length for all streams, and a video may outlast its sound
            declared_s = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
    elif kind not in ("flac", "ogg") and not (kind in _COUNT_THEIR_SAMPLES and stream.codec.name.startswith("pcm")):
        return ""  # FFmpeg only estimates the length
    slack_s = 1e-4 if kind == "flac" else SLACK_S
    return f"it declares {declared_s:.2f} s and holds {decoded_s:.2f} s" if decoded_s < declared_s - slack_s else ""


def _missing_bytes(file: BinaryIO) -> int:
    """Of a WAV's or a CAF's data chunk. FFmpeg puts the file's size in place of a declared size that exceeds it."""
    end = file.seek(0, os.SEEK_END)
    file.seek(0)
    if layout := _CHUNKS.get(file.read(4)):
        start, chunk, alignment = layout
        file.seek(start)
        while len(header := file.read(chunk.size)) == chunk.size:
            name, size = chunk.unpack(header)
            if name == b"data" or size > end:
                return file.tell() + size - end if size < UNKNOWN_FROM_BYTES else 0
            file.seek(size + size % alignment, os.SEEK_CUR)
    return 0


def _declared_mp3_s(file: BinaryIO, rate: int) -> float:
    """From the Xing header, if there is one. FFmpeg does not say whether its length is that one, or an estimate."""
    tag = file.read(10)
    tag_bytes = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    file.seek(10 + tag_bytes if tag.startswith(b"ID3") else 0)
    header = re.search(rb"(?s)(?:Xing|Info)\0\0\0(.)(....)", file.read(64))
    if not header or not header[1][0] & 1:
        return 0
    # Less the encoder's delay and padding, which take up to three frames.
    return (int.from_bytes(header[2]) - 3) * (1152 if rate >= 32_000 else 576) / rate


def _ends_inside_an_ogg_page(file: BinaryIO) -> bool:
    """Ogg declares no length, but each of its pages does."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _LONGEST_OGG_PAGE_BYTES))
    _, found, page = file.read().rpartition(b"OggS\0")
    segments = page[21] if len(page) > 21 else 0
    return bool(found) and len(page) < 22 + segments + sum(page[22 : 22 + segments])
