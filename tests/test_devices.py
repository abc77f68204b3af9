"""Choosing a device, and understanding its complaints."""

import subprocess
import sys

import pytest
import torch

from spoofgauge import SpoofgaugeError
from spoofgauge.devices import exact_arithmetic, is_out_of_memory, require_gpu


def test_the_callers_settings_return_even_after_an_error():
    before = torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic
    with pytest.raises(ZeroDivisionError), exact_arithmetic():
        inside = torch.backends.cudnn.conv.fp32_precision, torch.backends.cudnn.deterministic
        raise ZeroDivisionError
    assert inside == ("ieee", True)
    assert (torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic) == before == (True, False)


@pytest.mark.parametrize(
    ("message", "full"),
    [
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", True),
        ("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", True),
        ("CUDA error: out of memory", True),
        ("[ONNXRuntimeError] : 6 : RUNTIME_EXCEPTION : Failed to allocate memory for requested buffer of size 9", True),
        ("CUDA error: an illegal memory access was encountered", False),
        ("mat1 and mat2 shapes cannot be multiplied", False),
    ],
)
def test_a_full_card_is_known_by_its_message(message, full):
    assert is_out_of_memory(RuntimeError(message)) == full


@pytest.mark.parametrize(
    ("cuda", "complaint", "advice"),
    [
        (None, "", "built for CPUs only. Install a CUDA build"),
        ("13.0", "The NVIDIA driver on your system is too old (found version 12020).", "Update the driver"),
        ("13.0", "CUDA error: no kernel image is available for execution on the device", "no code for this card"),
        ("13.0", "No CUDA GPUs are available", "No CUDA GPUs.*CUDA_VISIBLE_DEVICES"),
    ],
)
def test_a_card_that_torch_cannot_use_is_an_error_with_its_remedy(monkeypatch, cuda, complaint, advice):
    def complain(*_, **__):
        raise RuntimeError(complaint)

    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch, "ones", complain)
    with pytest.raises(SpoofgaugeError, match=advice):
        require_gpu()


def test_planning_needs_no_torch():
    code = "import sys, spoofgauge.devices, spoofgauge.detectors.huggingface_files; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
