"""Which model a detector's settings stand for, where its settings and files do not say.

Users' code is known by its scores of the probe windows, and a trained network by its checkpoint's digest. The record
lies with the scores, so that a clone without the model finds them.
"""

from collections.abc import Sequence

from pydantic import BaseModel, TypeAdapter

from spoofgauge.detectors.probes import Behaviour
from spoofgauge.project import paths
from spoofgauge.storage.files import key, read_json, write_json

FORMAT_VERSION = 1


class Model(BaseModel, frozen=True):
    id: str
    behaviour: Behaviour | None = None


_RECORD = TypeAdapter(dict[str, list[Model]])


class KnownModels:
    """For each detector's key, the models that it has stood for, the latest first."""

    def __init__(self) -> None:
        stored = read_json(paths.MODELS, FORMAT_VERSION)["models"] if paths.MODELS.is_file() else {}
        self._models = _RECORD.validate_python(stored)

    def latest(self, detector_key: str, inputs: Sequence[str] = ()) -> Model | None:
        """Copies of one script share a key, and may load other weights. The names of their inputs tell them apart."""
        return next(iter(self._models.get(key(detector_key, inputs)) or self._models.get(detector_key, [])), None)

    def behaving_as(self, detector_key: str, behaviour: Behaviour) -> Model:
        """A known model with this behaviour, or else a new one."""
        for model in self._models.get(detector_key, []):
            if model.behaviour and model.behaviour.matches(behaviour):
                return Model(id=model.id, behaviour=model.behaviour.model_copy(update={"files": behaviour.files}))
        return Model(id=key(behaviour.scores, *behaviour.files or ()), behaviour=behaviour)

    def note_for_inputs(self, detector_key: str, inputs: Sequence[str], model: Model) -> None:
        self._models[key(detector_key, inputs)] = [model]

    def note(self, detector_key: str, model: Model) -> None:
        others = [other for other in self._models.get(detector_key, []) if other.id != model.id]
        self._models[detector_key] = [model, *others]

    def save(self) -> None:
        if self._models:
            write_json(paths.MODELS, FORMAT_VERSION, {"models": _RECORD.dump_python(self._models, mode="json")})
