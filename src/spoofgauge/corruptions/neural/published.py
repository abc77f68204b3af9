"""Read a codec's published file into a plain inference network."""

import re
from pathlib import Path

from torch import nn

from spoofgauge.storage.tensors import load_strictly, read_tensors


def load_published(network: nn.Module, path: Path, expected: str, training_only: str, *within: str) -> None:
    """Load strictly, after folding weight normalisation and dropping the names that match `training_only`."""
    tensors = {name: value for name, value in read_tensors(path, *within).items() if not re.search(training_only, name)}
    for stem in [name.removesuffix("_v") for name in tensors if name.endswith(".weight_v")]:
        if f"{stem}_g" in tensors:
            direction, length = tensors.pop(f"{stem}_v"), tensors.pop(f"{stem}_g")
            tensors[stem] = direction * length / direction.norm(dim=tuple(range(1, direction.ndim)), keepdim=True)
    load_strictly(network, tensors, path, expected)


def holding(**modules: nn.Module) -> nn.ModuleDict:
    """A level of nesting that the published tensor names have and the computation does not need."""
    return nn.ModuleDict(modules)
