"""Plan the report: which stored files it is made from, and whether the results are already those."""

import hashlib
from pathlib import Path

from spoofgauge.detectors.overlap import origins, overlap_notes
from spoofgauge.models.checkpoint_info import CURVES
from spoofgauge.project import paths
from spoofgauge.project.job import Job, Needs
from spoofgauge.project.planner import costs
from spoofgauge.project.planner.detectors import PlannedDetector
from spoofgauge.project.planner.grids import Column, Grid
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.planner.searches import with_searches
from spoofgauge.project.results_folder import curves_name
from spoofgauge.project.tasks.report import Report, Stored, StoredCorpus, StoredScores
from spoofgauge.storage.files import stamp


def report_job(plan: Plan) -> tuple[Job, str]:
    """With the fingerprint of all that it is made from, spoofgauge's own code included."""
    corpora = {name: with_searches(plan, name, stored_corpus(plan, name)) for name in plan.params.tested_corpora}
    curves = {curves_name(name): d.training / CURVES for name, d in plan.detectors.items() if d.training}
    task = Report(corpora=corpora, curves=curves, identities=shown_identities(plan))
    files = [file for stored in corpora.values() for file in stored.files()]
    files += [file for file in paths.PACKAGE.rglob("*") if file.suffix in (".py", ".jinja", ".css", ".js")]
    fingerprint = hashlib.sha256((task.model_dump_json() + plan.params.as_json()).encode())
    for file in (*files, *filter(Path.is_file, curves.values())):
        fingerprint.update(stamp(file).encode())
    task = task.model_copy(update={"fingerprint": fingerprint.hexdigest()})
    return Job(rule="report", number=0, tasks=[task], needs=report_needs(plan)), task.fingerprint


def report_needs(plan: Plan) -> Needs:
    clips = sum(len(plan.manifests[corpus].split("test")) for corpus in plan.params.tested_corpora)
    return costs.of_report(clips, max(len(grid.columns) for grid in plan.grids.values()), len(plan.detectors))


def scores_of(plan: Plan, name: str, corpus: str) -> StoredScores:
    detector = plan.detectors[name]
    heard = {
        grid.split: {column.variant.condition: _stored_scores(detector, grid, column) for column in grid.columns}
        for grid in plan.grids.values()
        if grid.corpus == corpus and detector in plan.listeners(grid)
    }
    return StoredScores(
        sample_rate=plan.rate_of(name),
        conditions=heard["test"],
        validation=heard.get("validation", {}),
        notes=_notes(plan, detector, corpus),
    )


def _stored_scores(detector: PlannedDetector, grid: Grid, column: Column) -> Stored:
    units = (grid.unit(column, shard) for shard in grid.shards)
    names = [detector.stored_as(unit) or unit.shard for unit in units]
    return Stored(folder=detector.folder / column.variant.folder, shards=names)


def stored_corpus(plan: Plan, corpus: str) -> StoredCorpus:
    tests = [grid for grid in plan.grids.values() if (grid.corpus, grid.split) == (corpus, "test")]
    return StoredCorpus(
        manifest=plan.manifests[corpus].path,
        quality={
            grid.sample_rate: {
                column.variant.condition: Stored(
                    folder=column.variant.quality_folder, shards=[grid.unit(column, s).shard for s in grid.shards]
                )
                for column in grid.columns
            }
            for grid in tests
        },
        detectors={name: scores_of(plan, name, corpus) for name in plan.detectors},
        audio={grid.sample_rate: {c.variant.condition: _stored_audio(grid, c) for c in grid.columns} for grid in tests},
    )


def _stored_audio(grid: Grid, column: Column) -> Stored:
    names = (grid.unit(column, shard).shard for shard in grid.shards)
    return Stored(folder=paths.SHARDS / column.variant.folder, shards=[n if n in column.audio else "" for n in names])


def _notes(plan: Plan, detector: PlannedDetector, corpus: str) -> list[str]:
    by_hash = plan.manifests[corpus].corpus.split_by_hash
    notes = overlap_notes(detector.settings, plan.params.corpora[corpus].format, by_hash, corpus)
    return notes + ["it is not on this machine, so its stored scores are used."] * bool(detector.absence)


def shown_identities(plan: Plan) -> dict[str, str]:
    used = {name for detector in plan.detectors.values() for name in detector.inputs}
    used |= {name for grid in plan.grids.values() for column in grid.columns for name in column.inputs[1:]}
    shown = {name: plan.identities.remembered[name] for name in sorted(used)}
    shown |= {f"model {name}": d.model.id[:12] for name, d in plan.detectors.items() if d.model and d.model.id}
    shown |= origins({name: detector.settings for name, detector in plan.detectors.items() if not detector.absence})
    return shown | {f"corpus {name}": each.path.stem.rpartition("-")[2] for name, each in plan.manifests.items()}
