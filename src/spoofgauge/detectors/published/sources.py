"""Where makers keep their weights. `given` is a user's own copy: the file, or a folder that holds it."""

from dataclasses import dataclass
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.downloads import PinnedFile, weights_folder
from spoofgauge.storage.files import digest_file
from spoofgauge.storage.weights import Weights

GITHUB_FILES = "https://raw.githubusercontent.com"
_HUB_FILE = "model.safetensors"


@dataclass(frozen=True)
class OnGitHub:
    repository: str
    commit: str
    path: str
    sha256: str
    size_bytes: int

    def __str__(self) -> str:
        return f"github.com/{self.repository}"

    @property
    def file(self) -> PinnedFile:
        return PinnedFile(f"{GITHUB_FILES}/{self.repository}/{self.commit}/{self.path}", self.sha256, self.size_bytes)

    def own_copy(self, given: Path) -> Path:
        if found := given if self.file.is_at(given) else self.file.find(given):
            return found
        raise SpoofgaugeError(
            f"{given} does not have the checksum of {self.file.url}. Fetch that again. "
            "For other weights of this network, write `architecture` instead of `published`."
        )

    def find(self, revision: str | None) -> Path | None:
        return self.file.find()

    def fetch(self, revision: str | None, terms: str) -> None:
        self.file.fetch(terms)

    def origin(self, revision: str | None) -> str:
        return f"{self}@{self.commit}"


@dataclass(frozen=True)
class OnHub:
    repository: str
    sha256: str | None  # of the makers' latest file, where it is known

    def __str__(self) -> str:
        return f"huggingface.co/{self.repository}"

    def own_copy(self, given: Path) -> Path:
        return Weights(str(given), (_HUB_FILE,)).fetch() / _HUB_FILE if given.is_dir() else given

    def find(self, revision: str | None) -> Path | None:
        folder = self._weights(revision).find()
        return folder and folder / _HUB_FILE

    def fetch(self, revision: str | None, terms: str) -> None:
        file = self._weights(revision, terms).fetch() / _HUB_FILE
        if self.sha256 and revision is None and digest_file(file) != self.sha256:
            raise SpoofgaugeError(
                f"{file} does not have the checksum that the catalogue knows. If it is damaged, delete it. "
                "If its makers have replaced it, name the commit that you want in `revision`."
            )

    def origin(self, revision: str | None) -> str:
        commit = self._weights(revision).commit()
        return f"{self}@{commit}" if commit else str(self)

    def _weights(self, revision: str | None, terms: str = "") -> Weights:
        copy = weights_folder() / self.repository.partition("/")[2]
        source = str(copy) if copy.is_dir() and revision is None else self.repository
        return Weights(source, (_HUB_FILE,), terms, revision=revision)


@dataclass(frozen=True)
class ByHand:
    """A site that serves files only to a browser."""

    url: str

    def __str__(self) -> str:
        return self.url.removeprefix("https://")

    def own_copy(self, given: Path) -> Path:
        if given.is_dir():
            raise SpoofgaugeError(f"{given} is a folder. Name the makers' file in it as `checkpoint`.")
        return given

    def find(self, revision: str | None) -> Path | None:
        return None

    def fetch(self, revision: str | None, terms: str) -> None:
        raise SpoofgaugeError(f"fetch its weights from {self.url}, and name the file as `checkpoint`. {terms}")

    def origin(self, revision: str | None) -> str:
        return str(self)


Source = OnGitHub | OnHub | ByHand
