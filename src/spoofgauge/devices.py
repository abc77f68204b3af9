"""The device that torch computes on. Importing this does not import torch."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from spoofgauge.errors import SpoofgaugeError

if TYPE_CHECKING:
    import torch

# Only torch's and TensorFlow's own allocators have a type for a full card. Other libraries say it in words.
_FULL_CARD_TYPES = ("OutOfMemoryError", "ResourceExhaustedError")
_FULL_CARD_WORDS = re.compile(
    r"out of memory|ALLOC_FAILED|ALLOCATION_FAILED|cudaErrorMemoryAllocation|Failed to allocate memory"
    r"|Available memory of \d+ is smaller than requested",
    re.IGNORECASE,
)


def best_device() -> "torch.device":
    import torch

    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name(device: "torch.device") -> str:
    """The card's name, or "cpu"."""
    import torch

    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


def has_bfloat16(device: "torch.device") -> bool:
    """Whether the device computes in bfloat16 itself. Where it is emulated, it is slower than float32."""
    import torch

    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    abilities = torch.cpu.get_capabilities()
    return any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def require_gpu() -> None:
    """For a job that was given a card: stop if torch cannot compute on it, rather than run for days on the CPU."""
    import torch

    if torch.version.cuda is None and torch.version.hip is None:
        raise _unusable(f"torch {torch.__version__} is built for CPUs only", "Install a CUDA build from pytorch.org")
    try:
        torch.ones(1, device="cuda").item()  # runs a kernel: an old card passes `is_available`, and fails here
    except RuntimeError as error:
        said, build = str(error).strip().splitlines()[0], f"torch {torch.__version__} (CUDA {torch.version.cuda})"
        older = "install a build of torch for an older CUDA from pytorch.org"
        if re.search(r"driver.*(too old|insufficient)", said):
            raise _unusable(f"the NVIDIA driver is too old for {build}", f"Update the driver, or {older}") from None
        if "no kernel image" in said:
            raise _unusable(f"{build} has no code for this card", f"Use another card, or {older}") from None
        if is_out_of_memory(error):
            raise _unusable("other programs have filled its memory", "Find them with nvidia-smi") from None
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", "not set")
        remedy = f"Check that nvidia-smi lists the card there, and CUDA_VISIBLE_DEVICES ({visible})"
        raise _unusable(f'{build} says "{said}"', remedy) from None


def _unusable(cause: str, remedy: str) -> SpoofgaugeError:
    return SpoofgaugeError(f"this job was given a GPU that torch cannot use: {cause}. {remedy}.")


def is_out_of_memory(error: BaseException) -> bool:
    """Whether torch, cuBLAS, cuDNN, cuFFT, ONNX Runtime, JAX or TensorFlow found the card full."""
    return type(error).__name__ in _FULL_CARD_TYPES or bool(_FULL_CARD_WORDS.search(str(error)))


@contextmanager
def must_fit(what: str) -> Iterator[None]:
    """For work that no smaller batch can help: a full card becomes a plain error."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise SpoofgaugeError(
            f"{what} does not fit the GPU's free memory. "
            "Use a smaller model or a larger card, or stop other programs on it."
        ) from None


@contextmanager
def exact_arithmetic() -> Iterator[None]:
    """Within the block, float32 keeps all its bits and cuDNN repeats itself. The caller's settings then return.

    By default, cuDNN rounds float32 to 10 bits of mantissa, differently for each batch size.
    """
    import torch

    backends: Any = torch.backends
    operations = (backends.cudnn.conv, backends.cudnn.rnn, backends.cuda.matmul, backends.mkldnn.matmul)
    rounding = [(each, each.fp32_precision) for each in operations if each.fp32_precision not in ("ieee", "none")]
    choice = backends.cudnn.deterministic, backends.cudnn.benchmark
    try:
        for operation, _ in rounding:
            operation.fp32_precision = "ieee"
        backends.cudnn.deterministic, backends.cudnn.benchmark = True, False
        yield
    finally:
        for operation, precision in rounding:
            operation.fp32_precision = precision
        backends.cudnn.deterministic, backends.cudnn.benchmark = choice
