"""Single files that their makers serve, known by their checksum."""

import os
from dataclasses import dataclass
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say
from spoofgauge.storage.files import digest_file

FOLDER_VARIABLE = "SPOOFGAUGE_WEIGHTS"
_TIMEOUT_S = 60


def weights_folder() -> Path:
    """Where downloads go, and where a machine with no network is given them."""
    from platformdirs import user_cache_path

    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("spoofgauge") / "weights").expanduser()


@dataclass(frozen=True)
class PinnedFile:
    url: str
    sha256: str
    size_bytes: int

    def is_at(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size_bytes and digest_file(path) == self.sha256

    def find(self, folder: Path | None = None) -> Path | None:
        """Its name does not matter: makers call their files best.pth, and users rename them."""
        return next(filter(self.is_at, sorted((folder or weights_folder()).glob("*"))), None)

    def fetch(self, terms: str = "") -> Path:
        if found := self.find():
            return found
        import pooch

        say(f"Fetching {self.url}. {terms}".strip())
        # pooch replaces a file of this name that has other content, so the name must be one that only we give.
        name, folder = f"{self.sha256[:12]}-{self.url.rpartition('/')[2]}", weights_folder()
        try:
            download = pooch.HTTPDownloader(timeout=_TIMEOUT_S)
            store = pooch.create(folder, "", registry={name: f"sha256:{self.sha256}"}, urls={name: self.url})
            file = Path(store.fetch(name, downloader=download))
            file.chmod(folder.stat().st_mode & 0o666)  # pooch makes it private, which would shut out the rest of a lab
            return file
        except ValueError:
            cause = "what arrived does not have its checksum"
        except OSError as error:  # the client's own errors are of this kind too
            cause = f"{folder}: {error.strerror}" if error.errno else str(error).splitlines()[0]
        raise SpoofgaugeError(
            f"cannot download {self.url} ({cause}). Put that file in a folder, and name the folder in the "
            f"environment variable {FOLDER_VARIABLE}."
        )
