"""Progress of long steps, as plain lines that stay readable when jobs share a terminal or a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
INTERVAL_S = 15


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def bar(items: Iterable[Item], total: int | None, label: str) -> Iterable[Item]:
    """For a step that has the terminal or the notebook to itself. A quick one prints nothing."""
    from tqdm import tqdm

    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(items, label, total, unit="clip", delay=2, mininterval=0.2 if is_watched else INTERVAL_S)


def track(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yield `items`, reporting now and then. A quick step prints nothing."""
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if done == 1:  # it also loads and compiles, so it says little about the rest
            started = reported = now
        elif now - reported >= INTERVAL_S and done < total:
            reported = now
            left_s = (now - started) * (total - done) / (done - 1)
            left = f"{left_s / 60:.0f} min" if left_s > 90 else f"{left_s:.0f} s"
            say(f"{label}: {done / total:.0%}, about {left} left")
