"""The detectors that a caller gives `measure`, each with its name."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike, fspath
from typing import Any

from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.kinds.base import Kind
from spoofgauge.detectors.loading import is_published, settings_for
from spoofgauge.detectors.probes import probe
from spoofgauge.detectors.settings import KINDS
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say

_FOR_BASELINES_TOO = ("enhance", "batch_size", "threads", "gpu", "precision")


def described(given: Any, settings: Mapping[str, Any]) -> dict[str, Kind | Detector]:
    """Beside other detectors, a published one is a baseline, which their threshold or window would distort."""
    models = _by_name(given)
    published = [name for name, model in models.items() if is_published(model, settings)]
    baselines = published if len(published) < len(models) else []
    shared = {name: value for name, value in settings.items() if name in _FOR_BASELINES_TOO}
    if baselines and (withheld := sorted(settings.keys() - shared.keys())):
        say(f"Measured as published, without your {', '.join(withheld)}: {', '.join(baselines)}.")
    return {name: _one_described(model, shared if name in baselines else settings) for name, model in models.items()}


def _by_name(models: Any) -> dict[str, Any]:
    """A dict that names a kind of detector is one detector's settings. Any other names several."""
    if isinstance(models, Mapping) and not any(
        isinstance(models.get(kind.kind), str | list | PathLike) for kind in KINDS
    ):
        return {str(name): model for name, model in models.items()}
    several = list(models) if isinstance(models, list | tuple) else [models]
    names = [_name_of(model) for model in several]
    return {
        name + f"_{n + 1}" * (names.count(name) > 1): model
        for n, (name, model) in enumerate(zip(names, several, strict=True))
    }


def _name_of(model: Any) -> str:
    if isinstance(model, str | PathLike):
        return str(fspath(model)).rstrip("/").rpartition("/")[2].removesuffix(":load").removesuffix(".py")
    name = getattr(model, "__name__", type(model).__name__)
    return "detector" if isinstance(model, Mapping | Detector) or not name.isidentifier() else name


def _one_described(model: Any, settings: Mapping[str, Any]) -> Kind | Detector:
    if not isinstance(model, Detector):
        return settings_for(model, settings, "measure")
    if settings:
        raise SpoofgaugeError(f"this detector is loaded already. Give {', '.join(settings)} where you load it.")
    return model


@contextmanager
def opened(name: str, model: Kind | Detector) -> Iterator[Detector]:
    """A detector that the caller loaded stays open."""
    with ExitStack() as stack:
        try:
            detector = model if isinstance(model, Detector) else stack.enter_context(model.open())
            if isinstance(model, Detector) or model.is_own_code():
                probe(detector)
        except SpoofgaugeError as error:
            raise SpoofgaugeError(f"{name}: {error}") from error.__cause__
        yield detector
