"""The things outside spoofgauge whose content decides a detector's scores."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from spoofgauge import libraries, plugins
from spoofgauge.corruptions.recipe import Step
from spoofgauge.errors import DetectorAbsent, SpoofgaugeError
from spoofgauge.storage.weights import Weights


@dataclass(frozen=True)
class Input:
    name: str  # its sort and the user's words for it, such as "file weights.txt"; the same on every machine
    find: Callable[[], list[Path]]  # its files here, in a fixed order; raises or gives none if it is absent
    fetch: Callable[[], object] = lambda: None
    has_companions: bool = False  # the first file decides which others belong, so one that is gone is only absent
    # False where this machine cannot tell whether it is an input at all. It then is one if it was when last seen.
    is_certain: bool = True

    def files_here(self) -> list[Path]:
        try:
            return self.find()
        except SpoofgaugeError:
            return []

    def obtain(self) -> list[Path]:
        """Its files, downloaded if need be."""
        try:
            self.fetch()
            return self.find()
        except SpoofgaugeError as error:
            raise DetectorAbsent(str(error)) from None


def files_input(name: str, is_certain: bool = True) -> Input:
    """A file with what belongs to it, or all that is in a folder."""

    def find() -> list[Path]:
        path = Path(name).expanduser()
        if path.is_file() and path.suffix == ".onnx":
            # Exporters put large weights beside the graph, as model.onnx.data or model.onnx_data.
            return sorted(file for file in path.parent.iterdir() if file.name.startswith(path.name) and file.is_file())
        if path.is_file():
            return plugins.with_local_imports(path) if path.suffix == ".py" else [path]
        below = (file for file in path.rglob("*") if file.is_file() and file.suffix != ".pyc")
        if files := sorted(file for file in below if not any(part[0] == "." for part in file.relative_to(path).parts)):
            return files
        raise SpoofgaugeError(f"{name} does not exist, or is an empty folder. Correct the path.")

    return Input(f"file {name}", find, has_companions=name.endswith((".py", ".onnx")), is_certain=is_certain)


def code_input(target: str) -> Input:
    return Input(f"code {target}", lambda: plugins.with_local_imports(plugins.source_file(target)), has_companions=True)


def requirements_input(step: Step) -> Input:
    """A corruption's optional libraries and pinned files. Only the latter count as content."""

    def find() -> list[Path]:
        libraries.require(step.entry.libraries)
        found = [path for file in step.entry.pinned_files if (path := file.find())]
        return found if len(found) == len(step.entry.pinned_files) else []

    return Input(f"requirements of {step.corruption}", find, step.require)


def weights_input(weights: Weights, is_certain: bool = True) -> Input:
    def find() -> list[Path]:
        return weights.files(folder) if (folder := weights.find()) else []

    source = f"{weights.source}@{weights.revision}" if weights.revision else weights.source
    name = " ".join(["code and weights" if weights.with_code else "weights", source, *weights.members])
    return Input(name, find, weights.fetch, is_certain=is_certain)
