"""A detector's keys: that of its settings and files, of its training, and of the model that it stands for now."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.detectors import detector as scoring
from spoofgauge.detectors.inputs import Input
from spoofgauge.detectors.kinds.base import Kind, plain_twins
from spoofgauge.detectors.kinds.huggingface import HuggingFaceSettings
from spoofgauge.models.checkpoint_info import CHECKPOINT
from spoofgauge.models.hyperparameters import REVISION as TRAINING_REVISION
from spoofgauge.project import paths
from spoofgauge.project.identities import Identities, recipe_inputs, steps_as_keyed
from spoofgauge.project.known_models import KnownModels, Model
from spoofgauge.project.manifests import Manifest
from spoofgauge.project.params import Params
from spoofgauge.project.sharding import content_key
from spoofgauge.project.tasks.detectors import Probed
from spoofgauge.project.units import OUTDATED, Unit, Variant, scores_folder, stored_shards
from spoofgauge.storage.files import key

UNPROBED, UNKNOWN_CHECKPOINT = Model(id="unprobed"), Model(id="of 0.1")


@dataclass(eq=False)
class PlannedDetector:
    name: str
    settings: Kind
    key: str
    model: Model | None  # none until it has been trained
    inputs: list[str]
    training: Path | None = None  # the folder of the checkpoint that this project trains
    absence: str = ""  # why it cannot score here
    probed: Probed = field(default_factory=Probed)
    _stored: dict[Variant, set[str]] = field(default_factory=dict)

    @cached_property
    def folder(self) -> Path:
        return scores_folder(self.name, self.key, self.model.id if self.model else "")

    @property
    def needs_probe(self) -> bool:
        """Only its scores show which model users' code is now."""
        return self.settings.is_own_code() and not self.absence

    @property
    def is_unprobed(self) -> bool:
        return self.model is UNPROBED and not self.absence

    def stored(self, variant: Variant) -> set[str]:
        if variant not in self._stored:
            self._stored[variant] = stored_shards(self.folder / variant.folder)
        return self._stored[variant]

    def stored_as(self, unit: Unit) -> str | None:
        """The name of its scores of `unit`. Outdated ones stand in only where it cannot make them again."""
        may_be_absent = self.absence or (self.settings.is_own_code() and not self.probed.behaviour)
        names = [unit.shard, unit.shard + OUTDATED] if may_be_absent else [unit.shard]
        return next((name for name in names if name in self.stored(unit.variant)), None)


def detector_inputs(name: str, params: Params, identities: Identities) -> list[Input]:
    enhancer = params.detectors[name].enhancer()
    return [*_model_inputs(name, params, identities), *(enhancer.inputs() if enhancer else ())]


def _model_inputs(name: str, params: Params, identities: Identities) -> list[Input]:
    augment = params.training(name).augment if name in params.trained_detectors else None
    of_augment = [source for recipe in (augment.recipes if augment else ()) for source in recipe_inputs(recipe)]
    return [*identities.among(params.detectors[name].inputs()), *of_augment]


def detector_rate(name: str, params: Params, identities: Identities) -> int:
    """A model's files may be what says it, so it is remembered for where they are not."""
    inputs = _model_inputs(name, params, identities)
    settings = params.detectors[name]
    if not isinstance(settings, HuggingFaceSettings):
        return settings.rate_hz()
    memory = f"rate of {key(list(map(identities.of, inputs)))}"
    if memory not in identities.remembered:
        if any(source.name in identities.absent for source in inputs):
            return SAMPLE_RATE  # at which 0.1, which remembered none, made all audio
        identities.remembered[memory] = str(settings.rate_hz())
    return int(identities.remembered[memory])


def plan_detector(
    name: str,
    params: Params,
    identities: Identities,
    manifests: dict[str, Manifest],
    models: KnownModels,
    probed: Probed | None,
) -> PlannedDetector:
    settings, inputs = params.detectors[name], detector_inputs(name, params, identities)
    described = settings.scoring_settings()
    precision = described.pop("precision", None)  # no part of training
    content = key(described, list(map(identities.of, _model_inputs(name, params, identities))))
    training = None
    if name in params.trained_detectors:
        content = _training_key(content, name, params, identities, manifests)
        content = identities.remembered.get(f"training {content}", content)  # an earlier release's, that was taken over
        training = paths.keyed_folder(paths.CHECKPOINTS, plain_twins(params.detectors).get(name, name), content)
    content = key(content, precision, params.seed, scoring.REVISION)
    if enhancer := settings.enhancer():
        content = key(content, enhancer.described(), list(map(identities.of, enhancer.inputs())))
    planned = PlannedDetector(name, settings, content, Model(id=""), [source.name for source in inputs], training)
    if training:
        is_here = (training / CHECKPOINT).is_file()
        planned.model = Model(id=identities.digest(training / CHECKPOINT)) if is_here else models.latest(content)
        if planned.model and not is_here:
            planned.absence = f"{training} is missing"
            if planned.model is not UNKNOWN_CHECKPOINT and not _has_scores(name, content, planned.model):
                planned.model, planned.absence = None, ""
        return planned
    planned.absence = next((f"it lacks the {source}" for source in planned.inputs if source in identities.absent), "")
    if settings.is_own_code():
        planned.probed = probed or Probed()
        behaviour = planned.probed.behaviour
        known = models.behaving_as(content, behaviour) if behaviour else models.latest(content, planned.inputs)
        planned.model = known or UNPROBED
        if planned.probed.is_absent:
            planned.absence = planned.probed.fault
    return planned


def _has_scores(name: str, detector_key: str, model: Model) -> bool:
    return any(scores_folder(name, detector_key, model.id).rglob("*.parquet"))


def _training_key(
    network: str, name: str, params: Params, identities: Identities, manifests: dict[str, Manifest]
) -> str:
    train = params.training(name)
    data = [content_key(manifests[str(train.corpus)].split(split)) for split in ("train", "validation")]
    augment = train.augment and (
        train.augment.probability,
        [(recipe.name, recipe.levels, steps_as_keyed(recipe, identities)) for recipe in train.augment.recipes],
    )
    hyperparameters = asdict(params.trained_detectors[name].hyperparameters())
    return key(network, hyperparameters, augment, data, TRAINING_REVISION)
