"""A folder of scores that were made elsewhere."""

from collections.abc import Sequence

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.inputs import Input, files_input
from spoofgauge.detectors.kinds.base import OwnArray
from spoofgauge.detectors.outputs import Scores, written_scores
from spoofgauge.errors import SpoofgaugeError


class ScoresSettings(OwnArray):
    kind = "scores"

    scores: str
    score_column: str | int | None = None

    def open(self, given_card: bool = False) -> Detector:
        raise SpoofgaugeError("a `scores` detector is a folder of finished scores, and cannot score new audio.")

    def inputs(self) -> list[Input]:
        return [files_input(self.scores), *super().inputs()]

    def log_odds(self, written: Scores, ids: Sequence[str]) -> Scores:
        """From the numbers of one score file."""
        return self.meaning().log_odds(written_scores(written), ids)
