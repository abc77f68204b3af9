"""What a checkpoint of ours says of itself. Reading it does not import torch."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import safetensors

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import check_format

FORMAT_VERSION = 1
CHECKPOINT, CURVES = "model.safetensors", "curves.csv"  # what training leaves in its folder


@dataclass
class CheckpointInfo:
    architecture: str
    window: int
    crop: Literal["seeded", "start"] = "seeded"
    padding: Literal["repeat", "zeros"] = "repeat"
    backbone: dict[str, Any] | None = None
    threshold: float | None = None  # at the equal error rate of clean validation data
    training: dict[str, Any] = field(default_factory=dict)

    def as_metadata(self) -> dict[str, str]:
        return {"spoofgauge": json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})}


def read_info(path: Path) -> CheckpointInfo | None:
    """None for a checkpoint that another program wrote."""
    if path.suffix != ".safetensors":
        return None
    try:
        with safetensors.safe_open(path, "numpy") as file:
            described = (file.metadata() or {}).get("spoofgauge")
    except (safetensors.SafetensorError, OSError) as error:
        raise SpoofgaugeError(f"cannot read the checkpoint {path}: {error}. Check the path and the file.") from None
    if described is None:
        return None
    try:
        fields = json.loads(described)
        check_format(path, fields.pop("format_version"), FORMAT_VERSION)
        return CheckpointInfo(**fields)
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError):
        raise SpoofgaugeError(f"the description in {path} is damaged. Fetch the checkpoint again.") from None
