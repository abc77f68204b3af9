"""A detector's program, which ends with all that it started when we do."""

import contextlib
import os
import signal
import subprocess
import weakref
from collections.abc import Sequence
from typing import Any

import psutil

# It leads the process group. Its input ends when we do, even by SIGKILL, and it then kills the group.
_KEEPER = ["/bin/sh", "-c", "read _; kill -s KILL 0"]
_NO_CARDS = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}


class Program:
    def __init__(self, words: Sequence[str], may_use_gpu: bool, **streams: Any) -> None:
        keeper = subprocess.Popen(
            _KEEPER, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0
        )
        started: list[subprocess.Popen[bytes]] = []
        self.stop = weakref.finalize(self, _stop, keeper, started, os.getpid())
        environment = None if may_use_gpu else os.environ | _NO_CARDS
        try:
            self.process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, process_group=keeper.pid, env=environment, **streams
            )
        except OSError:
            self.stop()
            raise
        started.append(self.process)


def _stop(keeper: "subprocess.Popen[bytes]", started: "list[subprocess.Popen[bytes]]", owner: int) -> None:
    if os.getpid() != owner:  # a forked copy of us is ending
        return
    for process in started:
        with contextlib.suppress(psutil.Error):
            # Those that left the group can be found only through their parents.
            for child in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else ():
                with contextlib.suppress(psutil.Error):
                    child.kill()
        process.kill()
    with contextlib.suppress(ProcessLookupError):
        os.killpg(keeper.pid, signal.SIGKILL)
    keeper.communicate()
    for process in started:
        process.wait()
