"""Sharing work with helper processes, for tasks whose many short NumPy calls keep threads waiting.

A helper is a fresh interpreter that talks through pipes, so it needs no `__main__` guard in the
user's script and is safe beside threads. It stays for later work, and ends with this process.
"""

import atexit
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

START_SECONDS = 0.25
"""Helpers are started only for more work than this, expected or already done without them."""
_MOST_BYTES_TO_COPY = 2 << 30
"""Each helper has its own copy of the task's arrays, so a large table gets fewer helpers."""

_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from rfcli.workers import serve; serve()"


def _import_path() -> list[str]:
    """Ours, less the entries that follow the working directory, which may hold anyone's code."""
    fixed = [str(entry) for entry in sys.path if Path(entry).is_absolute()]
    home = str(Path(__file__).parents[1])
    return fixed if home in fixed else [home, *fixed]


class _Helper:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *_import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": ""},
            pipesize=1 << 18,
        )
        self.has_item = False

    def ask(self, verb: str, subject: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        pickle.dump((verb, subject), self.process.stdin, protocol=5)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError):
            self.process.__exit__(None, None, None)


class _Pool:
    def __init__(self) -> None:
        self.forget()
        atexit.register(self.close)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.forget)

    def forget(self) -> None:
        self.lock = threading.Lock()
        self.idle: list[_Helper] = []
        self.living: set[_Helper] = set()
        self.seconds_alone = 0.0

    def hire(self, count: int, seconds: float) -> list[_Helper]:
        """Up to `count` helpers; fewer if others are at work, or would take too long to start."""
        with self.lock:
            hired, self.idle = self.idle[:count], self.idle[count:]
            if seconds + self.seconds_alone >= START_SECONDS and not hasattr(sys, "frozen"):
                with contextlib.suppress(OSError):
                    while len(self.living) < count:
                        hired.append(_Helper())
                        self.living.add(hired[-1])
        return hired

    def release(self, helper: _Helper, is_sound: bool) -> None:
        with self.lock:
            if is_sound:
                self.idle.append(helper)
                return
            self.living.discard(helper)
        helper.close()

    def close(self) -> None:
        for helper in list(self.living):
            helper.close()


_pool = _Pool()
_Queue = deque[tuple[Any, Future[Any]]]


def shared_map(
    task: Callable[[Item], Result], items: Sequence[Item], jobs: int, seconds: float
) -> Iterator[Result]:
    """Like `map`, here and in `jobs - 1` helpers. `seconds` guesses the time that one would take.

    `task` is pickled once for each helper. Whatever a helper fails to do is done here.
    """
    outcomes: list[Future[Result]] = [Future() for _ in items]
    queue: _Queue = deque(zip(items, outcomes, strict=True))
    helpers = _pool.hire(min(jobs, len(items)) - 1, seconds)
    # Packed before work starts here, which may fill caches in it. Arrays are not copied.
    arrays: list[pickle.PickleBuffer] = []
    packed = (pickle.dumps(task, 5, buffer_callback=arrays.append), arrays) if helpers else None
    copies = max(1, _MOST_BYTES_TO_COPY // (1 + sum(array.raw().nbytes for array in arrays)))
    while len(helpers) > copies:
        _pool.release(helpers.pop(), is_sound=True)
    for helper in helpers:
        threading.Thread(target=_feed, args=(helper, packed, queue), daemon=True).start()
    started = time.perf_counter()
    is_finished = False
    try:
        for item in items:
            outcome = outcomes.pop(0)
            while not outcome.done() and (claimed := _claim(queue)):
                claimed[1].set_result(task(claimed[0]))
            yield task(item) if outcome.exception() else outcome.result()
        is_finished = True
    finally:
        queue.clear()
        for helper in helpers:
            if not is_finished and helper.has_item:
                helper.process.kill()
    if jobs > 1 and len(items) > 1:
        _pool.seconds_alone += time.perf_counter() - started


def _claim(queue: _Queue) -> tuple[Any, Future[Any]] | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


def _feed(helper: _Helper, task: Any, queue: _Queue) -> None:
    """Items are claimed only once the helper is ready, so none waits for it to start."""
    claimed = None
    try:
        helper.ask("hold", task)
        while claimed := _claim(queue):
            helper.has_item = True
            result = helper.ask("run", claimed[0])
            helper.has_item = False
            if not queue:
                break
            claimed[1].set_result(result)
        helper.ask("hold", None)
    except Exception as error:
        _pool.release(helper, is_sound=False)
        if claimed:
            claimed[1].set_exception(error)
    else:
        # Released before the last result is handed over, so that the next map finds it idle.
        _pool.release(helper, is_sound=True)
        if claimed:
            claimed[1].set_result(result)


def serve() -> None:
    """A helper's life. Any error ends it, and is met again where the item is redone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    while True:
        verb, subject = pickle.load(requests)
        if verb == "hold":
            task = subject and pickle.loads(subject[0], buffers=subject[1])
        pickle.dump(task(subject) if verb == "run" else None, replies, protocol=5)
        replies.flush()
