"""One run at a time in a folder."""

from filelock import AcquireReturnProxy, FileLock, Timeout

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths


def take_lock() -> AcquireReturnProxy:
    """The operating system frees the lock when its holder dies, so a killed run leaves nothing to unlock."""
    try:
        return FileLock(paths.LOCK).acquire(blocking=False)
    except Timeout:
        raise SpoofgaugeError("another run is at work in this folder. Wait for it, or stop it.") from None
