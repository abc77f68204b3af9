"""Pretrained weights: a local folder, a Hugging Face repository, or a zip file of a release."""

import json
import re
import shutil
import tempfile
import urllib.request
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say
from spoofgauge.storage.files import atomic, key

CARD = "README.md"
_COMMIT = re.compile("[0-9a-f]{40}")
_CODE_SUFFIXES = (".py", ".json", ".yaml", ".yml", ".txt")  # a model's own code, and the settings that it may read
_EXTRACTOR_CONFIGS = ("preprocessor_config.json", "processor_config.json")
# A repository often holds the same tensors in both forms. The first that is there is used.
_TENSOR_FORMS = ("model.safetensors", "pytorch_model.bin")


@dataclass(frozen=True)
class Weights:
    source: str
    members: tuple[str, ...] = ()  # the files needed; none stands for a `transformers` model
    terms: str = ""
    revision: str | None = None  # on the hub: a commit, a branch or a tag
    with_code: bool = False

    def files(self, folder: Path) -> list[Path]:
        """The files that decide the model's output, or none if some are missing."""
        extras = [folder / name for name in self._optional() if (folder / name).is_file()]
        extras += sorted(file for file in folder.rglob("*") if file.suffix in _CODE_SUFFIXES) if self.with_code else []
        for needed in self._alternatives(folder):
            if all((folder / name).is_file() for name in needed):
                return list(dict.fromkeys([folder / needed[0], *extras, *(folder / name for name in needed[1:])]))
        return []

    def find(self) -> Path | None:
        """The folder that holds the weights, if they are on this machine."""
        if self.source.startswith(("https://", "http://")):
            folder: Path | None = self._release_folder()
        elif Path(self.source).expanduser().exists():
            folder = Path(self.source).expanduser()
        else:
            folder = self._hub_folder()
        return folder if folder and self.files(folder) else None

    def fetch(self) -> Path:
        """The folder that holds the weights, downloading them if need be."""
        if folder := self.find():
            return folder
        needed = ", ".join(self.members) or "config.json and model.safetensors"
        remedy = f"Put {needed} in a folder and name that folder instead. {self.terms}".strip()
        if Path(self.source).expanduser().exists():
            raise SpoofgaugeError(f"{self.source} does not hold the model. {remedy}")
        if self._is_unpinned_code():
            raise SpoofgaugeError(
                f"'{self.source}' is not a folder here, and code from the hub runs only at a fixed commit, since its "
                "owner can change a branch or a tag. Read the code, and give the commit's 40 characters as `revision`."
            )
        say(f"Fetching {self.source}. {self.terms}".strip())
        try:
            self._from_release() if self.source.startswith(("https://", "http://")) else self._from_hub()
        except Exception as error:  # the clients raise their own types for network, name and access faults
            if isinstance(error, OSError) and error.filename:
                raise SpoofgaugeError(
                    f"cannot store {self.source} at {error.filename}: {error.strerror}. "
                    "Set XDG_CACHE_HOME (and HF_HOME, if you use it) to a folder that you can write to."
                ) from None
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
            raise SpoofgaugeError(
                f"'{self.source}' is not a folder here, and could not be downloaded ({cause}). {remedy}"
            ) from None
        if folder := self.find():
            return folder
        raise SpoofgaugeError(f"{self.source} does not offer the model's files. {remedy}")

    def commit(self) -> str | None:
        """Of the files that are here, if they came from the hub, whose cache names its folders so."""
        folder = self.find()
        return folder.name if folder and folder != Path(self.source).expanduser() else None

    def _is_unpinned_code(self) -> bool:
        return self.with_code and not _COMMIT.fullmatch(self.revision or "")

    def _optional(self) -> tuple[str, ...]:
        """A `transformers` model may have a feature extractor."""
        return _EXTRACTOR_CONFIGS if not self.members or "config.json" in self.members else ()

    def _alternatives(self, folder: Path) -> Iterator[tuple[str, ...]]:
        """Each set of files that makes a whole model."""
        if self.members:
            yield self.members
            return
        for whole in _TENSOR_FORMS:
            yield "config.json", whole
            if shards := read_config(folder / f"{whole}.index.json").get("weight_map"):
                yield "config.json", *sorted(set(shards.values())), f"{whole}.index.json"

    def _hub_folder(self) -> Path | None:
        """Other programs fill this cache too, with only the files that they need."""
        from huggingface_hub import get_cached_repo_tree, try_to_load_from_cache
        from huggingface_hub.errors import CachedRepoTreeNotFoundError

        try:
            first = try_to_load_from_cache(self.source, (*self.members, "config.json")[0], revision=self.revision)
        except ValueError:  # not the form of a repository's name
            return None
        if not isinstance(first, str) or self._is_unpinned_code():
            return None
        folder = Path(first).parent
        absent = {name for name in self._optional() if not (folder / name).is_file()}
        try:
            listed = [file.path for file in get_cached_repo_tree(self.source, revision=self.revision)]
        except CachedRepoTreeNotFoundError:  # without the repository's listing, one extractor or script is enough
            complete = any(folder.glob("*.py")) if self.with_code else absent != set(_EXTRACTOR_CONFIGS)
        else:
            code = [name for name in listed if self.with_code and name.endswith(_CODE_SUFFIXES)]
            complete = absent.isdisjoint(listed) and all((folder / name).is_file() for name in code)
        return folder if complete else None

    def _release_folder(self) -> Path:
        from platformdirs import user_cache_path  # a bare GPU node reads local folders without it

        return user_cache_path("spoofgauge") / "weights" / key(self.source)

    def _from_hub(self) -> None:
        from huggingface_hub import snapshot_download

        forms = [["config.json", whole.replace(".", "*."), f"{whole}.index.json"] for whole in _TENSOR_FORMS]
        beside = [*self._optional(), CARD, *(f"*{suffix}" for suffix in _CODE_SUFFIXES if self.with_code)]
        for patterns in [list(self.members)] if self.members else forms:
            folder = snapshot_download(self.source, revision=self.revision, allow_patterns=[*patterns, *beside])
            if self.files(Path(str(folder))):
                return

    def _from_release(self) -> None:
        with tempfile.TemporaryFile() as download:
            with urllib.request.urlopen(self.source, timeout=60) as response:
                shutil.copyfileobj(response, download)
            with zipfile.ZipFile(download) as archive:
                for member in self.members:
                    with atomic(self._release_folder() / member) as partial:
                        partial.write_bytes(archive.read(member))


def extractor_settings(folder: Path) -> dict[str, Any]:
    """A model's feature extractor, from where `transformers` looks first. Empty if none was saved."""
    processor = read_config(folder / "processor_config.json")
    nested = processor.get("feature_extractor", processor.get("audio_processor"))
    return nested or read_config(folder / "preprocessor_config.json")


def read_config(path: Path) -> dict[str, Any]:
    """One of a model's JSON files. Empty if it has none of that name."""
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise SpoofgaugeError(f"{path} is damaged ({error}). Download or save the model again.") from None
