"""Write an export. Whatever audio it lacks is made first, so no detector and no earlier run is needed."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl
from jinja2 import Environment, PackageLoader

from spoofgauge.audio.pcm import FULL_SCALE, encode_pcm16, to_pcm16
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corruptions.levels import label, parse
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.project import exports
from spoofgauge.project.exports import Export, ExportedCondition
from spoofgauge.project.goals import Conditions
from spoofgauge.project.params import Params
from spoofgauge.project.planner.grids import Column
from spoofgauge.project.run import Run
from spoofgauge.project.units import Unit, read_table
from spoofgauge.quality import mean_visqol
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import atomic, key, safe_name
from spoofgauge.study.privacy import public_settings, public_text, relative_names
from spoofgauge.study.steps import condition_rate
from spoofgauge.versions import versions


def export(
    params: Params,
    folder: Path,
    corpus: str | None,
    chosen: Sequence[str],
    form: Literal["shards", "flac"],
    sample_rate: int,
) -> Export:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SpoofgaugeError(f"{folder} exists, and nothing was changed. Name a new folder.")
    if corpus is None and len(params.tested_corpora) > 1:
        raise SpoofgaugeError(f"choose one of {', '.join(params.tested_corpora)} with --corpus.")
    corpus = corpus or params.tested_corpora[0]
    if corpus not in params.tested_corpora:
        raise unknown("corpus", corpus, params.tested_corpora)
    if sample_rate != condition_rate(sample_rate) or sample_rate > 192_000:
        raise SpoofgaugeError(f"audio is exported at 16000 to 192000 Hz, not {sample_rate}. Change --sample-rate.")
    names = _condition_names(params, corpus, chosen)
    stored = params.model_copy(update={"store_audio": True, "detectors": {}})
    run = Run(stored, Conditions(corpus, names), only_rate=sample_rate)
    run.do_all_here()
    grid = run.plan.grid(corpus, "test", sample_rate)
    units = {c: [grid.unit(c, shard) for shard in grid.shards] for c in grid.columns if c.variant.condition in names}
    clips = pl.concat(shard.clips for shard in grid.shards).with_columns(path=pl.lit(""))
    clips = clips.with_columns(map(relative_names, clips.select(pl.col(pl.String))))
    inputs = sorted({name for column in units for name in column.inputs[1:]})
    described = Export(
        form=form,
        corpus=corpus,
        source=params.corpora[corpus].source,
        licence=params.corpora[corpus].licence,
        seed=params.seed,
        sample_rate=sample_rate,
        clips=len(clips),
        shards=len(grid.shards),
        conditions=[_described(column, units[column], units[grid.clean]) for column in units],
        identities={public_text(name): run.plan.identities.remembered[name] for name in inputs},
        versions=versions(),
    )
    card = Environment(loader=PackageLoader("spoofgauge.project"), trim_blocks=True).get_template("card.md.jinja")
    with atomic(folder.resolve(), folder=True) as partial:
        for column, its_units in units.items():
            _write_audio(partial, described, column.variant.condition, its_units, clips)
        if form == "flac":
            (partial / "protocol.txt").write_text("".join(map(_protocol_line, clips.iter_rows(named=True))))
        parquet.write(partial / exports.MANIFEST, clips, "manifest")
        (partial / exports.DESCRIPTION).write_text(described.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (partial / "README.md").write_text(card.render(export=described) + "\n", encoding="utf-8")
    return described


def _condition_names(params: Params, corpus: str, chosen: Sequence[str]) -> set[str]:
    recipes = {recipe.name: recipe for recipe in params.recipes_of(corpus)}
    names = {CLEAN}  # it always goes along: every comparison starts from it
    for choice in chosen or recipes:
        name, _, wanted = (choice, "", "") if choice in recipes else choice.partition(":")
        if name not in (CLEAN, *recipes):
            raise unknown("corruption", name, recipes)
        if name != CLEAN:
            recipe = recipes[name].at([parse(wanted)]) if wanted else recipes[name]
            names |= set(map(recipe.condition, recipe.levels))
    return names


def _described(column: Column, units: list[Unit], clean: list[Unit]) -> ExportedCondition:
    visqol = (pl.concat(read_table(unit.quality, "quality")[0]["visqol"] for unit in some) for some in (units, clean))
    mean, recipe = mean_visqol(*(series.to_numpy() for series in visqol)), column.recipe
    steps = exports.steps_of(recipe) if recipe else []
    return ExportedCondition(
        name=column.variant.condition,
        corruption=column.variant.corruption,
        level=label(column.variant.level) if recipe else "",
        steps=public_settings(steps, is_corruption=True),
        steps_key=key(steps),
        revisions=exports.revisions_of(recipe) if recipe else [],
        visqol=None if math.isnan(mean) else mean,
    )


def _write_audio(folder: Path, described: Export, condition: str, units: list[Unit], clips: pl.DataFrame) -> None:
    """Each clip is checked on the way."""
    place = folder / condition if described.form == "shards" else folder / condition / "flac"
    place.mkdir(parents=True)
    public = clips.select(shards.DESCRIPTION).iter_rows(named=True)
    for unit, target in zip(units, described.tars(folder, condition), strict=True):
        rows = [row | next(public) for row in shards.read_index(unit.tar).iter_rows(named=True)]
        if described.form == "shards":
            with shards.ShardWriter(target, labelled=True) as writer:
                for row in rows:
                    writer.add_flac(row, shards.read_flac(unit.tar, row))
        else:
            for row in rows:
                (place / f"{safe_name(row['id'])}.flac").write_bytes(_at_own_level(unit.tar, row))


def _at_own_level(tar: Path, clip: shards.Row) -> bytes:
    """A loose file carries no gain, so a clip above full scale saturates, as it would on any line."""
    if clip["gain"] == 1:
        return shards.read_flac(tar, clip)
    saturated = shards.read_clip(tar, clip).clip(-1, 1 - 1 / FULL_SCALE)
    return encode_pcm16(to_pcm16(saturated)[0], rate=clip["sample_rate"])


def _protocol_line(clip: Mapping[str, Any]) -> str:
    speaker, generator = (safe_name(clip[name]) if clip[name] else "-" for name in ("speaker", "generator"))
    return f"{speaker} {safe_name(clip['id'])} - {generator} {'bonafide' if clip['label'] == GENUINE else 'spoof'}\n"
