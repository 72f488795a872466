"""The one pool of worker processes, for tasks that would keep threads waiting on the interpreter.

Workers are loky's, so they need no `__main__` guard in the user's script and are safe beside
threads. They start on demand, stay for later work, and end with this process.
"""

import gc
import itertools
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from rfcli.errors import warn_in_python
from rfcli.words import message

Item = TypeVar("Item")
Result = TypeVar("Result")

START_SECONDS = 0.25
"""Workers are started only for more work than this, expected or already done without them."""
_MOST_BYTES_TO_COPY = 2 << 30
"""Each worker has its own copy of the task's arrays, so a large table gets fewer workers."""

_keys = itertools.count()


def warm_up(jobs: int, function: str) -> None:
    """Start `jobs - 1` workers, and have each call `module:function`. This may fork."""
    for worker in _pool.grown_to(jobs - 1, may_fork=True):
        with suppress(BrokenExecutor):  # The next map reports it.
            _occupy(worker, worker.submit(_call_by_name, function))


def in_background(function: Callable[[Item], Result], item: Item) -> "Future[Result] | None":
    """One call in the oldest worker, if there is any."""
    for worker in _pool.workers[:1]:
        return _occupy(worker, _submit(worker, function, item))
    return None


def _occupy(worker: Any, call: Future) -> Future:
    occupied = _pool.occupied
    occupied.append(worker)
    call.add_done_callback(lambda _: occupied.remove(worker))
    return call


def shared_map(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int,
    seconds: float,
    head_start: int = 0,
) -> Iterator[Result]:
    """Like `map`, in this process and up to `jobs - 1` workers. `task` is sent once to each.

    `seconds` guesses the time that one process would need. This process takes no item unless there
    are more than `head_start` for each worker, for tasks whose first call here would be slow.
    A task's exception is raised here. The work of a worker that dies is redone, with a warning.
    """
    wanted = max(0, min(jobs - 1, len(items) if head_start else len(items) - 1))
    is_worth_starting = seconds + _pool.shareable_seconds >= START_SECONDS
    workers = _pool.grown_to(wanted) if is_worth_starting else _pool.workers[:wanted]
    if seconds < START_SECONDS and not head_start:  # A busy worker would only hold it up.
        workers = [worker for worker in workers if worker not in _pool.occupied]
    started = time.perf_counter()
    yield from _shared(task, items, workers, head_start) if workers else map(task, items)
    _pool.shareable_seconds += (time.perf_counter() - started) * bool(wanted)


