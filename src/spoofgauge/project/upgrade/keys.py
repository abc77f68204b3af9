"""Where spoofgauge 0.1 stored the work of these parameters. Its keys can never change, so neither can this file."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from spoofgauge.corpora.export import ExportCorpus
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.project import paths
from spoofgauge.project.exports import read_export
from spoofgauge.project.identities import Identities, steps_as_keyed
from spoofgauge.project.params import Params
from spoofgauge.project.planner.detectors import detector_inputs
from spoofgauge.project.sharding import content_key
from spoofgauge.storage.files import digest_file, key, safe_name

_REVISION = 1  # of everything
_SETTINGS = {
    *("architecture", "python", "command", "authors_input", "precision", "window", "crop", "padding", "sample_rate"),
    *("higher_means", "output", "genuine_column", "genuine_label"),
}
_HYPERPARAMETERS = (
    *("epochs", "batch_size", "learning_rate", "final_learning_rate", "optimiser", "weight_decay", "genuine_weight"),
    *("micro_batch_size", "freeze_backbone", "precision", "seed"),
)


@dataclass(frozen=True)
class OldPaths:
    """Of one corruption of one split, at all its levels."""

    shards: Path
    quality: Path
    scores: Path  # below a detector's folder


@dataclass
class OldKeys:
    params: Params
    identities: Identities
    clips: dict[str, pl.DataFrame]  # the manifests of 0.1, by corpus

    def of(self, corpus: str, split: str, recipe: Recipe | None) -> OldPaths:
        content = self._clean(corpus, split)
        if recipe:
            exported = self._exported(corpus, recipe)
            content = key(content, exported) if exported else key(content, self._recipe(recipe), self.params.seed)
        name = safe_name(recipe.name if recipe else CLEAN) + ("" if split == "test" else f"_{split}")
        folder = Path(safe_name(corpus))
        return OldPaths(
            shards=paths.SHARDS / folder / f"{name}-{key(content, self.params.shard_size)}",
            quality=paths.QUALITY / folder / f"{name}-{key(key(content, _REVISION), self.params.shard_size)}",
            scores=folder / f"{name}-{content}.parquet",
        )

    def checkpoint(self, detector: str) -> Path | None:
        train = self.params.training(detector)
        if train.corpus not in self.clips:
            return None
        given = train.hyperparameters(self.params.trained_detectors[detector].architecture)
        hyperparameters = {name: getattr(given, name) for name in _HYPERPARAMETERS}
        augment = train.augment and (train.augment.probability, list(map(self._recipe, train.augment.recipes)))
        data = [self._clean(train.corpus, split) for split in ("train", "validation")]
        content = key(self._detector(detector), hyperparameters, augment, data, self.params.seed, _REVISION)
        return paths.CHECKPOINTS / f"{safe_name(detector)}-{content}"

    def scores_folder(self, detector: str) -> Path:
        is_trained = detector in self.params.trained_detectors
        content = str(self.checkpoint(detector)) if is_trained else self._detector(detector)
        precision = self._described(detector).get("precision")
        return paths.SCORES / f"{safe_name(detector)}-{key(content, precision, self.params.seed, _REVISION)}"

    def _clean(self, corpus: str, split: str) -> str:
        return key(content_key(self.clips[corpus].filter(split=split)), _REVISION)

    def _recipe(self, recipe: Recipe) -> str:
        steps = [(name, _REVISION, *rest) for name, _, *rest in steps_as_keyed(recipe, self.identities)]
        return key(recipe.name, list(map(recipe.condition, recipe.levels)), steps)

    def _exported(self, corpus: str, recipe: Recipe) -> str | None:
        settings = self.params.corpora[corpus]
        if not (isinstance(settings, ExportCorpus) and settings.location.exists()):
            return None
        export = read_export(settings.location)
        found = [condition for level in recipe.levels if (condition := export.find(recipe, level))]
        if export.seed != self.params.seed or len(found) < len(recipe.levels):
            return None
        tars = [tar for condition in found for tar in export.tars(settings.location, condition.name)]
        return key([digest_file(tar.with_suffix(".parquet")) for tar in tars])

    def _described(self, detector: str) -> dict[str, object]:
        settings = self.params.detectors[detector]
        described = settings.model_dump(include=_SETTINGS, exclude_defaults=True)
        has_checkpoint = isinstance(settings, ArchitectureSettings) and settings.checkpoint
        return described | (settings.declared_window() if has_checkpoint else {})  # type: ignore[union-attr]

    def _detector(self, detector: str) -> str:
        settings, inputs = self.params.detectors[detector], detector_inputs(detector, self.params, self.identities)
        described = {name: value for name, value in self._described(detector).items() if name != "precision"}
        used = {source.name: self.identities.of(source) for source in inputs}
        return key(settings.kind, described, int(isinstance(settings, ArchitectureSettings)), list(used.values()))
