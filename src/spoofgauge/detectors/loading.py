"""From any of the ways in which a user names a detector to its settings."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from spoofgauge.detectors.kinds.base import Kind
from spoofgauge.detectors.kinds.live import LiveSettings
from spoofgauge.detectors.published import PUBLISHED
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.checkpoint_info import read_info
from spoofgauge.settings import explained

_CHECKPOINT_SUFFIXES = (".safetensors", ".pt", ".pth", ".ckpt", ".bin")


def settings_for(model: object, extra: Mapping[str, Any], origin: str = "load_detector") -> Kind:
    """`model` is a function, a torch module, settings, a name as `--detector` takes it, or None if `extra` says all."""
    if isinstance(model, Kind):
        model = model.model_dump(exclude_unset=True)
    if isinstance(model, str | PathLike):
        model = _named(fspath(model), extra)
    if isinstance(model, type) or not (callable(model) or isinstance(model, Mapping | None)):
        raise SpoofgaugeError(
            f"{origin}: {model!r:.80} is no detector. Give a function, a torch module, a name or a dict of settings."
        )
    given = {**({LiveSettings.kind: model} if callable(model) else model or {}), **extra}
    given = {name: _without_paths(value) for name, value in given.items()}
    with explained(origin):
        return TypeAdapter(LiveSettings if callable(model) else DetectorSettings).validate_python(given)


def is_published(model: object, extra: Mapping[str, Any]) -> bool:
    """Whether `settings_for` would take `model` from the catalogue of published detectors."""
    named = _named(fspath(model), extra) if isinstance(model, str | PathLike) else model
    return isinstance(named, Mapping) and "published" in named


def _named(name: str, extra: Mapping[str, Any]) -> dict[str, str]:
    path = Path(name).expanduser()
    # Some names are in both catalogues. With weights of the user's, they mean the network.
    if name.lower() in ARCHITECTURES and (extra.get("checkpoint") or name.lower() not in PUBLISHED):
        return {"architecture": name}
    if name.lower() in PUBLISHED:
        return {"published": name}
    if path.suffix.lower() == ".onnx":
        return {"onnx": name}
    if path.suffix in _CHECKPOINT_SUFFIXES:
        if info := read_info(path):
            return {"architecture": info.architecture, "checkpoint": name}
        raise SpoofgaugeError(f"{name} does not say what network it is for. Name that, and give this as `checkpoint`.")
    if not path.is_dir() and (":" in name or path.suffix == ".py"):
        return {"python": name}
    if path.is_dir() or "/" in name:
        return {"huggingface": name}
    no_such_name = unknown("detector", name, [*PUBLISHED, *ARCHITECTURES])
    raise SpoofgaugeError(f"{no_such_name} Or give file.py:function, an ONNX file, or a Hugging Face model.")


def _without_paths(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_without_paths(item) for item in value]
    return fspath(value) if isinstance(value, PathLike) else value
