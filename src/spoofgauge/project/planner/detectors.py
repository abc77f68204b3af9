"""Plan a detector's training and scoring."""

from dataclasses import asdict, replace

from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.kinds.scores import ScoresSettings
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.project import paths, sources
from spoofgauge.project.plan import Job, Plan
from spoofgauge.project.planner.audio import AudioPlanner, Variant, recipe_key
from spoofgauge.project.sources import Source, Sources
from spoofgauge.storage.files import key, safe_name

# Raise one when that stage's output changes. Each architecture has its own in the catalogue.
TRAIN_REVISION, SCORE_REVISION = 1, 1
_CHANGE_NO_SCORE = {"batch_size", "threads", "timeout_s", "threshold"}
_STAND_FOR_CONTENT = {"files", "checkpoint", "onnx", "scores", "backbone", "huggingface", "size", "train"}


def detector_sources(settings: DetectorSettings, found: Sources) -> list[Source]:
    used = list(found.of_detector(settings))
    if isinstance(settings, ArchitectureSettings) and settings.train and settings.train.augment:
        used += [source for recipe in settings.train.augment.recipes for source in sources.of_recipe(recipe)]
    return used


class DetectorPlanner:
    def __init__(self, name: str, plan: Plan, found: Sources, audio: AudioPlanner) -> None:
        self.name, self.plan, self.found, self.audio = name, plan, found, audio
        settings = plan.params.detectors[name]
        self.needs_threshold = settings.threshold is None and not isinstance(settings, ScoresSettings)
        used = {source.name: found.identity(source) for source in detector_sources(settings, found)}
        described = settings.model_dump(exclude=_CHANGE_NO_SCORE | _STAND_FOR_CONTENT, exclude_defaults=True)
        # Even at their default, these override what a checkpoint says of itself.
        network = settings if isinstance(settings, ArchitectureSettings) else None
        described |= network.declared_window() if network and network.checkpoint else {}
        precision = described.pop("precision", None)
        revision = ARCHITECTURES[network.architecture].revision if network else 0
        content = key(settings.kind, described, revision, list(used.values()))

        self._weights_mb = sum(map(found.size_bytes, used)) // 2**20
        self._common = Job(
            "import_scores" if isinstance(settings, ScoresSettings) else "score", "", detector=name, sources=list(used)
        )
        self._common.threads, self._common.memory_mb = (
            getattr(settings, "threads", None) or 1,
            1500 + 3 * self._weights_mb,
        )
        if network and not network.checkpoint:
            content = self._add_training(network.architecture, content)
            self._common.inputs, self._common.sources = {"checkpoint": [content]}, []
        self._folder = paths.SCORES / f"{safe_name(name)}-{key(content, precision, plan.params.seed, SCORE_REVISION)}"

    def _add_training(self, architecture: str, network_key: str) -> str:
        train, seed = self.plan.params.training(self.name), self.plan.params.seed
        data = [self.audio.clean(str(train.corpus), split) for split in ("train", "validation")]
        augment = train.augment and (
            train.augment.probability,
            [recipe_key(r, self.found) for r in train.augment.recipes],
        )
        content = key(
            network_key,
            asdict(train.hyperparameters(architecture)),
            augment,
            [part.key for part in data],
            seed,
            TRAIN_REVISION,
        )
        output = paths.CHECKPOINTS / f"{safe_name(self.name)}-{content}"
        job = Job(
            "train", str(output), {part.split: part.shards for part in data}, str(train.corpus), detector=self.name
        )
        job.sources, job.threads = self._common.sources, train.threads
        job.memory_mb, job.disk_bytes = 4000 + 6 * self._weights_mb, self._weights_mb * 2**20
        return self.plan.add(job)

    def add_scores(self, variant: Variant) -> None:
        name = safe_name(variant.corruption) + ("" if variant.split == "test" else f"_{variant.split}")
        output = self._folder / safe_name(variant.corpus) / f"{name}-{variant.key}.parquet"
        inputs = self._common.inputs | {"shards": variant.shards}
        if self._common.rule == "import_scores":
            inputs = {"manifest": [str(self.audio.manifests[variant.corpus].path)]}
        job = replace(self._common, output=str(output), inputs=inputs)
        self.plan.add(replace(job, corpus=variant.corpus, split=variant.split, corruption=variant.corruption))
