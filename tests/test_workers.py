"""Helper processes give the results that this process would, and their failures cost nothing."""

import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

from rfcli import workers
from tests.trees.cases import assert_same_trees, fit, mixed_sample

HOME = os.getpid()


def slow_pid(item):
    time.sleep(0.02)
    return item, os.getpid()


def dies_away_from_home(home):
    if os.getpid() != home:
        os._exit(1)
    time.sleep(0.02)
    return "done"


def wake_a_helper():
    for _ in range(200):
        results = list(workers.shared_map(slow_pid, range(6), jobs=2, seconds=10))
        assert [item for item, _ in results] == list(range(6))
        if len({pid for _, pid in results}) == 2:
            return
    pytest.fail("no helper took any work")


def test_a_helper_grows_the_same_trees():
    wake_a_helper()
    sample = mixed_sample(2000, 3)
    assert_same_trees(fit(sample, trees=20).grown, fit(sample, jobs=2, trees=20).grown)


def pid_beside(table, item):
    return slow_pid(item)[1]


def test_a_large_task_gets_one_helper_only(monkeypatch):
    monkeypatch.setattr(workers, "_MOST_BYTES_TO_COPY", 1000)
    task = partial(pid_beside, np.zeros(1000))
    assert len(set(workers.shared_map(task, range(60), jobs=4, seconds=10))) <= 2


def test_work_of_a_dead_helper_is_redone():
    wake_a_helper()
    assert list(workers.shared_map(dies_away_from_home, [HOME] * 6, 2, 10)) == ["done"] * 6
    wake_a_helper()


def test_an_error_in_the_task_is_raised_here():
    with pytest.raises(ValueError, match="invalid literal"):
        list(workers.shared_map(int, ["1", "x", "y"], 2, 10))


def test_a_script_needs_no_main_guard_and_exits_quietly(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import time\nfrom rfcli.workers import shared_map\n"
        "print(len(list(shared_map(time.sleep, [0.05] * 10, 3, 10))))"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-W", "error", script]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "10\n", "")
