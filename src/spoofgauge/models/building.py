"""From an architecture's name to its network."""

from importlib import import_module
from typing import Any

from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.networks.base import Network


def build_network(architecture: str, backbone: dict[str, Any] | None = None) -> Network:
    """With random weights. `backbone` is a foundation model's description, from `describe_backbone`."""
    module, name = ARCHITECTURES[architecture].network.split(":")
    network_class = getattr(import_module(f"spoofgauge.models.networks.{module}"), name)
    return network_class(architecture, **backbone) if backbone else network_class()
