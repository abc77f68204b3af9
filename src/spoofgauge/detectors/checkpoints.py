"""Build a network, and store it with the settings that made it."""

from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

import safetensors.torch

from spoofgauge.detectors.card import Card, read_card
from spoofgauge.detectors.catalogue import ARCHITECTURES, WINDOW_SAMPLES
from spoofgauge.detectors.networks.base import Network
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.files import atomic
from spoofgauge.tensors import load_strictly, read_tensors


def untrained(settings: DetectorSettings) -> tuple[Network, Card]:
    """The start of training: random weights, apart from a pretrained backbone."""
    card = _card_from(settings, authors_input=bool(settings.authors_input))
    network: Any = _build(card)
    if weights := settings.backbone_weights():
        network.load_backbone(weights.fetch())
    return network, card


def save(path: Path, network: Network, card: Card) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    with atomic(path) as partial:
        partial.touch()
        usual_mode = partial.stat().st_mode
        safetensors.torch.save_file(tensors, partial, card.as_metadata())
        partial.chmod(usual_mode)  # the library makes it private, which would shut out the rest of a lab


def load(settings: DetectorSettings) -> tuple[Network, Card]:
    """A checkpoint of ours, or a plain state dict in the authors' layout."""
    if settings.checkpoint is None:
        raise SpoofgaugeError(f"{settings.architecture} has no weights of its own. Give a checkpoint, or train one.")
    path = Path(settings.checkpoint).expanduser()
    tensors = read_tensors(path)
    card = read_card(path)
    if card is None:
        card = _card_from(settings, authors_input=settings.authors_input is not False)
        if card.backbone:
            from spoofgauge.detectors.networks.foundation import from_authors_layout

            tensors = from_authors_layout(tensors)
            positions = "backbone.embed_positions.weight"
            if positions in tensors:
                tensors[positions] = tensors[positions][: card.backbone["config"]["max_source_positions"]]
    elif card.architecture != settings.architecture:
        raise SpoofgaugeError(
            f"{path} holds {card.architecture}, not {settings.architecture}. Change the architecture."
        )
    elif card.architecture == "whisper" and settings.window not in (None, card.window):
        raise SpoofgaugeError(f"{path} was trained on a window of {card.window} samples. Remove `window`.")
    with _without_initialising() if card.backbone else nullcontext():
        network = _build(card)
    load_strictly(network, tensors, path, card.architecture)
    return network.eval(), card


def _without_initialising() -> AbstractContextManager[None]:
    """Drawing half a billion random weights takes longer than loading the ones that replace them."""
    from transformers.initialization import no_init_weights

    return no_init_weights()


def _card_from(settings: DetectorSettings, authors_input: bool) -> Card:
    assert settings.architecture is not None
    card = Card(settings.architecture, int(settings.window or WINDOW_SAMPLES))
    if weights := settings.backbone_weights():
        from spoofgauge.detectors.networks.foundation import describe_backbone

        card.backbone = describe_backbone(card.architecture, weights.fetch(), card.window, authors_input)
    return card


def _build(card: Card) -> Network:
    module, name = ARCHITECTURES[card.architecture].network.split(":")
    network_class = getattr(import_module(f"spoofgauge.detectors.networks.{module}"), name)
    return network_class(card.architecture, **card.backbone) if card.backbone else network_class()
