"""A project's results folder, which may hold users' files too."""

from contextlib import suppress
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths
from spoofgauge.project.params import Params
from spoofgauge.project.upgrade.results import keep_copies, results_of_first_release
from spoofgauge.report.names import CURVES_FOLDER, planned_files
from spoofgauge.storage.files import key, read_json, safe_name, stamp, write_json
from spoofgauge.storage.ownership import LEDGER, SharedFolder

FORMAT_VERSION = 1


def curves_name(detector: str) -> str:
    return f"{CURVES_FOLDER}/{safe_name(detector)}.csv"


class ResultsFolder:
    def __init__(self, params: Params) -> None:
        self._params, self.path = params, params.results_folder
        state = paths.STATE / "results" / key(str(self.path))
        self._published = state / "published.json"
        try:
            self.shared = SharedFolder(self.path, state / "ledger.json")
        except SpoofgaugeError:  # damaged working state must cost only time
            self.shared = SharedFolder(self.path)
        self._adopted = [] if (self.path / LEDGER).exists() else results_of_first_release(self.path)
        self.shared.adopt(self._adopted)

    def refuse_clashes(self) -> None:
        curves = map(curves_name, self._params.trained_detectors)
        self.shared.refuse_clashes([*planned_files(self._params, self._params.tested_corpora), *curves])

    def publish(self, staged: Path, fingerprint: str) -> None:
        keep_copies(self.path, self._adopted)
        stamps = {str(file): stamp(file) for file in self.shared.publish(staged)}
        (self.path / CURVES_FOLDER).mkdir(exist_ok=True)  # DVC wants every declared output
        write_json(self._published, FORMAT_VERSION, {"fingerprint": fingerprint, "stamps": stamps})

    def is_current(self, fingerprint: str) -> bool:
        """Whether it holds, untouched, the results that were made from `fingerprint`."""
        with suppress(OSError, SpoofgaugeError):
            published = read_json(self._published, FORMAT_VERSION)
            is_whole = all(stamp(file) == stamped for file, stamped in published["stamps"].items())
            return is_whole and published["fingerprint"] == fingerprint and (self.path / CURVES_FOLDER).is_dir()
        return False
