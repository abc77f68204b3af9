"""The versions that a report or an export records."""

import platform
from importlib.metadata import version

from spoofgauge import __version__

_PACKAGES = ("torch", "transformers", "av", "soxr", "numpy", "scipy", "numba", "pyroomacoustics", "snakemake")


def versions() -> dict[str, str]:
    return {"spoofgauge": __version__, "python": platform.python_version()} | {
        name: version(name) for name in _PACKAGES
    }
