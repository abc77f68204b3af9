"""`export`."""

import math
from pathlib import Path
from typing import Literal

import polars as pl
from jinja2 import Environment, PackageLoader

from spoofgauge.corruptions.levels import label, parse
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.project import exports, paths
from spoofgauge.project.exports import Export, ExportedCondition
from spoofgauge.project.jobs.conditions import tar_of
from spoofgauge.project.params import Params, read_params
from spoofgauge.project.plan import Job, Plan
from spoofgauge.project.planner import make_plan
from spoofgauge.quality import mean_visqol
from spoofgauge.storage import parquet
from spoofgauge.storage.files import atomic
from spoofgauge.versions import versions


def export(folder: Path, corpus: str | None, chosen: list[str] | None, form: Literal["shards", "flac"]) -> None:
    params = read_params(paths.PARAMS)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SpoofgaugeError(f"{folder} exists, and nothing was changed. Name a new folder.")
    if corpus is None and len(params.tested_corpora) > 1:
        raise SpoofgaugeError(f"choose one of {', '.join(params.tested_corpora)} with --corpus.")
    corpus = corpus or params.tested_corpora[0]
    if corpus not in params.tested_corpora:
        raise unknown("corpus", corpus, params.tested_corpora)
    conditions, plan = _conditions(params, corpus, chosen), make_plan(params, fetch=False)
    jobs = _quality_jobs(plan, corpus, {condition.corruption for condition in conditions})
    _add_visqol(conditions, jobs)
    tars = {c.name: [tar_of(job.paths("shards")[0], c.name) for job in jobs[c.corruption]] for c in conditions}
    clips = plan.read_manifest(corpus).filter(split="test").with_columns(path=pl.lit(""))
    shard_jobs = (plan.jobs[job.inputs["shards"][0]] for of_corruption in jobs.values() for job in of_corruption)
    described = Export(
        form=form,
        corpus=corpus,
        source=params.corpora[corpus].source,
        licence=params.corpora[corpus].licence,
        seed=params.seed,
        clips=len(clips),
        shards=len(jobs[CLEAN]),
        conditions=conditions,
        identities=dict(sorted({name: plan.identities[name] for job in shard_jobs for name in job.sources}.items())),
        versions=versions(),
    )
    card = Environment(loader=PackageLoader("spoofgauge.report"), trim_blocks=True).get_template("card.md.jinja")
    with atomic(folder.resolve(), folder=True) as partial:
        exports.write_audio(partial, described, tars)
        parquet.write(partial / exports.MANIFEST, clips, "manifest")
        (partial / exports.DESCRIPTION).write_text(described.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (partial / "README.md").write_text(card.render(export=described) + "\n", encoding="utf-8")
    print(f"Wrote {described.clips:,} clips under {len(conditions)} conditions to {folder}.")


def _quality_jobs(plan: Plan, corpus: str, corruptions: set[str]) -> dict[str, list[Job]]:
    """Each corruption's finished quality jobs, which name its shards."""
    jobs = [job for job in plan.of_rule("quality") if job.corpus == corpus and job.corruption in corruptions]
    if missing := [path for job in jobs for path in (job.output, *job.inputs["shards"]) if not Path(path).exists()]:
        targets = "" if {job.output for job in plan.pending()} >= set(missing) else f" {' '.join(missing)}"
        raise SpoofgaugeError(
            f"some of that audio is not stored here. First call `dvc pull`, or `spoofgauge run{targets}`."
        )
    return {name: [job for job in jobs if job.corruption == name] for name in corruptions}


def _add_visqol(conditions: list[ExportedCondition], jobs: dict[str, list[Job]]) -> None:
    qualities = {name: pl.concat(parquet.read(Path(job.output), "quality") for job in jobs[name]) for name in jobs}
    for condition in conditions:
        scores = qualities[condition.corruption].filter(condition=condition.name)["visqol"]
        mean = mean_visqol(scores.to_numpy(), qualities[CLEAN]["visqol"].to_numpy())
        condition.visqol = None if math.isnan(mean) else mean


def _conditions(params: Params, corpus: str, chosen: list[str] | None) -> list[ExportedCondition]:
    recipes = {recipe.name: recipe for recipe in params.recipes_of(corpus)}
    # Clean audio always goes along: every comparison starts from it.
    found = {CLEAN: ExportedCondition(name=CLEAN, corruption=CLEAN, level="", steps=[], visqol=None)}
    for choice in chosen or recipes:
        name, _, wanted = (choice, "", "") if choice in recipes else choice.partition(":")
        if name == CLEAN:
            continue
        if name not in recipes:
            raise unknown("corruption", name, recipes)
        recipe = recipes[name]
        if wanted and parse(wanted) not in recipe.levels:
            raise unknown(f"level of {name}", wanted, map(label, recipe.levels))
        for level in [parse(wanted)] if wanted else recipe.levels:
            condition, steps = recipe.condition(level), exports.steps_of(recipe)
            found[condition] = ExportedCondition(
                name=condition, corruption=name, level=label(level), steps=steps, visqol=None
            )
    return list(found.values())
