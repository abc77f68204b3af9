"""A detector's program, which ends with all that it started when we do."""

import os
import subprocess
import sys
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_KEEPER = Path(__file__).with_name("keeper.py")
_NO_CARDS = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}


class Program:
    def __init__(self, words: Sequence[str], may_use_gpu: bool, **streams: Any) -> None:
        kept = [sys.executable, "-P", str(_KEEPER), str(os.getpid()), *words]
        environment = None if may_use_gpu else os.environ | _NO_CARDS
        # In a group of its own, the keeper survives a signal that kills all of ours.
        self.process = subprocess.Popen(kept, stdin=subprocess.DEVNULL, process_group=0, env=environment, **streams)
        self.stop = weakref.finalize(self, _stop, self.process, os.getpid())


def _stop(keeper: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:  # not a forked copy of us that is ending
        keeper.terminate()
        keeper.wait()
