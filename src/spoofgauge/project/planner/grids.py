"""The units of a study: for one split of a corpus at one sample rate, a grid of conditions by shards."""

from dataclasses import dataclass
from functools import cached_property

from spoofgauge.corpora import inspection
from spoofgauge.corpora.export import ExportCorpus
from spoofgauge.corruptions.levels import DEFAULT, Level
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths
from spoofgauge.project.exports import read_export
from spoofgauge.project.identities import Identities, recipe_inputs, steps_as_keyed
from spoofgauge.project.manifests import Manifest
from spoofgauge.project.params import Params
from spoofgauge.project.sharding import Shard
from spoofgauge.project.units import OUTDATED, Unit, Variant, stored_shards
from spoofgauge.storage.files import digest_file, key
from spoofgauge.study.privacy import public_text


@dataclass(eq=False)
class Column:
    """One condition over all shards, and what is stored of it."""

    variant: Variant
    recipe: Recipe | None = None
    is_imported: bool = False
    inputs: tuple[str, ...] = ()  # what making its audio needs

    @cached_property
    def audio(self) -> set[str]:
        folder = paths.SHARDS / self.variant.folder
        return stored_shards(folder) & stored_shards(folder, ".tar")

    @cached_property
    def quality(self) -> set[str]:
        return stored_shards(self.variant.quality_folder)

    def has_only_outdated(self, shard: Shard) -> bool:
        stored = (self.audio, self.quality)
        return any(shard.key + OUTDATED in some for some in stored) and not any(shard.key in some for some in stored)


@dataclass(eq=False)
class Grid:
    corpus: str
    split: str
    sample_rate: int
    manifest: Manifest
    shards: list[Shard]
    columns: list[Column]  # clean first
    stores_audio: bool

    @property
    def clean(self) -> Column:
        return self.columns[0]

    def unit(self, column: Column, shard: Shard) -> Unit:
        # Without the corpus, outdated audio is all there is, and whatever is made from it is outdated too.
        is_outdated = not self.manifest.has_source and any(c.has_only_outdated(shard) for c in (self.clean, column))
        name = shard.key + OUTDATED * is_outdated
        return Unit(column.variant, name, self.stores_audio or column is self.clean or name in column.audio)


def make_grid(
    params: Params, identities: Identities, corpus: str, manifest: Manifest, split: str, sample_rate: int
) -> Grid:
    is_export = isinstance(params.corpora[corpus], ExportCorpus)
    clean_key = key(CLEAN, sample_rate, inspection.REVISION)
    columns = [Column(Variant(corpus, split, CLEAN, CLEAN, DEFAULT, sample_rate, clean_key), is_imported=is_export)]
    recipes = {"test": params.recipes_of(corpus), "validation": params.deployment_recipes, "train": []}[split]
    for recipe in recipes if corpus in params.tested_corpora else ():
        for level in recipe.levels:
            content = exported = (
                is_export and split == "test" and _exported_key(params, identities, corpus, recipe, level, sample_rate)
            )
            inputs: tuple[str, ...] = ()
            if not exported:
                content = key(recipe.name, level, steps_as_keyed(recipe, identities), params.seed, clean_key)
                inputs = (f"build of {content}", *(source.name for source in recipe_inputs(recipe)))
                content = key(content, identities.of_build(inputs[0], recipe.libraries))
            variant = Variant(corpus, split, recipe.condition(level), recipe.name, level, sample_rate, str(content))
            columns.append(Column(variant, recipe, bool(exported), inputs))
    shards = manifest.shards(split, params.shard_size)
    return Grid(corpus, split, sample_rate, manifest, shards, columns, params.store_audio)


def _exported_key(
    params: Params, identities: Identities, corpus: str, recipe: Recipe, level: Level, sample_rate: int
) -> str | None:
    """The key of an export's own audio for this condition, unless this project would make it differently."""
    root = params.corpora[corpus].location
    memory = f"export {corpus} {key(recipe.condition(level), repr(recipe.steps), params.seed, sample_rate)}"
    if not root.exists():  # as in a clone
        return identities.remembered.get(memory)
    identities.remembered.pop(memory, None)
    export = read_export(root)
    if (export.seed, export.sample_rate) != (params.seed, sample_rate) or not export.holds(recipe, level):
        return None
    for source in recipe_inputs(recipe):
        if source.files_here() and identities.of(source) != export.identities.get(public_text(source.name)):
            return None
    indexes = [tar.with_suffix(".parquet") for tar in export.tars(root, recipe.condition(level))]
    for index in indexes:
        if not index.is_file():
            raise SpoofgaugeError(f"{index.parent} is missing from the export. Fetch it, or remove that level.")
    return identities.remembered.setdefault(memory, key(list(map(digest_file, indexes))))