def _shared(task: Callable, items: Sequence, workers: list, head_start: int) -> Iterator:
    """This thread, and a thread for each worker, take items from one queue."""
    pickled, key = pickle.dumps(task, 5), next(_keys)  # Before work here fills any cache in it.
    workers = workers[: max(1, _MOST_BYTES_TO_COPY // len(pickled))]
    outcomes: deque[Future] = deque(Future() for _ in items)
    queue, busy, dead = deque(zip(items, outcomes, strict=True)), set(), set()
    works_here = len(items) > head_start * len(workers)

    def claim() -> tuple[Any, Future] | None:
        with suppress(IndexError):
            return queue.popleft()
        return None

    def feed(worker: Any, has_task: Future) -> None:
        # Items are claimed only once the worker has the task, so none waits for it to start.
        if isinstance(has_task.exception(), BrokenExecutor):
            dead.add(worker)
        while not (worker in dead and works_here) and (claimed := claim()):
            busy.add(worker)
            done = has_task if has_task.exception() else _submit(worker, _run, key, claimed[0])
            error = done.exception()
            busy.discard(worker)
            dead.update([worker] * isinstance(error, BrokenExecutor))
            claimed[1].set_exception(error) if error else claimed[1].set_result(done.result())
        _submit(worker, _forget, key)

    try:
        for worker in workers:
            has_task = _submit(worker, _keep, key, pickled)
            threading.Thread(target=feed, args=(worker, has_task), daemon=True).start()
        del pickled
        for item in items:
            outcome = outcomes.popleft()
            while works_here and not outcome.done() and (claimed := claim()):
                claimed[1].set_result(task(claimed[0]))
            is_lost = isinstance(outcome.exception(), BrokenExecutor)
            if any([_pool.dismiss(worker) for worker in list(dead)]):  # noqa: C419
                warn_in_python(message("worker.died"))
            yield task(item) if is_lost else outcome.result()
    finally:
        queue.clear()
        for worker in list(busy):
            _pool.dismiss(worker)


def _submit(worker: Any, function: Callable, *arguments: Any) -> Future:
    try:
        return worker.submit(function, *arguments)
    except RuntimeError:  # It is broken, or was dismissed.
        refused: Future = Future()
        refused.set_exception(BrokenExecutor())
        return refused


class _Pool:
    """Each worker is an executor of one process, so that a task can be sent to it just once."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.workers: list[Any] = []
        self.lifeline: tuple[Any, ...] = ()
        """A pipe that only this process can write to. Workers end when it closes."""
        self.occupied: list[Any] = []
        """A worker, once for each call that it has in the background."""
        self.shareable_seconds = 0.0

    def grown_to(self, count: int, may_fork: bool = False) -> list[Any]:
        """Up to `count` workers, the oldest first."""
        with self.lock:
            try:
                while len(self.workers) < count and _can_have_workers():
                    self.workers.append(self._start(may_fork))
            except (OSError, ImportError, NotImplementedError) as error:
                warn_in_python(message("worker.no_start", cause=str(error)))
            return self.workers[:count]

    def dismiss(self, worker: Any) -> bool:
        """Whether it was still in the pool."""
        with self.lock:
            if is_ours := worker in self.workers:
                self.workers.remove(worker)
                worker.shutdown(wait=False, kill_workers=True)
        return is_ours

    def disown(self) -> None:
        """After a fork, the workers are still the parent's, and must end with it."""
        for end in self.lifeline[1:]:
            end.close()
        vars(self).update(vars(_Pool()))

    def _start(self, may_fork: bool) -> Any:
        from multiprocessing import Pipe, get_context

        from loky import ProcessPoolExecutor
        from loky.backend.context import LokyContext

        # A fork saves a tenth of a second, but would copy the locks that other threads hold.
        forks = may_fork and sys.platform == "linux" and threading.active_count() == 1
        self.lifeline = self.lifeline or Pipe(duplex=False)
        with _clean_start():
            worker = ProcessPoolExecutor(
                1,
                # Not by name, under which joblib registers its own copy of loky.
                context=get_context("fork") if forks else LokyContext(),
                initializer=_set_up,
                initargs=self.lifeline[:1],
                env={"OPENBLAS_NUM_THREADS": "1"},
            )
            worker.submit(int)  # The first call starts the process.
        # Unlike `atexit`, this runs before loky's own hook, which waits for unfinished calls.
        threading._register_atexit(self.dismiss, worker)  # type: ignore[attr-defined]
        return worker


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.disown)


def _can_have_workers() -> bool:
    """A frozen program has no interpreter to start, and a daemon may have no children."""
    from multiprocessing import current_process

    return not hasattr(sys, "frozen") and not current_process().daemon


@contextmanager
def _clean_start() -> Iterator[None]:
    """Keep the working directory, which may hold anyone's code, off new processes' import path."""
    path, environment, home = sys.path, dict(os.environ), str(Path(__file__).parents[1])
    fixed = [entry for entry in path if Path(entry).is_absolute()]
    try:
        sys.path = fixed if home in fixed else [home, *fixed]
        os.environ.update(
            PYTHONSAFEPATH="1",
            PYTHONPATH=os.pathsep.join(sys.path),
            # loky's tracker frees the semaphores of a killed parent, and need not say so.
            PYTHONWARNINGS="ignore:::loky.backend.resource_tracker",
        )
        yield
    finally:
        sys.path = path
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)


# The rest runs in the workers.

_tasks: dict[int, Callable] = {}


def _set_up(lifeline: Any) -> None:
    from loky import process_executor

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    # loky would take a large table for a leak, and restart the worker without it.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    # Imports create many lasting objects, and scanning them finds no garbage.
    gc.set_threshold(200_000, 20, 100)


def _call_by_name(function: str) -> None:
    resolve_name(function)()


def _keep(key: int, task: bytes) -> None:
    _tasks[key] = pickle.loads(task)


def _run(key: int, item: Any) -> Any:
    return _tasks[key](item)


def _forget(key: int) -> None:
    _tasks.pop(key, None)
