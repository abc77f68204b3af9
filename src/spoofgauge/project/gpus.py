"""Give each GPU job on one machine a card of its own."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from spoofgauge.storage.files import safe_name


def visible_cards() -> list[str]:
    """As CUDA_VISIBLE_DEVICES would name them."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card.strip() for card in chosen.split(",") if card.strip() not in ("", "-1")]
    return list(_installed_cards().values())


@cache
def _installed_cards() -> dict[str, str]:
    """Each card's UUID, by its number."""
    if not shutil.which("nvidia-smi"):
        return {}
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return {str(number): uuid for number, uuid in enumerate(listed.stdout.split())} if listed.returncode == 0 else {}


@contextmanager
def own_card() -> Iterator[None]:
    """Hide all cards but a free one, before CUDA starts. The lock ends with the process, however that ends.

    The locks are the machine's, not the project's, so that two projects take different cards.
    """
    for card in visible_cards():
        lock = Path(tempfile.gettempdir(), f"spoofgauge-gpu-{safe_name(_installed_cards().get(card, card))}.lock")
        try:
            held = FileLock(lock, mode=0o666).acquire(blocking=False)
        except (Timeout, PermissionError):
            continue
        os.environ["CUDA_VISIBLE_DEVICES"] = card
        with held:
            yield
        return
    yield  # there are more jobs than cards, so this one shares the first
