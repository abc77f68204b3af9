"""What every task is, and what it is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project.params import Params
from spoofgauge.storage.files import stamp


@dataclass(frozen=True)
class Context:
    params: Params  # as they were planned, even if params.yaml has been edited since
    run_folder: Path
    stamps: Mapping[str, str]  # of the outside files that the job uses, as they were when hashed
    threads: int
    has_card: bool

    def check_inputs(self) -> None:
        """Before anything is stored. Otherwise an edited file's results would get the key of its old content."""
        for file, planned in self.stamps.items():
            if stamp(file) != planned:
                raise SpoofgaugeError(
                    f"{file} changed during the run. Run again to use it as it is now. "
                    "If the detector itself writes it, do not name it in params.yaml."
                )


class Task(BaseModel, frozen=True):
    def run(self, context: Context) -> None:
        raise NotImplementedError

    def __str__(self) -> str:
        """What it is doing, for progress and errors."""
        raise NotImplementedError
