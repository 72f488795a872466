"""Running array work on several threads, in order and ready to stop."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[int, int], None]
"""Called with the units of work done so far and their total."""

_worker = threading.local()


def usable_cores(wanted: int | None = None) -> int:
    """As many as wanted, within the affinity mask and a container's CPU quota."""
    return 1 if wanted == 1 else min(_cores(), wanted or sys.maxsize)


@cache
def _cores() -> int:
    """Reading the quota takes a third as long as predicting one row."""
    from loky import cpu_count

    return cpu_count()


def stop_if_cancelled() -> None:
    """Long tasks call this between steps, so that Ctrl-C need not wait for them to end."""
    cancelled = getattr(_worker, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


def ordered_map(
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[Result]:
    """Like `map`, on `jobs` threads. Only a few results wait at a time, which bounds memory."""
    items = list(items)
    if jobs <= 1 or len(items) <= 1:
        yield from map(task, items)
        return
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(jobs, initializer=setattr, initargs=(_worker, "cancelled", cancelled))
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(task, item))
            if len(waiting) > 2 * jobs:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
