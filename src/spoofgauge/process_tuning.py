"""Settings of the allocator and the garbage collector, for processes that are ours alone."""

import atexit
import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def reuse_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, so each activation would be page-faulted in anew."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def spare_full_collections() -> None:
    """Searching the libraries' own objects for cycles, on import and at exit, takes a third of a short job's time."""
    gc.set_threshold(2000, 10, 1000)  # young cycles, which may hold audio, are still freed promptly
    atexit.register(gc.freeze)
