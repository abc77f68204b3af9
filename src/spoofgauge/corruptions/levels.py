"""Which levels a corruption accepts."""

import math
import re
from dataclasses import dataclass
from pathlib import PureWindowsPath

from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.storage.files import key, safe_name

Level = float | str
DEFAULT = "default"


def label(level: Level) -> str:
    """A level as it appears in tables."""
    return level if isinstance(level, str) else f"{level:.12g}"


def in_name(level: Level) -> str:
    """A level within a condition's name. Names get sent on, so a path keeps only its stem, and an address nothing."""
    if not isinstance(level, str):
        return label(level)
    if "://" in level or "=" in level:
        return key(level)
    return safe_name(f"{PureWindowsPath(level).stem}-{key(level)}" if re.search(r"[/\\]", level) else level)


def parse(level: object) -> Level:
    """A number where `level` spells one, else its text."""
    try:
        number = float(str(level))
    except ValueError:
        return str(level).strip()
    return number if math.isfinite(number) else str(level)


@dataclass(frozen=True)
class Between:
    lowest: float
    highest: float
    whole: bool = False

    def check(self, level: Level) -> Level:
        if isinstance(level, str):
            raise SpoofgaugeError(f"level '{level}' is not a number. Give {self}, without a unit.")
        nearest = min(max(round(level) if self.whole else level, self.lowest), self.highest)
        if nearest != level:
            raise SpoofgaugeError(f"level {label(level)} is not {self}. The nearest valid level is {label(nearest)}.")
        return level

    def __contains__(self, level: float) -> bool:
        return self.lowest <= level <= self.highest

    def __str__(self) -> str:
        return f"a {'whole ' if self.whole else ''}number from {self.lowest:g} to {self.highest:g}"


@dataclass(frozen=True)
class OneOf:
    choices: tuple[Level, ...]

    def check(self, level: Level) -> Level:
        level = level.lower() if isinstance(level, str) else level
        if level in self.choices:
            return level
        numbers = [choice for choice in self.choices if not isinstance(choice, str)]
        if isinstance(level, str) or not numbers:
            raise unknown("level", label(level), map(label, self.choices))
        nearest = min(numbers, key=lambda choice: abs(choice - level))
        raise SpoofgaugeError(f"level {label(level)} is not {self}. The nearest valid level is {label(nearest)}.")

    def __str__(self) -> str:
        return "one of " + ", ".join(map(label, self.choices))
