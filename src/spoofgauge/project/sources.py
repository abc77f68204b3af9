"""Inputs from outside the pipeline, such as weights, noises and users' code, and the identity of their content.

Identities are remembered beside the manifests. Someone who has pulled a project's results can therefore
plan a run without the inputs of jobs that are already done.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from spoofgauge import plugins
from spoofgauge.corruptions.recipe import OWN, Recipe, Step
from spoofgauge.corruptions.recordings import list_recordings
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths
from spoofgauge.storage.files import check_format, digest_file, key, write_text
from spoofgauge.storage.weights import Weights

FORMAT_VERSION = 1
_DIGESTS = paths.STATE / "digests.json"


@dataclass(frozen=True)
class Source:
    name: str
    find: Callable[[], list[Path]]  # its files on this machine; raises or gives none if it is absent
    fetch: Callable[[], object] = lambda: None
    advice: str = ""
    has_companions: bool = False  # the first file decides which others belong, so one that is gone is only absent

    def files_here(self) -> list[Path]:
        try:
            return self.find()
        except SpoofgaugeError:
            return []


def stamp(path: Path | str) -> str:
    """Changes whenever the file does, even if a copy keeps the size and the modification time."""
    status = Path(path).stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Sources:
    def __init__(self) -> None:
        self.remembered: dict[str, str] = {}
        if paths.IDENTITIES.is_file():
            stored = json.loads(paths.IDENTITIES.read_bytes())
            check_format(paths.IDENTITIES, stored["format_version"], FORMAT_VERSION)
            self.remembered = stored["identities"]
        self.absent: dict[str, Source] = {}
        self.stamps: dict[str, dict[str, str]] = {}  # for each source that is here, its files' stamps
        self._digests: dict[str, list[str]] = json.loads(_DIGESTS.read_bytes()) if _DIGESTS.is_file() else {}
        self._digests_changed = False

    def identity(self, source: Source) -> str:
        if source.name not in self.stamps:
            files = source.files_here()
            if source.name in self.remembered and (not files or self._lacks_companions(source, files)):
                self.absent[source.name] = source
            else:
                self._take(source, files or _obtain(source))
        return self.remembered[source.name]

    def require(self, name: str) -> None:
        """Fetch an absent source that a pending job needs, or say why that cannot be done."""
        source = self.absent.pop(name)
        self._take(source, _obtain(source))

    def size_bytes(self, name: str) -> int:
        return sum(Path(file).stat().st_size for file in self.stamps.get(name, ()))

    def _digest(self, file: Path) -> str:
        now = stamp(file)
        if self._digests.get(str(file), [None])[0] != now:
            self._digests[str(file)], self._digests_changed = [now, digest_file(file)], True
        return self._digests[str(file)][1]

    def _lacks_companions(self, source: Source, files: list[Path]) -> bool:
        known = self.remembered.get(f"parts of {source.name}", "").split()
        return {key(self._digest(file)) for file in files} < set(known)

    def _take(self, source: Source, files: list[Path]) -> None:
        self.stamps[source.name] = {str(file): stamp(file) for file in files}
        digests = [self._digest(file) for file in files]
        self.remembered[source.name] = key(digests)
        if source.has_companions:
            self.remembered[f"parts of {source.name}"] = " ".join(map(key, digests))

    def keep_digests(self) -> None:
        if self._digests_changed:
            write_text(_DIGESTS, json.dumps(self._digests))

    def of_detector(self, settings: DetectorSettings) -> Iterator[Source]:
        for each in settings.inputs():
            if each.is_certain or each.name in self.remembered:
                yield Source(each.name, each.find, each.fetch, has_companions=each.has_companions)


def remember(identities: dict[str, str]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, "identities": identities}, indent=1, sort_keys=True)
    if not paths.IDENTITIES.is_file() or paths.IDENTITIES.read_text() != text:
        write_text(paths.IDENTITIES, text)


def of_recipe(recipe: Recipe) -> list[Source]:
    return [source for step in recipe.steps for source in of_step(step, recipe.name)]


def of_step(step: Step, recipe_name: str) -> Iterator[Source]:
    if step.entry.weights:
        advice = (
            f"In params.yaml, that is `{step.corruption}: {{weights: FOLDER}}`. "
            f"To run without this codec, remove `{recipe_name}` from the corruptions."
        )
        yield _weights(step.entry.weights_from(step.options), advice)
    if folder := step.options.get(step.entry.folder_option or ""):
        yield Source(f"recordings {folder}", lambda: list_recordings(folder))
    if step.corruption == OWN:
        yield _code(step.options[OWN])
        yield from (_files(str(name)) for name in step.options.get("files", []))


def _obtain(source: Source) -> list[Path]:
    try:
        source.fetch()
        return source.find()
    except SpoofgaugeError as error:
        raise SpoofgaugeError(f"{error} {source.advice}".strip()) from None


def _files(name: str) -> Source:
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
        raise SpoofgaugeError(f"{name} does not exist, or is an empty folder. Correct the path in params.yaml.")

    return Source(f"file {name}", find, has_companions=name.endswith((".py", ".onnx")))


def _code(target: str) -> Source:
    return Source(
        f"code {target}", lambda: plugins.with_local_imports(plugins.source_file(target)), has_companions=True
    )


def _weights(weights: Weights, advice: str = "") -> Source:
    def find() -> list[Path]:
        return weights.files(folder) if (folder := weights.find()) else []

    return Source(" ".join(["weights", weights.source, *weights.members]), find, weights.fetch, advice)
