"""The small files that users' code reads. A setting in one can change scores and leave those of the probes alone."""

import os
import sys
from pathlib import Path
from typing import Any

LARGEST_BYTES = 2**24  # larger ones are weights, which any score shows, and would be slow to hash on every run


class OpenedFiles:
    """It listens for the rest of the process's life, so it is only for a process that runs nothing else."""

    def __init__(self) -> None:
        self._folder, self._read, self._written = Path.cwd(), set[Path](), set[Path]()
        sys.addaudithook(self._hear)

    def only_read(self) -> list[Path]:
        return [path for path in self._read - self._written if path.is_file() and path.stat().st_size <= LARGEST_BYTES]

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = Path(os.fsdecode(arguments[0])).absolute()
            is_code = path.suffix in (".py", ".pyc") or "site-packages" in path.parts
            if path.is_relative_to(self._folder) and not is_code:
                (self._written if arguments[2] & (os.O_WRONLY | os.O_RDWR) else self._read).add(path)
