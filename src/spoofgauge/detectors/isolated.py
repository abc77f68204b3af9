"""Any scorer in a process of its own, so that a crash or a hang can be reported by clip."""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from spoofgauge.audio.samples import Audio
from spoofgauge.detectors.processes import Program
from spoofgauge.detectors.scorer import UNKNOWN, Scorer, ScorerFailed, SomethingMissing
from spoofgauge.errors import DetectorAbsent, SpoofgaugeError

TIMEOUT_S = 600


class IsolatedScorer:
    device = precision = UNKNOWN
    files_read: Sequence[Path] = ()

    def __init__(self, name: str, load: Callable[[], Scorer], may_use_gpu: bool, timeout_s: float | None) -> None:
        """`load` is pickled, and called in the other process."""
        self._name, self._load, self._may_use_gpu = name, load, may_use_gpu
        self._timeout_s = timeout_s or TIMEOUT_S
        self._start()

    def __call__(self, windows: Sequence[Audio]) -> Any:
        if self._program.process.poll() is not None:
            self.close()
            self._start()
        return self._ask(list(windows), self._timeout_s)

    def close(self) -> None:
        self._program.stop()
        self._connection.close()

    def _start(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        # Not multiprocessing's own start, which would run the caller's main script again.
        words = [sys.executable, "-m", "spoofgauge.detectors.worker", str(theirs.fileno())]
        with theirs:
            self._program = Program(words, self._may_use_gpu, pass_fds=[theirs.fileno()])
        try:
            self._ask(self._load, max(self._timeout_s, TIMEOUT_S))  # loading may download a model
        except ScorerFailed as failure:
            self.close()
            kind = DetectorAbsent if isinstance(failure, SomethingMissing) else SpoofgaugeError
            raise kind(f"while loading, {self._name} {failure}") from None

    def _ask(self, request: object, timeout_s: float) -> Any:
        try:
            self._connection.send(request)
            if not self._connection.poll(timeout_s):
                raise ScorerFailed(f"gave no answer in {timeout_s:g} s. Fix it, or raise timeout_s.")
            answer = self._connection.recv()
        except (EOFError, ConnectionError):
            status = self._program.process.wait()  # the keeper holds the connection until it ends
            raise ScorerFailed(f"crashed with exit status {status}. Fix it and run again.") from None
        except BaseException:
            self.close()  # after Ctrl-C too, or the next batch would get this one's scores
            raise
        if isinstance(answer, Exception):
            raise answer
        scores, self.device, self.precision, self.files_read = answer
        return scores
