"""Write into a folder that users share with us, changing and deleting only what we wrote.

A ledger in the folder holds the digest of each file that we put there. A file that is not in it, or that someone has
edited since, is theirs.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.storage.files import atomic, digest_file, read_json, remove_partial_files, write_json

FORMAT_VERSION = 1
LEDGER = ".spoofgauge.json"
DIGESTS_KEPT = 50  # for each name: git and DVC may bring back any earlier version of a file


class SharedFolder:
    def __init__(self, folder: Path, second_ledger: Path | None = None) -> None:
        """`second_ledger` stays outside version control, which can take the folder's own back to an older state."""
        self.folder, self._ledgers = folder, [*filter(None, [second_ledger]), folder / LEDGER]
        self._digests: dict[str, list[str]] = {}
        for ledger in filter(Path.is_file, self._ledgers):
            for name, digests in read_json(ledger, FORMAT_VERSION)["files"].items():
                # A ledger may have come with a stranger's clone, and must not lead out of the folder.
                if not Path(name).is_absolute() and ".." not in Path(name).parts:
                    self._add(name, digests)

    def is_ours(self, name: str) -> bool:
        path = self.folder / name
        return name in self._digests and path.is_file() and digest_file(path) in self._digests[name]

    def was_changed(self, name: str) -> bool:
        """Whether a file that we wrote now has other content."""
        return name in self._digests and (self.folder / name).is_file() and not self.is_ours(name)

    def our_files(self) -> list[str]:
        return list(filter(self.is_ours, self._digests))

    def adopt(self, names: Iterable[str]) -> None:
        """Count these files as ours, as they are now."""
        for name in names:
            if (self.folder / name).is_file():
                self._add(name, [digest_file(self.folder / name)])

    def refuse_clashes(self, names: Iterable[str]) -> None:
        paths = {self.folder / name: name for name in names}
        # A folder that gets a .gitignore is for private files of ours. The user's audio/ may be their corpus.
        for path, name in paths.items():
            if path.name == ".gitignore" and name not in self._digests and any(path.parent.glob("*")):
                raise SpoofgaugeError(
                    f"the results would be mixed with your files in {path.parent}. Nothing was changed. "
                    "Choose another folder for the results."
                )
        taken = [
            path for path, name in paths.items() if (path.exists() or path.is_symlink()) and not self.is_ours(name)
        ]
        taken += {parent for path in paths for parent in path.parents if parent.is_file()}
        if taken:
            raise SpoofgaugeError(
                f"the results would replace {some(sorted(map(str, taken)))}, which spoofgauge did not write or "
                "someone has edited since. Nothing was changed. Move them, or choose another folder for the results."
            )

    def publish(self, staged: Path) -> list[Path]:
        """Make our files in the folder those of `staged`, and return them."""
        files = {path.relative_to(staged).as_posix(): path for path in sorted(staged.rglob("*")) if path.is_file()}
        self.refuse_clashes(files)
        stale = [name for name in self._digests if name not in files and self.is_ours(name)]
        for name, path in files.items():
            self._add(name, [digest_file(path)])
        # The ledger comes first, so that a kill leaves no file of ours that it lacks.
        for ledger in self._ledgers:
            write_json(ledger, FORMAT_VERSION, {"files": self._digests})
        for parent in {(self.folder / name).parent for name in files}:
            remove_partial_files(parent)
        for name, path in files.items():
            with atomic(self.folder / name) as partial:
                shutil.copyfile(path, partial)
        for name in stale:
            (self.folder / name).unlink()
            with suppress(OSError):  # it holds other files
                (self.folder / name).parent.rmdir()
        return [self.folder / name for name in files]

    def _add(self, name: str, digests: list[str]) -> None:
        earlier = [digest for digest in self._digests.get(name, []) if digest not in digests]
        self._digests[name] = (earlier + digests)[-DIGESTS_KEPT:]


def publish(staged: Path, folder: Path) -> None:
    SharedFolder(folder).publish(staged)
