"""Find the audio in a user's folder."""

import os
import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import av

from spoofgauge.audio.decoding import open_audio
from spoofgauge.errors import SpoofgaugeError

# Patterns of extensions. These count as audio unopened, so that one which cannot be decoded is reported.
AUDIO_EXTENSIONS = (
    "wav|wave|flac|mp3|mp2|m4a|m4b|mp4|aac|ogg|oga|opus|spx|aif|aiff|aifc|webm|wma|amr|awb|mov|3gp|3g2|caf|sph|au|"
    "w64|mka|mkv|avi|ac3|ape|wv|gsm|pcm|raw"
)
# What corpora keep beside their audio. Any other file is opened to see.
_OTHER_EXTENSIONS = (
    "txt|csv|tsv|json|jsonl|yaml|yml|xml|md|pdf|html|lab|textgrid|phn|wrd|trn|srt|vtt|lst|scp|log|ini|db|md5|"
    "png|jpg|jpeg|npy|npz|pt|pkl|parquet|py|sh|zip|tar|gz|dvc|bak|tmp"
)
_AUDIO = re.compile(rf"(?i)\.({AUDIO_EXTENSIONS})$")
_OTHER = re.compile(rf"(?i)\.({_OTHER_EXTENSIONS})$|^(readme|licen[cs]e|copying)$")


@dataclass
class Found:
    """Paths from the folder that was searched."""

    audio: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # each with its closing slash; the top one is ""
    strange: list[str] = field(default_factory=list)  # files of no known kind, in which FFmpeg finds no audio
    links: list[str] = field(default_factory=list)  # not followed: they lead up, or to what was searched already


def find_audio(folder: Path) -> list[str]:
    """The audio files below `folder`, as sorted relative paths. Hidden files and folders are ignored."""
    return search(folder).audio if folder.is_dir() else []


def search(folder: Path) -> Found:
    found, searched, waiting = Found(), set(), deque([""])
    while waiting:
        prefix = waiting.popleft()
        place = (folder / prefix).resolve()
        leads_up = prefix and any(start.resolve().is_relative_to(place) for start in (folder, (folder / prefix).parent))
        if leads_up or place in searched:
            found.links.append(prefix)
            continue
        searched.add(place)
        found.folders.append(prefix)
        for entry in sorted(os.scandir(place), key=lambda entry: entry.name):
            name = prefix + entry.name
            if entry.name.startswith(".") or entry.name == "lost+found":
                continue
            if Path(entry).is_dir() if entry.is_symlink() else entry.is_dir():
                # Links wait until the end, so that a folder keeps its own name.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(f"{name}/")
            elif _AUDIO.search(entry.name):
                found.audio.append(name)
            elif not _OTHER.search(entry.name):
                (found.audio if _holds_audio(Path(entry)) else found.strange).append(name)
    for name in found.audio:
        if not name.isascii() and name != name.encode(errors="replace").decode():
            raise SpoofgaugeError(f"the name of {str(folder / name)!r} is not UTF-8. Rename it.")
    found.audio.sort()
    return found


def _holds_audio(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with open_audio(path) as container:
            return bool(container.streams.audio)
    except av.FFmpegError:
        return False
