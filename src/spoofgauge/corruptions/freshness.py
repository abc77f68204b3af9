"""A cache for what is loaded from users' files, which they may edit while a notebook stays open."""

from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

Loaded = TypeVar("Loaded")


def kept_until_changed(
    watched: Callable[..., Iterable[Path]], most: int
) -> Callable[[Callable[..., Loaded]], Callable[..., Loaded]]:
    """Like lru_cache, but a result is loaded again once any of the paths `watched(*arguments)` has changed."""

    def decorate(load: Callable[..., Loaded]) -> Callable[..., Loaded]:
        @lru_cache(most)
        def slot(*arguments: Any) -> dict[str, Any]:
            return {}

        @wraps(load)
        def current(*arguments: Any) -> Loaded:
            kept = slot(Path.cwd(), *arguments)  # a relative path means another file in another folder
            if not kept or any(_stamp(path) != stamp for path, stamp in kept["stamps"].items()):
                # Stamped first, so that an edit during the load is noticed next time.
                stamps = {path: _stamp(path) for path in watched(*arguments)}
                kept.update(loaded=load(*arguments), stamps=stamps)
            return kept["loaded"]

        return current

    return decorate


def with_contents(path: Path) -> list[Path]:
    """A file, or a folder and all that is in it."""
    return [path, *path.rglob("*")]


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
