"""Give each GPU job on one machine a card of its own."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from spoofgauge.project import paths


def visible_cards() -> list[str]:
    """As CUDA_VISIBLE_DEVICES would name them."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card.strip() for card in chosen.split(",") if card.strip() not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return listed.stdout.split() if listed.returncode == 0 else []


@contextmanager
def own_card() -> Iterator[None]:
    """Hide all cards but a free one, before CUDA starts. The lock ends with the process, however that ends."""
    cards = visible_cards()
    for number, card in enumerate(cards if len(cards) > 1 else []):
        try:
            held = FileLock(paths.STATE / f"gpu-{number}.lock").acquire(blocking=False)
        except Timeout:
            continue
        os.environ["CUDA_VISIBLE_DEVICES"] = card
        with held:
            yield
        return
    yield  # one card or none; or more jobs than cards, which the user asked for with --resources
