"""Files that appear whole or not at all, and digests of content."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spoofgauge.errors import NewerFormat, SpoofgaugeError

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic(path: Path, *, folder: bool = False) -> Iterator[Path]:
    """Yield a temporary path that takes the name `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix is kept because writers choose a format by it.
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        if folder:
            partial.mkdir()
        yield partial
        for written in partial.iterdir() if folder else [partial]:
            _flush(written)
        if folder:
            remove(path)
        partial.replace(path)
    finally:
        remove(partial)


def _flush(path: Path) -> None:
    # A network file system reports a full disk only here, and a power cut may keep a rename but not the data.
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there. A link is removed, never followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_partial_files(folder: Path) -> None:
    """What a killed writer left behind."""
    for path in folder.glob(f"{PARTIAL_PREFIX}{'[0-9a-f]' * 8}*"):
        remove(path)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def read_text(path: Path) -> str:
    """The text of a file that a user wrote."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SpoofgaugeError(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.") from None
    except OSError as error:
        raise SpoofgaugeError(f"cannot read {path}: {error.strerror}. Check the path.") from None


def write_json(path: Path, format_version: int, content: Mapping[str, Any]) -> None:
    """A file that already says the same is left alone, which spares DVC and git a change."""
    text = json.dumps({"format_version": format_version, **content}, indent=1, sort_keys=True)
    if not path.is_file() or path.read_bytes() != text.encode():
        write_text(path, text)


def read_json(path: Path, newest_version: int) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        version = int(content.pop("format_version"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SpoofgaugeError(f"{path} is damaged, or is not spoofgauge's. Fetch it again, or move it away.") from None
    check_format(path, version, newest_version)
    return content


def stamp(path: Path | str) -> str:
    """Changes whenever the file does, even if a copy keeps the size and the modification time."""
    status = Path(path).stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def digest_file(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def key(*parts: object) -> str:
    """A short hash of JSON-like values, for use in a path."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def safe_name(text: str) -> str:
    """`text` if it is safe as a file name, shell word and WebDataset key; else a unique stand-in."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", text):
        return text
    readable = re.sub(r"[^A-Za-z0-9]+", "_", text)[-48:].strip("_")
    return f"{readable or 'x'}-{key(text)}"


def check_format(path: Path, found: int, newest: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if found > newest:
        raise NewerFormat(
            f"{path} has format version {found}, and this spoofgauge reads up to version {newest}. "
            "Upgrade spoofgauge to open it."
        )
