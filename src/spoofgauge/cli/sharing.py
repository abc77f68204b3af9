"""`export`."""

from collections import defaultdict
from pathlib import Path

import polars as pl
from jinja2 import Environment, PackageLoader

from spoofgauge import exports, stored
from spoofgauge.corruptions.levels import label, parse
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.exports import Export, ExportedCondition
from spoofgauge.files import atomic
from spoofgauge.pipeline import places
from spoofgauge.pipeline.jobs.conditions import tar_of
from spoofgauge.pipeline.params import Params, read_params
from spoofgauge.pipeline.planner import make_plan
from spoofgauge.versions import versions


def export(folder: Path, corpus: str | None, chosen: list[str] | None, form: str) -> None:
    params = read_params(places.PARAMS)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SpoofgaugeError(f"{folder} exists, and nothing was changed. Name a new folder.")
    if corpus is None and len(params.tested_corpora) > 1:
        raise SpoofgaugeError(f"choose one of {', '.join(params.tested_corpora)} with --corpus.")
    corpus = corpus or params.tested_corpora[0]
    if corpus not in params.tested_corpora:
        raise unknown("corpus", corpus, params.tested_corpora)
    conditions = _conditions(params, corpus, chosen)
    jobs = defaultdict(list)
    plan = make_plan(params, fetch=False)
    for job in plan.of_rule("quality"):
        jobs[job.corpus, job.corruption].append(job)
    needed = (
        path for c in conditions for job in jobs[corpus, c.corruption] for path in (job.output, *job.inputs["shards"])
    )
    if missing := [path for path in dict.fromkeys(needed) if not Path(path).exists()]:
        targets = "" if {job.output for job in plan.pending()} >= set(missing) else f" {' '.join(missing)}"
        raise SpoofgaugeError(
            f"some of that audio is not stored here. First call `dvc pull`, or `spoofgauge run{targets}`."
        )
    tars = {}
    for condition in conditions:
        qualities = jobs[corpus, condition.corruption]
        tars[condition.name] = [tar_of(job.paths("shards")[0], condition.name) for job in qualities]
        quality = pl.concat(stored.read(Path(job.output), "quality") for job in qualities).filter(
            condition=condition.name
        )
        condition.visqol = quality.select(pl.col("visqol").fill_nan(None).mean()).item()
    settings = params.corpora[corpus]
    origin = {"corpus": corpus, "source": settings.source, "licence": settings.licence, "versions": versions()}
    sizes = {"seed": params.seed, "clips": len(quality), "shards": len(qualities)}
    used = {
        name
        for job in plan.of_rule("corrupt", "corrupt_neural")
        if job.corruption in {c.corruption for c in conditions}
        for name in job.sources
    }
    identities = {name: plan.identities[name] for name in sorted(used)}
    described = Export.model_validate(
        {"form": form, "conditions": conditions, "identities": identities, **origin, **sizes}
    )
    manifest = plan.read_manifest(corpus)
    card = Environment(loader=PackageLoader("spoofgauge.report"), trim_blocks=True).get_template("card.md.jinja")
    with atomic(folder.resolve(), folder=True) as partial:
        exports.write_audio(partial, described, tars)
        stored.write(
            partial / exports.MANIFEST, manifest.filter(split="test").with_columns(path=pl.lit("")), "manifest"
        )
        (partial / exports.DESCRIPTION).write_text(described.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (partial / "README.md").write_text(card.render(export=described) + "\n", encoding="utf-8")
    print(f"Wrote {described.clips:,} clips under {len(conditions)} conditions to {folder}.")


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
