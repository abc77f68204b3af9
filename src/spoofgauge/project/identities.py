"""The identity of each outside input's content, such as weights, noises and users' code.

Identities are remembered beside the manifests. Someone who has pulled a project's results can therefore plan a run
without the inputs of work that is already done.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from spoofgauge.corruptions.recipe import OWN, Recipe, Step
from spoofgauge.corruptions.recordings import list_recordings
from spoofgauge.detectors.inputs import Input, code_input, files_input, requirements_input, weights_input
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.libraries import version_of
from spoofgauge.project import paths
from spoofgauge.storage.files import digest_file, key, read_json, stamp, write_json

FORMAT_VERSION = 1
_DIGESTS = paths.STATE / "digests.json"


class Identities:
    def __init__(self) -> None:
        self.remembered: dict[str, str] = {}
        if paths.IDENTITIES.is_file():
            self.remembered = read_json(paths.IDENTITIES, FORMAT_VERSION)["identities"]
        self.stamps: dict[str, dict[str, str]] = {}  # for each input that is here, its files as they were when hashed
        # For each input that is not here as remembered, how to take it as it is or can be fetched.
        self.absent: dict[str, Callable[[], None]] = {}
        self._digests: dict[str, list[str]] = {}
        with suppress(OSError, KeyError, SpoofgaugeError):  # it only saves time
            self._digests = read_json(_DIGESTS, FORMAT_VERSION)["digests"]

    def of(self, source: Input) -> str:
        if source.name not in self.stamps:
            files = source.files_here()
            if source.name in self.remembered and (not files or self._lacks_companions(source, files)):
                self.absent[source.name] = lambda: self._take(source, source.obtain())
            else:
                self._take(source, files or source.obtain())
        return self.remembered[source.name]

    def among(self, inputs: Iterable[Input]) -> list[Input]:
        """Those that really are inputs."""
        return [source for source in inputs if source.is_certain or source.name in self.remembered]

    def of_build(self, name: str, libraries: Iterable[str]) -> str:
        """The libraries that made a condition. They stand until more of it is needed, and then all is made anew."""
        installed = " ".join(f"{library} {version_of(library)}" for library in libraries)
        if installed and self.remembered.setdefault(name, installed) != installed:
            self.absent[name] = lambda: self.remembered.update({name: installed})
        return self.remembered.get(name, "")

    def require(self, names: Iterable[str]) -> None:
        """Fetch absent inputs that pending work needs, or say why that cannot be done."""
        for name in sorted(names):
            self.absent.pop(name)()

    def stamps_of(self, names: Iterable[str]) -> dict[str, str]:
        return {file: stamped for name in names for file, stamped in self.stamps.get(name, {}).items()}

    def digest(self, file: Path) -> str:
        now = stamp(file)
        if self._digests.get(str(file), [None])[0] != now:
            self._digests[str(file)] = [now, digest_file(file)]
        return self._digests[str(file)][1]

    def keep_digests(self) -> None:
        if self._digests:
            write_json(_DIGESTS, FORMAT_VERSION, {"digests": self._digests})

    def save(self) -> None:
        write_json(paths.IDENTITIES, FORMAT_VERSION, {"identities": self.remembered})

    def _lacks_companions(self, source: Input, files: list[Path]) -> bool:
        known = self.remembered.get(f"parts of {source.name}", "").split()
        return {key(self.digest(file)) for file in files} < set(known)

    def _take(self, source: Input, files: list[Path]) -> None:
        self.stamps[source.name] = {str(file): stamp(file) for file in files}
        digests = [self.digest(file) for file in files]
        self.remembered[source.name] = key(digests)
        if source.has_companions:
            self.remembered[f"parts of {source.name}"] = " ".join(map(key, digests))


def recipe_inputs(recipe: Recipe) -> list[Input]:
    return [source for step in recipe.steps for source in step_inputs(step, recipe.name)]


def step_inputs(step: Step, recipe_name: str) -> Iterator[Input]:
    if step.entry.weights:
        weights = step.entry.weights_from(step.options)
        advice = (
            f"In params.yaml, that is `{step.corruption}: {{weights: FOLDER}}`. "
            f"To run without this codec, remove `{recipe_name}` from the corruptions."
        )
        yield weights_input(replace(weights, terms=f"{weights.terms} {advice}".strip()))
    if step.entry.is_optional:
        yield requirements_input(step)
    if folder := step.options.get(step.entry.folder_option or ""):
        yield Input(f"recordings {folder}", lambda: list_recordings(folder))
    if step.corruption == OWN:
        yield code_input(step.options[OWN])
        yield from (files_input(str(name)) for name in step.options.get("files", []))


def steps_as_keyed(recipe: Recipe, identities: Identities) -> list[tuple[object, ...]]:
    """All that decides what a recipe's steps do. Paths are left out: the identity of what they hold stands for them."""
    return [
        (
            step.corruption,
            step.entry.revision,
            step.level,
            {
                name: value
                for name, value in step.options.items()
                if step.corruption == OWN or name in step.entry.options
            },
            [identities.of(source) for source in step_inputs(step, recipe.name)],
        )
        for step in recipe.steps
    ]
