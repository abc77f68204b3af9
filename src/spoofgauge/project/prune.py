"""Find and delete stored work that no current parameter refers to."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths, stored_files
from spoofgauge.project.params import read_params
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.planner.project import Project, params_files_used
from spoofgauge.project.planner.report import stored_corpus
from spoofgauge.project.planner.searches import searches_of
from spoofgauge.project.units import OUTDATED, keys_in
from spoofgauge.project.upgrade.steps import conversions


def unused_files(params_file: Path) -> dict[Path, list[Path]]:
    """By folder. Every parameter file that has been run here counts, as they all share data/."""
    kept: set[tuple[str, str]] = set()
    for file in {params_file, *params_files_used()}:
        project = Project(read_params(file))
        plan = project.plan()
        if conversions(project, plan) or (
            any(d.is_unprobed for d in plan.detectors.values()) and _has_old_work(project)
        ):
            raise SpoofgaugeError(
                "some work of spoofgauge 0.1 has not been taken over yet. Call `spoofgauge run` first."
            )
        kept |= set(map(_identity, _in_use(plan)))
    unused = [
        stored_files.surely_ours(kind, table) for kind, table in stored_files.tables() if _identity(table) not in kept
    ]
    unused += [files for files in stored_files.checkpoints() if _identity(files[0]) not in kept]
    unused += [[state] for state in paths.TRAINING.glob("*.pt") if _identity(state) not in kept]
    by_folder = defaultdict(list)
    for file in (file for files in unused for file in files if file.exists()):
        by_folder[file.parent].append(file)
    return by_folder


def delete(files: list[Path]) -> None:
    for file in files:
        file.unlink()
    with suppress(OSError):  # the first folder that holds anything else stays
        for folder in files[0].parents[:-3]:  # but never data/shards and its like
            folder.rmdir()


def _has_old_work(project: Project) -> bool:
    return any(listing.first_release_path for listing in project.listings.values())


def _identity(path: Path) -> tuple[str, str]:
    """Names are only for the reader, so a file is known by its top folder and its keys."""
    return "/".join(path.parts[:2]), keys_in(path) + OUTDATED * path.stem.endswith(OUTDATED)


def _in_use(plan: Plan) -> Iterator[Path]:
    yield from (manifest.path for manifest in plan.manifests.values())
    for grid in plan.grids.values():
        listeners = list(plan.listeners(grid))
        for unit in (grid.unit(column, shard) for column in grid.columns for shard in grid.shards):
            yield from (paths.SHARDS / unit.variant.folder / unit.index.name, unit.quality)
            for detector in listeners:
                is_current = unit.shard in detector.stored(unit.variant)
                yield detector.folder / unit.variant.folder / f"{unit.shard}{OUTDATED * (not is_current)}.parquet"
    for corpus in plan.params.tested_corpora:
        for search in searches_of(plan, corpus, stored_corpus(plan, corpus)):
            yield from search.files_in_use()
    for folder in filter(None, (detector.training for detector in plan.detectors.values())):
        yield from (folder / "any", paths.training_state(folder))
    # A checkpoint that params.yaml names by its path is in use too.
    for file in plan.identities.stamps_of(plan.identities.stamps):
        for folder in paths.CHECKPOINTS.glob("*"):
            if Path(file).parent.resolve() == folder.resolve():
                yield folder / "any"
