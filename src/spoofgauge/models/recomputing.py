"""Trade time for memory in a training step, and leave its result as it is."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from torch import nn
from torch.utils.checkpoint import checkpoint

from spoofgauge.models.networks.base import Network


@contextmanager
def recomputing(network: Network) -> Iterator[None]:
    """Within it, the network's blocks keep only their inputs. The backward pass runs each again, with the same dropout.

    That would show a batch norm the batch twice, so follow the backward pass with `saved_statistics`.
    """
    blocks = [module for name, module in network.named_modules() if name and re.fullmatch(network.block_names, name)]
    for block in blocks:
        block.forward = partial(checkpoint, block.forward, use_reentrant=False)
    try:
        yield
    finally:
        for block in blocks:
            del block.forward


def batch_norms(network: Network) -> list[nn.Module]:
    return [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d)]


def saved_statistics(network: Network) -> Callable[[], None]:
    """A call that puts the batch norms' running statistics back to what they are now."""
    saved = [(buffer, buffer.clone()) for norm in batch_norms(network) for buffer in norm.buffers()]

    def restore() -> None:
        for buffer, before in saved:
            buffer.copy_(before)

    return restore
