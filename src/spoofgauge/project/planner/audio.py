"""Plan the shards and their quality."""

from dataclasses import dataclass
from pathlib import Path

from spoofgauge.corruptions.recipe import CLEAN, OWN, Recipe, Step
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import exports, paths, sources
from spoofgauge.project.manifests import Manifest, content_key
from spoofgauge.project.plan import Job, Plan
from spoofgauge.project.sources import Sources
from spoofgauge.storage.files import digest_file, key, safe_name

# Raise one when that stage's output changes. Each corruption has its own in the catalogue.
CLEAN_REVISION, QUALITY_REVISION = 1, 1
FLAC_BYTES_PER_SAMPLE = 1.3  # the mean over the demo's conditions
TAR_BYTES_PER_CLIP = 800
# A job holds one clip at all its levels, and transforms of it.
WORKING_BYTES_PER_SAMPLE, LEVEL_BYTES_PER_SAMPLE = 100, 12
NEURAL_CODEC_MB = 3000


@dataclass(frozen=True)
class Variant:
    """One corruption of one split of a corpus. Its key leaves out the shard size, which does not change the audio."""

    corpus: str
    split: str
    corruption: str
    key: str
    shards: list[str]


def recipe_key(recipe: Recipe, found: Sources) -> str:
    def described(step: Step) -> object:
        # Paths are left out: the identity of what they hold stands for them.
        options = {
            name: value for name, value in step.options.items() if step.corruption == OWN or name in step.entry.options
        }
        identities = [found.identity(source) for source in sources.of_step(step, recipe.name)]
        return step.corruption, step.entry.revision, step.level, options, identities

    return key(recipe.name, [recipe.condition(level) for level in recipe.levels], list(map(described, recipe.steps)))


class AudioPlanner:
    def __init__(self, plan: Plan, found: Sources, manifests: dict[str, Manifest]) -> None:
        self.plan, self.params, self.found, self.manifests = plan, plan.params, found, manifests
        self._clean: dict[tuple[str, str], Variant] = {}

    def clean(self, corpus: str, split: str) -> Variant:
        if (corpus, split) not in self._clean:
            content = key(content_key(self.manifests[corpus].split(split)), CLEAN_REVISION)
            rule = "import_shard" if self.params.corpora[corpus].format == "export" else "clean"
            self._clean[corpus, split] = self._add_shards(rule, corpus, split, None, content)
        return self._clean[corpus, split]

    def corrupted(self, corpus: str, recipe: Recipe) -> Variant:
        clean = self.clean(corpus, "test")
        if exported := self._exported_key(corpus, recipe):
            return self._add_shards("import_shard", corpus, "test", recipe, key(clean.key, exported))
        content = key(clean.key, recipe_key(recipe, self.found), self.params.seed)
        return self._add_shards("corrupt_neural" if recipe.is_neural else "corrupt", corpus, "test", recipe, content)

    def add_quality(self, variant: Variant) -> None:
        folder = self._folder(paths.QUALITY, variant.corpus, variant.corruption, key(variant.key, QUALITY_REVISION))
        for number, (clean, shard) in enumerate(
            zip(self.clean(variant.corpus, "test").shards, variant.shards, strict=True)
        ):
            job = Job("quality", f"{folder}/{number:05d}.parquet", {CLEAN: [clean], "shards": [shard]}, variant.corpus)
            job.shard, job.corruption, job.memory_mb = number, variant.corruption, self.plan.jobs[shard].memory_mb
            self.plan.add(job)

    def _folder(self, top: Path, corpus: str, name: str, content: str) -> Path:
        return top / safe_name(corpus) / f"{safe_name(name)}-{key(content, self.params.shard_size)}"

    def _add_shards(self, rule: str, corpus: str, split: str, recipe: Recipe | None, content: str) -> Variant:
        name, levels = (recipe.name, len(recipe.levels)) if recipe else (CLEAN, 1)
        folder = self._folder(paths.SHARDS, corpus, name if split == "test" else f"{name}_{split}", content)
        manifest, shards = self.manifests[corpus], []
        lengths = manifest.split(split)["samples"].to_numpy()
        for number, first in enumerate(range(0, len(lengths), self.params.shard_size)):
            samples = lengths[first : first + self.params.shard_size]
            job = Job(rule, f"{folder}/{number:05d}", {"manifest": [str(manifest.path)]}, corpus, split, number, name)
            if recipe and rule != "import_shard":
                job.inputs = {CLEAN: [self.clean(corpus, split).shards[number]]}
                job.sources = [source.name for source in sources.of_recipe(recipe)]
            job.disk_bytes = levels * int(samples.sum() * FLAC_BYTES_PER_SAMPLE + len(samples) * TAR_BYTES_PER_CLIP)
            job.memory_mb += int(samples.max()) * (WORKING_BYTES_PER_SAMPLE + levels * LEVEL_BYTES_PER_SAMPLE) // 2**20
            job.memory_mb += NEURAL_CODEC_MB if rule == "corrupt_neural" else 0
            shards.append(self.plan.add(job))
        return Variant(corpus, split, name, content, shards)

    def _exported_key(self, corpus: str, recipe: Recipe) -> str | None:
        """The key of an export's own audio for `recipe`, unless this project would make it differently."""
        settings = self.params.corpora[corpus]
        if settings.format != "export":
            return None
        export = exports.read_export(settings.location)
        if export.seed != self.params.seed or not export.holds(recipe):
            return None
        for source in sources.of_recipe(recipe):
            if source.files_here() and self.found.identity(source) != export.identities.get(source.name):
                return None
        tars = [tar for level in recipe.levels for tar in export.tars(settings.location, recipe.condition(level))]
        for tar in tars:
            if not tar.with_suffix(".parquet").is_file():
                raise SpoofgaugeError(f"{tar.parent} is missing from the export. Fetch it, or remove that level.")
        return key([digest_file(tar.with_suffix(".parquet")) for tar in tars])
