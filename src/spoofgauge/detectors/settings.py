"""How a user describes a detector, in params.yaml or to `load_detector`: as one of the kinds."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Tag

from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.kinds.base import Kind
from spoofgauge.detectors.kinds.command import CommandSettings
from spoofgauge.detectors.kinds.huggingface import HuggingFaceSettings
from spoofgauge.detectors.kinds.onnx import OnnxSettings
from spoofgauge.detectors.kinds.published import PublishedSettings
from spoofgauge.detectors.kinds.python import PythonSettings
from spoofgauge.detectors.kinds.scores import ScoresSettings
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.settings import union_tag

KINDS: tuple[type[Kind], ...] = (
    ArchitectureSettings,
    PythonSettings,
    OnnxSettings,
    CommandSettings,
    HuggingFaceSettings,
    ScoresSettings,
    PublishedSettings,
)
_FIELDS = {name: field for kind in KINDS for name, field in kind.model_fields.items()}


def _plain(name: object) -> str:
    return str(name).strip().lower()


def _kinds_in(given: dict[Any, Any]) -> list[type[Kind]]:
    named = {_plain(name) for name, value in given.items() if value is not None}
    return [kind for kind in KINDS if kind.kind in named]


def _of_one_kind(given: Any) -> Any:
    """Refuse another kind's setting, unless it is empty or at its default and so asks for nothing."""
    if isinstance(given, Kind):
        return given
    if not isinstance(given, dict | None):
        raise SpoofgaugeError(f"expected settings in the form `name: value`, not {given!r}.")
    given = given or {}
    kinds = _kinds_in(given)
    if len(kinds) != 1:
        for name in (name for name in given if _plain(name) not in _FIELDS):
            raise unknown("setting", name, _FIELDS)
        raise SpoofgaugeError(f"give exactly one of {', '.join(kind.kind for kind in KINDS)}.")
    others = {name for name in given if _plain(name) in _FIELDS.keys() - kinds[0].model_fields.keys()}
    if stray := sorted(name for name in others if given[name] not in (None, _FIELDS[_plain(name)].default)):
        raise SpoofgaugeError(f"{', '.join(stray)} does not apply with `{kinds[0].kind}`. Remove it.")
    return {name: value for name, value in given.items() if name not in others}


def _tag(given: Any) -> str:
    return union_tag((given if isinstance(given, Kind) else _kinds_in(given)[0]).kind)


DetectorSettings = Annotated[
    Annotated[ArchitectureSettings, Tag(union_tag(ArchitectureSettings.kind))]
    | Annotated[PythonSettings, Tag(union_tag(PythonSettings.kind))]
    | Annotated[OnnxSettings, Tag(union_tag(OnnxSettings.kind))]
    | Annotated[CommandSettings, Tag(union_tag(CommandSettings.kind))]
    | Annotated[HuggingFaceSettings, Tag(union_tag(HuggingFaceSettings.kind))]
    | Annotated[ScoresSettings, Tag(union_tag(ScoresSettings.kind))]
    | Annotated[PublishedSettings, Tag(union_tag(PublishedSettings.kind))],
    Discriminator(_tag),
    BeforeValidator(_of_one_kind),
]
