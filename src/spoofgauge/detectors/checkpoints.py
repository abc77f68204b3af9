"""Build a network, and store it with the settings that made it."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.published import PUBLISHED, RAWGAT_ST
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.architectures import WINDOW_SAMPLES
from spoofgauge.models.building import build_network
from spoofgauge.models.checkpoint_info import CheckpointInfo, read_info
from spoofgauge.models.networks import rawgat_st_layout
from spoofgauge.models.networks.base import Network
from spoofgauge.storage.files import atomic
from spoofgauge.storage.tensors import load_strictly, read_tensors


def untrained(settings: ArchitectureSettings) -> tuple[Network, CheckpointInfo]:
    """The start of training: a warm start's weights and window, or random weights on a pretrained backbone."""
    start = settings.warm_start()
    if start is None:
        info = _info_from(settings, authors_input=bool(settings.authors_input))
        network: Any = build_network(info.architecture, info.backbone)
        if weights := settings.backbone_weights():
            network.load_backbone(weights.fetch())
    elif isinstance(start, ArchitectureSettings):
        network, info = load(start)
    else:
        network, info = load(settings.with_checkpoint(start.inputs()[0].obtain()[0]))
        window = PUBLISHED[start.published].design.window
        info.window, info.crop = window.samples or info.window, window.crop
    return network, replace(info, **settings.declared_window())


def save(path: Path, network: Network, info: CheckpointInfo) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    with atomic(path) as partial:
        partial.touch()
        usual_mode = partial.stat().st_mode
        safetensors.torch.save_file(tensors, partial, info.as_metadata())
        partial.chmod(usual_mode)  # the library makes it private, which would shut out the rest of a lab


def load(settings: ArchitectureSettings) -> tuple[Network, CheckpointInfo]:
    """A checkpoint of ours, or a plain state dict in the authors' layout."""
    if settings.checkpoint is None:
        raise SpoofgaugeError(f"{settings.architecture} has no weights of its own. Give a checkpoint, or train one.")
    path = Path(settings.checkpoint).expanduser()
    tensors = read_network_tensors(path)
    info = read_info(path)
    if info is None:
        info = _info_from(settings, authors_input=settings.authors_input is not False)
        if info.architecture == "rawgat_st" and rawgat_st_layout.is_makers_layout(tensors):
            _require_product_fusion(path)
            tensors = rawgat_st_layout.from_makers_layout(tensors)
        if info.backbone:
            from spoofgauge.models.networks.foundation import from_authors_layout

            tensors = from_authors_layout(tensors)
            positions = "backbone.embed_positions.weight"
            if positions in tensors:
                tensors[positions] = tensors[positions][: info.backbone["config"]["max_source_positions"]]
    elif info.architecture != settings.architecture:
        raise SpoofgaugeError(
            f"{path} holds {info.architecture}, not {settings.architecture}. Change the architecture."
        )
    elif info.architecture == "whisper" and settings.window not in (None, info.window):
        raise SpoofgaugeError(f"{path} was trained on a window of {info.window} samples. Remove `window`.")
    with _without_initialising() if info.backbone else nullcontext():
        network = build_network(info.architecture, info.backbone)
    load_strictly(network, tensors, path, info.architecture)
    return network.eval(), info


def read_network_tensors(path: Path) -> dict[str, Tensor]:
    """Without the names of the modules that wrapped the network in training, such as `model.` or `_orig_mod.`."""
    tensors = read_tensors(path)
    # Every network has several parts, so a first name that all tensors share is a wrapper's.
    while len({name.partition(".")[0] for name in tensors}) == 1 and all("." in name for name in tensors):
        tensors = {name.partition(".")[2]: tensor for name, tensor in tensors.items()}
    return tensors


def _require_product_fusion(path: Path) -> None:
    if not RAWGAT_ST.file.is_at(path):
        raise SpoofgaugeError(
            f"{path} is in the layout of RawGAT-ST's makers, but is not their RawGAT_ST_mul file. Their variants "
            "compute differently with the same tensors, so run it with their code, as a `python` detector."
        )


def _without_initialising() -> AbstractContextManager[None]:
    """Drawing half a billion random weights takes longer than loading the ones that replace them."""
    from transformers.initialization import no_init_weights

    return no_init_weights()


def _info_from(settings: ArchitectureSettings, authors_input: bool) -> CheckpointInfo:
    info = CheckpointInfo(settings.architecture, int(settings.window or WINDOW_SAMPLES))
    if weights := settings.backbone_weights():
        from spoofgauge.models.networks.foundation import describe_backbone

        info.backbone = describe_backbone(info.architecture, weights.fetch(), info.window, authors_input)
    return info
