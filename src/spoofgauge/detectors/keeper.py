"""Run a detector's program, and end all that it started when it ends, when we are told to, or when our owner dies.

This file runs as a script: keeper.py OWNER_PID PROGRAM [WORD ...]
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
from typing import NoReturn

import psutil

_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h
_CHECK_EVERY_S = 0.2


def keep(owner: int, words: list[str]) -> NoReturn:
    """Exits with the program's status, as a shell gives it."""
    if sys.platform == "linux":
        # Orphans then become our children, so that leaving the process group does not hide them.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    program = None

    def end(status: int) -> NoReturn:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGALRM])
        _kill_all(program)
        os._exit(status)

    signal.signal(signal.SIGTERM, lambda number, _: end(128 + number))
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == owner or end(1))
    signal.setitimer(signal.ITIMER_REAL, _CHECK_EVERY_S, _CHECK_EVERY_S)
    try:
        program = subprocess.Popen(words, close_fds=False, process_group=0)
    except OSError as error:
        print(f"cannot start {words[0]}: {error.strerror}", file=sys.stderr, flush=True)
        end(127 if isinstance(error, FileNotFoundError) else 126)
    while (ended := os.wait())[0] != program.pid:
        pass  # an orphan
    status = os.waitstatus_to_exitcode(ended[1])
    end(status if status >= 0 else 128 - status)


def _kill_all(program: "subprocess.Popen[bytes] | None") -> None:
    while descendants := psutil.Process().children(recursive=True):  # again, as one may have started another
        try:
            for process in descendants:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            os.wait()
        except (psutil.AccessDenied, ChildProcessError):
            break
    if program:  # on other systems, only the group still holds the orphans
        with contextlib.suppress(OSError):
            os.killpg(program.pid, signal.SIGKILL)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
