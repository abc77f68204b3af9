"""Score with a program in another environment or language: given a list of audio files, it writes `id score` lines."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from spoofgauge.audio.pcm import FULL_SCALE
from spoofgauge.audio.samples import Audio
from spoofgauge.corpora.score_files import read_scores
from spoofgauge.detectors.outputs import RawScores, Resolution
from spoofgauge.detectors.processes import Program
from spoofgauge.detectors.scorer import UNKNOWN, ScorerFailed, SomethingMissing
from spoofgauge.errors import SpoofgaugeError

FILES, SCORES = "{files}", "{scores}"
_NOT_FOUND_STATUS = 127  # of a shell
_NOT_FOUND_WORDS = re.compile("No such file or directory|No module named|FileNotFoundError")
_PADDED_0_OR_1 = re.compile(rb"(?<![\w.])[01][.,](00+)(?![\w.])")
# For numbers written in full. Most models compute in float32, but nothing may pass an exact 1.
_IN_FULL = Resolution(Resolution.of_type(np.finfo(np.float32)).above_0, np.finfo(np.float64).epsneg.item())


@dataclass
class CommandScorer:
    words: Sequence[str]
    sample_rate: int
    float_files: bool
    may_use_gpu: bool
    timeout_s: float
    device = precision = UNKNOWN

    def __call__(self, windows: Sequence[Audio]) -> RawScores:
        with tempfile.TemporaryDirectory(prefix="spoofgauge-") as name:
            folder = Path(name)
            # Neutral names, so that a file's name cannot give its class away.
            ids = [f"clip{number:06d}" for number in range(len(windows))]
            for clip_id, window in zip(ids, windows, strict=True):
                self._write(folder / f"{clip_id}.wav", window)
            (folder / "files.txt").write_text("".join(f"{folder / clip_id}.wav\n" for clip_id in ids))
            self._run(folder)
            written = folder / ("scores.txt" if any(SCORES in word for word in self.words) else "output.txt")
            try:
                values = read_scores(written, ids)
            except SpoofgaugeError as error:
                raise ScorerFailed(f"wrote unusable scores: {str(error).replace(f'{folder}/', '')}") from None
            # The digits of 0 or 1 itself, since those of the other scores differ from batch to batch.
            padded = _PADDED_0_OR_1.search(written.read_bytes())
            return RawScores(values, Resolution.of_decimals(len(padded[1])) if padded else _IN_FULL)

    def close(self) -> None:
        pass

    def _write(self, path: Path, window: Audio) -> None:
        if self.float_files:
            soundfile.write(path, window, self.sample_rate, "FLOAT")
        else:
            # Peaks saturate, as in any 16-bit file. Turning the clip down would undo the condition's level.
            pcm = np.rint(window * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
            soundfile.write(path, pcm, self.sample_rate, "PCM_16")

    def _run(self, folder: Path) -> None:
        words = self.words if any(FILES in word for word in self.words) else [*self.words, FILES]
        words = [word.replace(FILES, f"{folder}/files.txt").replace(SCORES, f"{folder}/scores.txt") for word in words]
        with (folder / "output.txt").open("wb") as output, (folder / "errors.txt").open("wb") as errors:
            program = Program(words, self.may_use_gpu, stdout=output, stderr=errors)
            try:
                status = program.process.wait(self.timeout_s)
            except subprocess.TimeoutExpired:
                raise ScorerFailed(f"did not finish in {self.timeout_s:g} s. Fix it, or raise timeout_s.") from None
            finally:
                program.stop()
        if status:
            said = "".join((folder / "errors.txt").read_text(errors="replace").strip().splitlines()[-1:])
            is_missing = status == _NOT_FOUND_STATUS or (_NOT_FOUND_WORDS.search(said) and folder.name not in said)
            failure = SomethingMissing if is_missing else ScorerFailed
            raise failure(f"exited with status {status} ({said}). Fix it and run again.")
