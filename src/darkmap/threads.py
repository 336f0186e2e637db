"""Threads for kernels that release the GIL."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from threadpoolctl import ThreadpoolController

if TYPE_CHECKING:
    import numpy as np

_worker, _lock = threading.local(), threading.Lock()
_limits: list[Any] = []


def thread_count() -> int:
    """Return OMP_NUM_THREADS, which Snakemake sets to the rule's threads, or the usable cores.

    Within `each` it is 1, since the other threads are busy.
    """
    if hasattr(_worker, "alone"):
        return 1
    stated = os.environ.get("OMP_NUM_THREADS", "")
    if stated.isdigit() and int(stated) > 0:
        return int(stated)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each[Result](work: Callable[..., Result], *items: Iterable[object]) -> list[Result]:
    """Return ``list(map(work, *items))``, computed on all threads."""
    if thread_count() == 1:
        return list(map(work, *items))
    pool = ThreadPoolExecutor(thread_count(), initializer=setattr, initargs=(_worker, "alone", True))
    with _serial_blas(), pool:
        return list(pool.map(work, *items))


@contextmanager
def _serial_blas() -> Iterator[None]:
    """BLAS's own threads would only fight ours for the cores. Uses may overlap, and end in any order."""
    with _lock:
        _limits.append(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Look for libraries again after each import."""
    return ThreadpoolController()


def over_ranges(kernel: Callable[..., None], edges: Iterable[int], *args: object) -> None:
    """Call ``kernel(start, stop, *args)`` at once for each pair of neighbouring edges."""
    each(lambda limits: kernel(*limits, *args), pairwise(edges))


def over_items(kernel: Callable[..., None], count: int, *args: object) -> None:
    """Share ``range(count)`` evenly among the threads, as in `over_ranges`."""
    threads = thread_count()
    over_ranges(kernel, [count * part // threads for part in range(threads + 1)], *args)


def in_blocks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """Split rows into runs of at most this size."""
    return [rows[first : first + size] for first in range(0, len(rows), size)]


def prefetched[Item, Result](
    make: Callable[[Item], Result], items: Iterable[Item], *, workers: int = 1, ahead: int = 1
) -> Iterator[Result]:
    """Yield ``make(item)`` in order, while each of the workers makes up to `ahead` more in the background."""
    with _serial_blas(), ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(make, item))
            if len(pending) > workers * ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def shared_cache[Item, Result](make: Callable[[Item], Result], size: int) -> Callable[[Item], Result]:
    """Return `make` with a memory of its latest results. A thread waits for a result that another is making."""

    @lru_cache(size)
    def slot(item: Item) -> tuple[threading.Lock, Callable[[], Result]]:
        return threading.Lock(), cache(partial(make, item))

    def cached(item: Item) -> Result:
        lock, result = slot(item)
        with lock:
            return result()

    return cached
