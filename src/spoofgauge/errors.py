"""The one exception that users see, and helpers that word it."""

import errno
from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class SpoofgaugeError(ValueError):
    """A fault in the user's input or set-up. The message gives the cause and the remedy."""


class DetectorAbsent(SpoofgaugeError):
    """A detector's file, module or program is not on this machine, as in a clone. It is not known to be broken."""


class NewerFormat(SpoofgaugeError):
    """A stored file is whole, but a later release wrote it."""


def unknown(kind: str, given: object, choices: Iterable[str]) -> SpoofgaugeError:
    """The error for a name that is not among `choices`, with the nearest one that is."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(given).lower(), by_lower, n=1, cutoff=0.4)
    hint = f" Did you mean '{by_lower[nearest[0]]}'?" if nearest else ""
    listed = ", ".join(by_lower.values()) or "none"
    return SpoofgaugeError(f"unknown {kind} '{given}'.{hint} Choices: {listed}.")


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few of `names`, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def plain_message(error: Exception) -> str:
    """The message for a failure that is no fault of the program's. Any other is raised again, with its traceback."""
    if isinstance(error, SpoofgaugeError):
        return str(error)
    if type(error).__name__.endswith("MemoryError"):  # torch's is named, since most jobs never import torch
        return "out of memory. Use a smaller model or shorter clips, or a machine or card with more."
    if not isinstance(error, OSError):
        raise error
    remedy = "Free some space, and run again." if error.errno == errno.ENOSPC else "Check the path, and run again."
    return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}. {remedy}"
