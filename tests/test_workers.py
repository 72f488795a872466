"""Workers give the results that this process would, report their failures, and end with it."""

import contextlib
import multiprocessing
import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from rfcli import workers
from tests.running import posix_only, start_python
from tests.trees.sharing import map_with_workers, wait_until

pytestmark = pytest.mark.filterwarnings("error:A worker")


def wake_a_worker():
    results, pids = map_with_workers(abs, range(-6, 0))
    assert results == [6, 5, 4, 3, 2, 1]
    (pid,) = pids
    return pid


def slow_pid(*_):
    time.sleep(0.02)
    return os.getpid()


def run_script(text, **options):
    Path("script.py").write_text("from rfcli import workers\n" + text)
    return start_python("-W", "error", "script.py", **options)


def test_a_worker_stays_for_later_work():
    assert wake_a_worker() == wake_a_worker()


def test_a_small_job_starts_no_process():
    script = "import psutil\nprint(list(workers.shared_map(abs, [-1, -2], 2, 0.01)))\n"
    process = run_script(script + "print(psutil.Process().children())")
    assert process.communicate() == ("[1, 2]\n[]\n", "")


def test_a_head_start_leaves_few_items_to_the_workers():
    worker = wake_a_worker()
    assert set(workers.shared_map(slow_pid, range(3), 2, 0, head_start=3)) == {worker}
    assert os.getpid() in workers.shared_map(slow_pid, range(40), 2, 0, head_start=3)


def test_a_large_task_gets_one_worker_only(monkeypatch):
    wait_until(lambda: len(map_with_workers(slow_pid, range(12), jobs=3)[1]) == 2)
    monkeypatch.setattr(workers, "_MOST_BYTES_TO_COPY", 10_000)
    assert len(map_with_workers(partial(slow_pid, np.zeros(1000)), range(30), jobs=3)[1]) == 1


_hoard = []


def hoard(megabytes):
    _hoard[:] = [np.ones(megabytes << 20, np.uint8)]
    time.sleep(1.1 if megabytes else 0)  # loky looks for leaks once a second.
    return os.getpid()


def test_a_worker_that_holds_much_memory_is_not_restarted():
    worker = wake_a_worker()
    assert list(workers.shared_map(hoard, [400, 0], 2, 0, head_start=2)) == [worker] * 2


def away_from_home(action, home):
    return "done" if os.getpid() == home else action()


def test_the_work_of_a_dead_worker_is_redone_with_a_warning():
    first = wake_a_worker()
    with pytest.warns(UserWarning, match="worker process died") as caught:
        results, _ = map_with_workers(
            partial(away_from_home, partial(os._exit, 1)), [os.getpid()] * 6
        )
    assert (results, len(caught)) == (["done"] * 6, 1)
    assert wake_a_worker() != first


def test_a_worker_that_died_while_idle_is_reported_too():
    psutil.Process(wake_a_worker()).kill()
    with pytest.warns(UserWarning, match="worker process died"):
        assert list(workers.shared_map(abs, [-1, -2], 2, 0, head_start=2)) == [1, 2]


def test_an_error_that_only_a_worker_meets_is_raised_here():
    with pytest.raises(ValueError, match="invalid literal") as caught:
        map_with_workers(partial(away_from_home, partial(int, "x")), [os.getpid()] * 4)
    assert "away_from_home" in str(caught.value.__cause__)


def test_a_worker_that_cannot_start_is_reported(monkeypatch):
    def refuse(*_, **__):
        raise OSError("no semaphores")

    monkeypatch.setattr(workers, "_pool", workers._Pool())
    monkeypatch.setattr("loky.ProcessPoolExecutor", refuse)
    environment, path = dict(os.environ), list(sys.path)
    with pytest.warns(UserWarning, match="could not start.*no semaphores"):
        assert list(workers.shared_map(abs, [-1, -2], 2, 10)) == [1, 2]
    assert (dict(os.environ), sys.path) == (environment, path)


def test_a_daemon_works_alone(monkeypatch):
    monkeypatch.setattr(workers, "_pool", workers._Pool())
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert set(workers.shared_map(slow_pid, range(3), 2, 10)) == {os.getpid()}


def test_a_script_needs_no_main_guard_and_exits_quietly():
    process = run_script("print(list(workers.shared_map(abs, [-1, -2], 3, 10, head_start=2)))")
    assert (*process.communicate(timeout=60), process.returncode) == ("[1, 2]\n", "", 0)


def announce_and_sleep(*_):
    Path(f"{os.getpid()}.pid").touch()
    time.sleep(600)


BUSY = {
    "warming up": "workers.warm_up(2, 'tests.test_workers:announce_and_sleep')\ninput()",
    "mapping": "from tests.test_workers import announce_and_sleep\n"
    "list(workers.shared_map(announce_and_sleep, [0], 2, 10, head_start=1))",
}


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@posix_only
@pytest.mark.parametrize("state", BUSY)
@pytest.mark.parametrize("ending", ["kill", "os._exit", "sys.exit", "ctrl-c"])
def test_a_busy_worker_ends_quietly_with_its_parent(state, ending):
    script = f"""
import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: sys.exit())
signal.signal(signal.SIGTERM, lambda *_: {ending if "exit" in ending else "print"}(0))
{BUSY[state]}
"""
    process = run_script(script, stdin=-1, start_new_session=True)
    wait_until(lambda: list(Path().glob("*.pid")))
    children = psutil.Process(process.pid).children()
    if ending == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGTERM)
    process.wait(timeout=60)
    assert process.communicate(timeout=60) == ("", "")
    wait_until(lambda: all(map(has_ended, children)))
