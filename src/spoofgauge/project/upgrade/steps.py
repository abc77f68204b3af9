"""Plan the conversion of whatever 0.1 stored for these parameters, and this release does not have yet."""

from collections.abc import Iterator

import polars as pl

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.detectors.kinds.base import Listening
from spoofgauge.models.checkpoint_info import CHECKPOINT
from spoofgauge.project.job import Needs
from spoofgauge.project.manifests import read_manifest
from spoofgauge.project.planner import costs
from spoofgauge.project.planner.detectors import UNKNOWN_CHECKPOINT, PlannedDetector
from spoofgauge.project.planner.grids import Grid
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.planner.project import Project
from spoofgauge.project.planner.steps import Step
from spoofgauge.project.units import OUTDATED, Unit
from spoofgauge.project.upgrade.conversion import Convert, OldCondition, OldScores
from spoofgauge.project.upgrade.keys import OldKeys

SECONDS_PER_CLIP_AND_CONDITION = 0.002


def conversions(project: Project, plan: Plan) -> list[Step]:
    listings = project.listings.items()
    clips = {name: read_manifest(each.first_release_path).clips for name, each in listings if each.first_release_path}
    if not clips:
        return []
    old = OldKeys(plan.params, plan.identities, clips)
    if [name for name, detector in plan.detectors.items() if _adopt_checkpoint(detector, old, plan, project)]:
        plan = project.plan(estimate=True)
    grids = [grid for grid in plan.grids.values() if grid.corpus in clips]
    return [step for grid in grids for step in _of_grid(grid, old, plan)]


def _adopt_checkpoint(detector: PlannedDetector, old: OldKeys, plan: Plan, project: Project) -> bool:
    """Once: it keeps its folder, and the new key is made to stand for the old."""
    if not detector.training or not (folder := old.checkpoint(detector.name)):
        return False
    if plan.params.training(detector.name).patience:  # 0.1 had none, so its key does not show it
        return False
    old_key, remembered = folder.name.rpartition("-")[2], plan.identities.remembered
    if detector.model or not (folder.exists() or old.scores_folder(detector.name).exists()):
        return False
    if old_key not in remembered.values():
        # A fix may have set some clips aside. Any other change to the training data calls for training.
        corpus = str(plan.params.training(detector.name).corpus)
        now = plan.manifests[corpus].corpus.clips.filter(pl.col("split").is_in(["train", "validation"]))
        if len(now.join(old.clips[corpus], on=["digest", "label", "split"], how="anti")):
            return False
        remembered[f"training {detector.training.name.rpartition('-')[2]}"] = old_key
    if not (folder / CHECKPOINT).is_file():
        key = project.plan(estimate=True).detectors[detector.name].key
        project.models.note(key, UNKNOWN_CHECKPOINT)
    return True


def _of_grid(grid: Grid, old: OldKeys, plan: Plan) -> Iterator[Step]:
    before = old.clips[grid.corpus].filter(split=grid.split)
    unchanged = set(grid.manifest.split(grid.split).join(before, on=["id", "digest"])["id"])
    shards = [shard for shard in grid.shards if unchanged.issuperset(shard.clips["id"])]
    recipes = {column.variant.corruption: column.recipe for column in grid.columns}
    places = {name: old.of(grid.corpus, grid.split, recipe) for name, recipe in recipes.items()} if shards else {}
    detectors = {
        detector: old.scores_folder(detector.name)
        for detector in plan.listeners(grid)
        if detector.model
        and not detector.is_unprobed
        and (isinstance(detector.settings, Listening) or detector.absence)
    }
    conditions, size = [], 0
    for column in grid.columns if shards else ():
        place = places[column.variant.corruption]
        has_audio, has_quality = place.shards.exists() and grid.sample_rate == SAMPLE_RATE, place.quality.exists()
        scored = [detector for detector, folder in detectors.items() if (folder / place.scores).is_file()]
        units = []
        for shard in shards:
            unit, names = Unit(column.variant, shard.key), {shard.key, shard.key + OUTDATED}
            lacks_audio = has_audio and (grid.stores_audio or column is grid.clean) and not names & column.audio
            lacks_scores = any(not names & detector.stored(column.variant) for detector in scored)
            if lacks_audio or lacks_scores or (has_quality and not names & column.quality):
                units.append(unit)
                size += lacks_audio * costs.audio_bytes(shard, SAMPLE_RATE)
        if units:
            conditions.append(OldCondition(units=units, **vars(place)))
    if conditions:
        task = Convert(
            manifest=grid.manifest.path,
            has_source=grid.manifest.has_source,
            clean=places[grid.clean.variant.corruption].shards,
            conditions=conditions,
            detectors=[
                OldScores(
                    name=detector.name,
                    old_folder=folder,
                    folder=detector.folder,
                    sample_rate=plan.rates[detector.name],
                    is_here=not (detector.absence or detector.probed.fault),
                    checkpoint=detector.training and detector.training / CHECKPOINT,
                )
                for detector, folder in detectors.items()
            ],
        )
        seconds = SECONDS_PER_CLIP_AND_CONDITION * len(unchanged) * len(conditions)
        memory_mb = max(
            (d.settings.needed_memory_mb() for d in detectors if isinstance(d.settings, Listening)), default=0
        )
        needs = Needs(seconds=seconds, memory_mb=memory_mb + costs.of_tables(10 * len(unchanged)).memory_mb)
        yield Step("upgrade", needs, [task], kept_bytes=size)
