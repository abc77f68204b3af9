"""A `python` or `onnx` detector in a process of its own, so that a crash or a hang can be reported by clip."""

import multiprocessing
import subprocess
import sys
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from spoofgauge.audio.samples import Audio
from spoofgauge.detectors.detector import OutOfMemory, ScorerFailed
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.errors import SpoofgaugeError

TIMEOUT_S = 600


class IsolatedScorer:
    def __init__(self, settings: DetectorSettings) -> None:
        self._settings, self._timeout_s = settings, settings.timeout_s or TIMEOUT_S
        self._start()

    def _start(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        kind = self._settings.kind
        target = getattr(self._settings, kind)
        # Not multiprocessing's own start, which would run the caller's main script again.
        command = [sys.executable, "-m", "spoofgauge.detectors.worker", str(theirs.fileno()), kind, target]
        with theirs:
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL)
        self.close = weakref.finalize(self, _stop, self._process)
        try:
            self._reply(max(self._timeout_s, TIMEOUT_S))  # loading may download a model
        except ScorerFailed as failure:
            self.close()
            raise SpoofgaugeError(f"while loading, {target} {failure}") from None

    def __call__(self, windows: Sequence[Audio]) -> Any:
        if self._process.poll() is not None:
            self._start()
        self._connection.send(np.stack(windows))
        return self._reply(self._timeout_s)

    def _reply(self, timeout_s: float) -> Any:
        if not self._connection.poll(timeout_s):
            self.close()
            raise ScorerFailed(f"gave no answer in {timeout_s:g} s. Fix it, or raise timeout_s.")
        try:
            outcome, value = self._connection.recv()
        except (EOFError, ConnectionError):
            raise ScorerFailed(f"crashed with exit status {self._process.wait()}. Fix it and run again.") from None
        if outcome != "ok":
            raise (OutOfMemory if outcome == "memory" else ScorerFailed)(value)
        return value


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
