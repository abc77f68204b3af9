"""The ways in which users write a step, and a corruption's levels and settings."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from spoofgauge.corruptions.own import name_of
from spoofgauge.errors import SpoofgaugeError

OWN = "python"


def read_step(step: object) -> tuple[str, object, dict[str, Any]]:
    """Its name, its level or list of levels, and its settings."""
    settings: dict[str, Any]
    if isinstance(step, Mapping):
        if len(step) == 1 and not step.keys() & {"use", OWN}:
            [(name, level)], settings = step.items(), {}
        else:
            levels, settings = levels_and_settings(step)
            name = settings.get("use", settings.get(OWN))
            level = settings.pop("level", None) if levels is None else levels
            name = name_of(name) if callable(name) else name
    elif isinstance(step, tuple) and len(step) == 2:
        (name, level), settings = step, {}
    else:
        head, *pairs = str(step).split(",")
        name, _, level = (part.strip() for part in head.partition(":"))
        if not all("=" in pair for pair in pairs):
            raise SpoofgaugeError(f"cannot read '{step}'. Write one level, as in mp3:16 or smooth:6,window=box.")
        settings = {option.strip(): value for option, value in (pair.split("=", 1) for pair in pairs)}
    return str(name), level, settings


def levels_and_settings(value: object) -> tuple[list[object] | None, dict[str, Any]]:
    settings = dict(value) if isinstance(value, Mapping) else {OWN if callable(value) else "levels": value}
    levels = settings.pop("levels", None)
    if isinstance(levels, Iterable) and not isinstance(levels, str):
        return list(levels), settings
    return None if levels is None else list(re.split(r"\s*;\s*|,?\s+", str(levels).strip())), settings
