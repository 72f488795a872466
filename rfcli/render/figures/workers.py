"""Processes that load matplotlib while the command computes, and then draw for it.

Threads would not do: importing and drawing both hold the interpreter lock.
"""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

MAX_WORKERS = 3
IMPORT_COST = 3  # importing matplotlib takes about as long as drawing this many figures

_workers: list[tuple[Connection, Any]] = []


def warm_up(jobs: int) -> None:
    """Start the workers, once. Call it before any thread starts, as forking copies held locks."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    while len(_workers) < min(jobs - 1, MAX_WORKERS):
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        _workers.append((ours, process))
        process.start()
        theirs.close()


def render_all(orders: Sequence[Any], jobs: int) -> list[Any]:
    """Render each order, in the workers if there are any, and here when they have plenty to do.

    Whatever a lost worker leaves undone is drawn here too.
    """
    # On Windows the pipe of a worker that died while starting never reports it.
    workers = [pipe for pipe, process in _workers[: jobs - 1] if process.is_alive()]
    waiting = deque(enumerate(orders))
    results: list[Any] = [None] * len(orders)

    def drain(render: Callable[[Any], Any]) -> None:
        for _ in orders:
            try:
                position, order = waiting.popleft()
            except IndexError:
                return
            results[position] = render(order)

    with ThreadPoolExecutor(MAX_WORKERS) as pool:
        try:
            feeders = [pool.submit(drain, _remote(worker)) for worker in workers]
            if len(orders) > IMPORT_COST * len(workers):
                drain(_render)
            for feeder in feeders:
                feeder.result()
        finally:
            waiting.clear()
    return [result or _render(order) for order, result in zip(orders, results, strict=True)]


def _remote(worker: Connection) -> Callable[[Any], Any]:
    def render(order: Any) -> Any:
        try:
            worker.send(order)
            answer = worker.recv()
        except (EOFError, OSError):  # It was killed, perhaps for want of memory.
            return None
        if isinstance(answer, Exception):
            raise answer
        return answer

    return render


def _render(order: Any) -> Any:
    from rfcli.render.figures.rendering import render

    return render(order)


def _serve(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for inherited, _ in _workers:
        inherited.close()  # or this process would outlive a killed parent
    from rfcli.render.figures.rendering import rehearse

    rehearse()
    with suppress(EOFError, ConnectionError):
        while True:
            order = parent.recv()
            try:
                answer = _render(order)
            except Exception as error:
                answer = error
            parent.send(answer)
