"""A detector in another environment or language: given a list of audio files, it writes `id score` lines."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from spoofgauge.audio.pcm import encode_pcm16, to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.corpora.score_files import read_scores
from spoofgauge.detectors.detector import ScorerFailed
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.errors import SpoofgaugeError

TIMEOUT_S = 3600
FILES, SCORES = "{files}", "{scores}"


class CommandScorer:
    def __init__(self, settings: DetectorSettings) -> None:
        assert settings.command is not None
        self._words, self._settings = settings.command, settings
        self._timeout_s = settings.timeout_s or TIMEOUT_S
        if not any(FILES in word for word in self._words):
            self._words = [*self._words, FILES]

    def __call__(self, windows: Sequence[Audio]) -> list[float]:
        with tempfile.TemporaryDirectory(prefix="spoofgauge-") as name:
            folder = Path(name)
            # Neutral names, so that a file's name cannot give its class away.
            ids = [f"clip{number:06d}" for number in range(len(windows))]
            for clip_id, window in zip(ids, windows, strict=True):
                wav = encode_pcm16(to_pcm16(window)[0], "WAV", self._settings.sample_rate)
                (folder / f"{clip_id}.wav").write_bytes(wav)
            (folder / "files.txt").write_text("".join(f"{folder / clip_id}.wav\n" for clip_id in ids))
            self._run(folder)
            written = folder / ("scores.txt" if any(SCORES in word for word in self._words) else "output.txt")
            try:
                return read_scores(written, ids).tolist()
            except SpoofgaugeError as error:
                raise ScorerFailed(f"wrote unusable scores: {str(error).replace(f'{folder}/', '')}") from None

    def _run(self, folder: Path) -> None:
        words = [
            word.replace(FILES, f"{folder}/files.txt").replace(SCORES, f"{folder}/scores.txt") for word in self._words
        ]
        with (folder / "output.txt").open("wb") as output, (folder / "errors.txt").open("wb") as errors:
            try:
                process = subprocess.Popen(
                    words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, process_group=0
                )
            except OSError as error:
                raise SpoofgaugeError(f"cannot start {words[0]}: {error.strerror}. Correct `command`.") from None
            try:
                status = process.wait(self._timeout_s)
            except subprocess.TimeoutExpired:
                raise ScorerFailed(f"did not finish in {self._timeout_s:g} s. Fix it, or raise timeout_s.") from None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # a wrapper script's children too
                process.wait()
        if status:
            last_words = (folder / "errors.txt").read_text(errors="replace").strip().splitlines()[-1:]
            raise ScorerFailed(f"exited with status {status} ({''.join(last_words)}). Fix it and run again.")
