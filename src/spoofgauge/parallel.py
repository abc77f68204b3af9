"""Work on other cores, a bounded way ahead of the code that uses it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(pool: Executor | None, calls: Iterable[Callable[[], Result]], most: int) -> Iterator[Result]:
    """The results in order, with at most `most` waiting. Without a pool, each call runs here when it is wanted."""
    if pool is None:
        yield from (call() for call in calls)
        return
    waiting: deque[Future[Any]] = deque()
    try:
        for call in calls:
            waiting.append(pool.submit(call))
            if len(waiting) > most:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


@contextmanager
def worker_processes() -> Iterator[Executor]:
    """One for each core. Unlike the standard library's, loky's work in a notebook and in a script without a guard."""
    from loky import ProcessPoolExecutor

    one_thread = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")} | {"POLARS_MAX_THREADS": "1"}
    pool = ProcessPoolExecutor(usable_cores(), env=one_thread)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
