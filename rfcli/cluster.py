"""Running a sweep's trials, or a blend's members, on a Dask cluster."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from rfcli import __version__
from rfcli.errors import InputError
from rfcli.words import message

PATIENCE = 20
"""Seconds to wait for a worker, where there is none."""


def run_on_cluster(
    task: Callable[[Any], Any], items: Sequence[Any], address: str
) -> Iterator[tuple[Any, Any]]:
    """Each item with its result, as they end. Those of a lost worker are run again by the others.

    The result of an item that kills every worker which tries it is a message that says so.
    """
    distributed = _import_dask()
    with _connect(distributed, address) as client:
        _check_workers(client, address)
        # As a task's result, and not scattered, the data outlives any worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(_Parcel(task), pure=False)
        futures = {client.submit(_Errand(item), shared, pure=False): item for item in items}
        completed = distributed.as_completed(futures, loop=client.loop)
        while not completed.is_empty():
            future = _patiently(partial(_next_of, completed), client, address)
            try:
                yield futures[future], _patiently(partial(future.result, 2), client, address)
            except distributed.KilledWorker:
                yield futures[future], message("cluster.killed")
            except (OSError, distributed.CancelledError) as error:
                raise InputError.of("cluster.lost_scheduler", address=address) from error


def _patiently(ask: Callable[[], Any], client: Any, address: str) -> Any:
    """Try until it no longer times out. With no worker left, Dask itself would wait for ever."""
    while True:
        with suppress(TimeoutError):
            return ask()
        if not _has_workers(client):
            raise InputError.of("cluster.lost_workers", address=address)


def _next_of(completed: Any) -> Any:
    if not completed.has_ready():
        time.sleep(0.1)
        raise TimeoutError
    return next(completed)


def _has_workers(client: Any) -> bool:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except OSError:  # a timeout, or the scheduler has gone too
        return False
    return True


class _Parcel:
    """Dask takes apart and rebuilds arguments that are dataclasses, but leaves a callable whole."""

    def __init__(self, task: Callable[[Any], Any]) -> None:
        self.task = task

    def __call__(self) -> Callable[[Any], Any]:
        return self.task


class _Errand:
    def __init__(self, item: Any) -> None:
        self.item = item

    def __call__(self, task: Callable[[Any], Any]) -> Any:
        return task(self.item)


def _import_dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError.of("cluster.needs_dask") from None
    # Dask logs a traceback for each fault that is told here in a line.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return distributed


def _connect(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError.of("cluster.no_scheduler", address=address) from error


def _check_workers(client: Any, address: str) -> None:
    """Another version of rfcli might grow other trees, and so give another sweep."""

    def installed() -> str:  # nested, so that it travels by value to a worker without rfcli
        try:
            import rfcli
        except ImportError:
            return "no rfcli"
        return f"rfcli {rfcli.__version__}"

    if not _has_workers(client):
        raise InputError.of("cluster.no_workers", address=address)
    for worker, found in client.run(installed, on_error="ignore").items():
        if found != f"rfcli {__version__}":
            raise InputError.of("cluster.version", worker=worker, found=found, version=__version__)
