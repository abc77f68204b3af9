"""A program that scores a list of audio files."""

import os
import re
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.inputs import Input, files_input
from spoofgauge.detectors.kinds.base import OwnCode
from spoofgauge.detectors.window import Window
from spoofgauge.storage.files import key

TIMEOUT_S = 3600
BATCH = 1000  # each call starts the program and loads its model anew
_SECRET_NAME = re.compile(r"(.*[-_])?(api[-_]?key|token|secret|password)", re.IGNORECASE)


class CommandSettings(OwnCode):
    kind = "command"

    command: list[str] = Field(min_length=1)
    sample_format: Literal["int16", "float32"] = "int16"
    timeout_s: PositiveFloat | None = None

    def open(self, given_card: bool = False) -> Detector:
        from spoofgauge.detectors.command_scorer import CommandScorer

        float_files, timeout_s = self.sample_format == "float32", self.timeout_s or TIMEOUT_S
        scorer = CommandScorer(self.command, self.sample_rate, float_files, self.wants_gpu(), timeout_s)
        return self._detector(scorer, BATCH)

    def inputs(self) -> list[Input]:
        """Any word may name a file."""
        names = (word.rpartition("=")[2] for word in self.command)
        # Unlike Path's, this test is calm about a word that is too long to be a name.
        return [*super().inputs(), *(files_input(name, os.path.isfile(name)) for name in names)]  # noqa: PTH113

    def scoring_settings(self) -> dict[str, Any]:
        """The words are hashed, since any may be private. A new password or home folder leaves the hash as it is."""
        words = []
        for before, word in pairwise(["", *self.command]):
            option, equals, value = word.partition("=") if "=" in word else ("", "", word)
            if _SECRET_NAME.fullmatch(option) or (before.startswith("-") and _SECRET_NAME.fullmatch(before)):
                value = ""
            words.append(option + equals + (Path(value).name if value.startswith("/") else value))
        return super().scoring_settings() | {"command": key(words)}

    def _batch_size(self, usual: int, window: Window) -> int:
        return self.batch_size or usual  # files need not be of one length
