"""Load stored tensors strictly, without running any code that they carry."""

import pickle
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path, PosixPath
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.storage.weights import extractor_settings, read_config

_MODEL_KEYS = ("state_dict", "model", "model_state_dict", "model_state", "module", "net", "network")
_OWN_CODE = "Load it with its makers' code, as a `python` detector."


def read_tensors(path: Path, *within: str) -> dict[str, Tensor]:
    """The named tensors of a safetensors or torch file, optionally from under the nested keys `within`."""
    try:
        if path.suffix == ".safetensors":
            stored: Any = safetensors.torch.load_file(path)
        else:
            with torch.serialization.safe_globals(_trainers_notes()):
                stored = torch.load(path, map_location="cpu", weights_only=True)
        for name in within:
            stored = stored[name]
    except FileNotFoundError:
        raise SpoofgaugeError(f"the checkpoint {path} does not exist. Correct the path.") from None
    except pickle.UnpicklingError:
        raise SpoofgaugeError(
            f"{path} is not a file of plain tensors, and pickled code is never run. "
            "Save the model's state_dict() alone, or as safetensors."
        ) from None
    except Exception as error:  # torch raises many types for a damaged file
        raise SpoofgaugeError(f"cannot read the checkpoint {path}: {error!r}. Download or copy it again.") from None
    return {name.removeprefix("module."): tensor for name, tensor in _unwrapped(stored, path).items()}


def _trainers_notes() -> list[Any]:
    """The types of the options and best figures that trainers store beside a model. Building one runs no code."""
    scalar = np.float64(0).__reduce__()[0]
    numbers = [type(np.dtype(name)) for name in ("float32", "float64", "int32", "int64")]
    types = [Namespace, PosixPath, np.dtype, *numbers, scalar, (scalar, "numpy.core.multiarray.scalar")]
    # On leaving, torch would forget those that the caller has allowed, too.
    return [each for each in types if each not in torch.serialization.get_safe_globals()]


def _unwrapped(stored: Any, path: Path) -> Mapping[str, Tensor]:
    """A trainer keeps the model's tensors under one key, beside the optimiser's state."""
    if _is_state_dict(stored):
        return stored
    models = [name for name, value in stored.items() if _is_state_dict(value)] if isinstance(stored, Mapping) else []
    chosen = [name for name in models if name in _MODEL_KEYS] or models
    if len(chosen) != 1:
        found = f"several models ({some(list(map(str, chosen)))})" if chosen else "no model's named tensors"
        raise SpoofgaugeError(f"{path} holds {found}. Save the model's state_dict() alone.")
    return stored[chosen[0]]


def _is_state_dict(stored: Any) -> bool:
    items = stored.items() if isinstance(stored, Mapping) else ()
    return bool(items) and all(isinstance(name, str) and isinstance(value, Tensor) for name, value in items)


def load_strictly(network: nn.Module, tensors: Mapping[str, Tensor], origin: Path, expected: str) -> None:
    own = network.state_dict()
    faults = {
        "missing": [name for name in own if name not in tensors],
        "unexpected": [name for name in tensors if name not in own],
        "of another shape": [name for name in own if name in tensors and tensors[name].shape != own[name].shape],
    }
    if any(faults.values()):
        details = "; ".join(f"{kind}: {some(names, 3)}" for kind, names in faults.items() if names)
        raise SpoofgaugeError(
            f"{origin} does not hold the tensors of {expected} ({details}). Check the architecture and the file."
        )
    network.load_state_dict(tensors)


def load_pretrained(model_class: Any, folder: Path, unused: tuple[str, ...] = (), whole: bool = False) -> Any:
    """A `transformers` model in float32. The library fills missing tensors at random; here that is an error.

    With `whole`, the folder must hold this class and nothing more. Tensors whose names end as in `unused` do not count.
    """
    import transformers

    config = read_config(folder / "config.json")
    if config.get("auto_map") or extractor_settings(folder).get("auto_map"):
        raise SpoofgaugeError(
            f"{folder} comes with code of its own (`auto_map`), which was not run. {_OWN_CODE} "
            "A `huggingface` detector runs it with `trust_remote_code: true`."
        )

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, info = model_class.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
    except Exception as error:  # the library raises many types for a folder that holds something else
        raise SpoofgaugeError(
            f"cannot load {folder} as {model_class.__name__}: {str(error).splitlines()[0]}. Check the model's name."
        ) from None
    if missing := sorted(name for name in info["missing_keys"] if not name.endswith(unused)):
        raise SpoofgaugeError(
            f"{folder} lacks tensors of {type(model).__name__} ({some(missing, 3)}). Name a model of that kind."
        )
    stock = type(model).__name__
    if whole and (extra := sorted(name for name in info["unexpected_keys"] if not name.endswith(unused))):
        raise SpoofgaugeError(f"{folder} has tensors that {stock} would ignore ({some(extra, 3)}). {_OWN_CODE}")
    if whole and stock not in (saved_as := config.get("architectures") or [stock]):
        raise SpoofgaugeError(
            f"{folder} was saved from {saved_as[0]}, which may compute otherwise than {stock}. {_OWN_CODE}"
        )
    return model.eval()
