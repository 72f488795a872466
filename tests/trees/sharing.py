"""Making sure that workers take part in a map, however small it is and however slow they start."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

from rfcli import workers


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def _after_a_worker_begins(task, home, flag, item):
    if os.getpid() == home:
        wait_until(flag.exists)
    else:
        flag.touch()
    return os.getpid(), task(item)


def map_with_workers(task, items, jobs=2):
    """The results of `shared_map`, and the ids of the other processes that gave some."""
    with tempfile.TemporaryDirectory() as folder:
        traced = partial(_after_a_worker_begins, task, os.getpid(), Path(folder, "begun"))
        pids, results = zip(*workers.shared_map(traced, items, jobs, seconds=10), strict=True)
    return list(results), set(pids) - {os.getpid()}


def watch_workers(monkeypatch, module):
    """Have `module` share its maps with workers. Gives the set that collects their ids."""
    seen = set()

    def shared_map(task, items, jobs, seconds):
        if jobs == 1 or len(items) == 1:
            return map(task, items)
        results, pids = map_with_workers(task, items, jobs)
        seen.update(pids)
        return results

    monkeypatch.setattr(module, "shared_map", shared_map)
    return seen
