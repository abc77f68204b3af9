"""What some features need beyond a plain install: a system library, or a package from an extra."""

import ctypes
import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import digest_file


class NotInstalled(SpoofgaugeError):
    """The fault is this machine's, and not that of the input."""


@dataclass(frozen=True)
class SystemLibrary:
    debian_package: str
    symbol: str  # any of its functions, by whose address its file is found


SYSTEM = {
    "opencore-amrnb": SystemLibrary("libopencore-amrnb0", "Decoder_Interface_init"),
    "opencore-amrwb": SystemLibrary("libopencore-amrwb0", "D_IF_init"),
    "vo-amrwbenc": SystemLibrary("libvo-amrwbenc0", "E_IF_init"),
    "bcg729": SystemLibrary("libbcg729-0", "bcg729Decoder"),
}
EXTRAS = {"ai-edge-litert": "lyra", "onnxruntime": "onnx", "webrtc-noise-gain": "webrtc"}


def require(names: Collection[str]) -> None:
    """Say how to install all of these that are missing."""
    missing = [name for name in names if version_of(name) is None]
    commands = [f"pip install 'spoofgauge[{EXTRAS[name]}]'" for name in missing if name in EXTRAS]
    if packages := [SYSTEM[name].debian_package for name in missing if name in SYSTEM]:
        commands.append(f"sudo apt-get install {' '.join(packages)} (on Debian or Ubuntu)")
    if commands:
        raise NotInstalled(f"{' and '.join(missing)} must be installed first. Run: {'; '.join(commands)}")


@cache
def load(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(f"lib{name}.0.dylib" if sys.platform == "darwin" else f"lib{name}.so.0")


def version_of(name: str) -> str | None:
    """Of a distribution or a system library, if it is installed."""
    try:
        return _installed_version(name)
    except (OSError, PackageNotFoundError):
        return None


@cache  # a failure is not kept, so that a notebook goes on after an install
def _installed_version(name: str) -> str:
    if name in SYSTEM:
        # These cannot tell their version, so a hash of their file stands for it.
        place = (ctypes.c_char_p * 4)()  # a Dl_info, which begins with the file's name
        ctypes.CDLL(None).dladdr(load(name)[SYSTEM[name].symbol], place)
        return digest_file(Path(os.fsdecode(place[0] or b"")))[:12]
    try:
        return version(name)
    except PackageNotFoundError:
        return version(f"{name}-gpu")  # onnxruntime comes under either name
