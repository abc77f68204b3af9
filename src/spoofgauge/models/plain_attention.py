"""Attention as a layer of its own, so that it can have a stand-in. In `transformers` it is only a call to torch."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

WIDTH_STEP = 32  # of the heads that the stand-in takes


def attends(layer: nn.Module) -> bool:
    return type(layer).__module__.startswith("transformers.") and type(layer).__name__.endswith("Attention")


class PlainAttention(nn.Module):
    """Every frame attends to every other: no mask and no dropout."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        return scaled_dot_product_attention(query, key, value, scale=scale)

    def within(self, forward: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Call another layer's `forward`, and take over its attention if that is plain."""
        with _Diverting(self):
            return forward(*arguments, **options)


class _Diverting(TorchFunctionMode):
    def __init__(self, attention: PlainAttention) -> None:
        self.attention = attention

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        if function is scaled_dot_product_attention and _is_plain(arguments, options):
            return self.attention(*arguments, options.get("scale"))
        return function(*arguments, **options)


def _is_plain(tensors: Any, options: dict[str, Any]) -> bool:
    if len(tensors) != 3 or any(isinstance(v, Tensor) or v for name, v in options.items() if name != "scale"):
        return False
    shape = tensors[0].shape
    return len(shape) == 4 and shape[3] % WIDTH_STEP == 0 and all(each.shape == shape for each in tensors)
