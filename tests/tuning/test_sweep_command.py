import json
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
import yaml

from rfcli.analyses.sweep.log import TrialLog
from tests.models.samples import mixed
from tests.running import rf, start_python, start_rf

CONFIG = """
data: {path: table.csv, target: y}
model: {trees: 10}
compare: [tree]
sweep: {repeats: 5, grid: {min_samples_leaf: [1, 2, 4, 8, 16, 32]}}
"""
TRIALS = 60
SWEEP = ("sweep", "sweep.yaml", "--no-figures", "--jobs", 1)


@pytest.fixture(autouse=True)
def _inputs(_own_directory):
    sample = mixed(rows=400)
    pd.DataFrame(sample.x).add_prefix("x").assign(y=sample.y).to_csv("table.csv", index=False)
    Path("sweep.yaml").write_text(CONFIG)


def wait_for(found, process):
    deadline = time.monotonic() + 120
    while not (answer := found()):
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return answer


def started_run(process):
    """The run's folder, once it has saved a few trials."""

    def found():
        logs = Path("outputs").glob("*/trials.jsonl")
        return [log.parent for log in logs if log.read_bytes().count(b"\n") >= 3]

    return wait_for(found, process)[0]


def plain_table():
    return (rf(*SWEEP, "--out", "plain").folder / "sweep.csv").read_bytes()


def test_the_best_setting_trains_to_its_test_score_and_the_rows_that_chose_it_give_none():
    rf(*SWEEP, "--repeats", 1, "--out", "run")
    best = json.loads(Path("run/run.json").read_text())["facts"]["best"]
    model = yaml.safe_load(Path("run/best.yaml").read_text())["model"]
    assert model["min_samples_leaf"] == best["settings"]["min_samples_leaf"]
    metrics = pd.read_csv(rf("train", "run/best.yaml", "--no-figures").folder / "metrics.csv")
    trained = metrics.query("model == 'forest' and metric == 'accuracy'").set_index("split")
    assert list(trained.index) == ["train", "test"]
    assert trained["value"]["test"] == pytest.approx(best["test"])


def test_a_failed_trial_is_told_and_the_rest_go_on():
    done = rf(*SWEEP, "--max-features", "1,9", "--repeats", 1)
    assert "max_features 9" in done.err
    assert set(pd.read_csv(done.folder / "sweep.csv")["max_features"]) == {1}
    assert rf(*SWEEP, "--max-features", "8,9", "--repeats", 1).status == 2


def test_a_killed_sweep_resumes_to_the_same_table_unless_the_data_changed():
    with start_rf(*SWEEP) as process:
        folder = started_run(process)
        process.kill()
    log, table = folder / "trials.jsonl", Path("table.csv")
    log.write_bytes(log.read_bytes()[:-20])
    saved, data = log.read_bytes().count(b"\n"), table.read_bytes()
    assert not (folder / "sweep.csv").exists()
    table.write_bytes(data + b"0.5,0.5,1.0,1\n")
    refused = rf("sweep", folder, "--resume", "--no-figures")
    assert (refused.status, "data has changed" in refused.err) == (2, True)
    table.write_bytes(data)
    resumed = rf("sweep", folder, "--resume", "--no-figures")
    assert f"{saved} of {TRIALS} trials were done" in resumed.out + resumed.err
    assert (folder / "sweep.csv").read_bytes() == plain_table()


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler, its two workers, and a function that adopts a process."""
    with ExitStack() as stack:

        def started(process):
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        log = stack.enter_context(Path("dask.log").open("w"))

        def dask(role, *options):
            own = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
            command = ("-m", f"distributed.cli.dask_{role}", *own, *options)
            return started(start_python(*command, stdout=log, stderr=log))

        card = tmp_path / "scheduler.json"
        scheduler = dask("scheduler", "--port", 0, "--scheduler-file", card)
        options = ("--scheduler-file", card, "--nthreads", 1, "--no-nanny")
        workers = [dask("worker", *options, "--local-directory", tmp_path) for _ in range(2)]
        wait_for(lambda: Path("dask.log").read_text().count("Registered to") == 2, scheduler)
        yield json.loads(card.read_text())["address"], workers, started


def test_a_cluster_that_loses_a_worker_gives_the_same_table(cluster):
    address, workers, started = cluster
    sweep = started(start_rf(*SWEEP, "--cluster", address))
    folder = started_run(sweep)
    workers[0].kill()
    assert (folder / "trials.jsonl").read_bytes().count(b"\n") < TRIALS
    assert sweep.wait(120) == 0, sweep.communicate()
    assert (folder / "sweep.csv").read_bytes() == plain_table()


def test_a_cluster_that_loses_every_worker_says_so_and_can_be_resumed(cluster):
    address, workers, started = cluster
    impatient = "import rfcli.cluster as c; c.PATIENCE = 1\n"
    impatient += "import rfcli.cli; rfcli.cli.main()"
    sweep = started(start_python("-c", impatient, *SWEEP, "--cluster", address))
    folder = started_run(sweep)
    for worker in workers:
        worker.kill()
    assert "lost every worker" in sweep.communicate(timeout=120)[1]
    assert rf("sweep", folder, "--resume", "--no-figures").status == 0
    assert (folder / "sweep.csv").read_bytes() == plain_table()


def test_variance_needs_a_generator():
    variance = ("--set", "sweep.variance={training_sets: 3, trees: 2}", "--repeats", 1)
    assert "data.generator" in rf(*SWEEP, *variance).err
    folder = rf("sweep", "moons", "--trees", "1,2", "--no-figures", *variance).folder
    assert set(pd.read_csv(folder / "variance.csv")["max_features"]) == {"1", "sqrt", "all"}


def test_an_interrupted_sweep_over_an_earlier_one_keeps_both(monkeypatch):
    whole, record = plain_table(), TrialLog.add

    def record_and_stop(*arguments):
        record(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(TrialLog, "add", record_and_stop)
        assert rf(*SWEEP, "--out", "plain").status == 130
    resumed = rf("sweep", "--resume", "--no-figures")
    assert f"1 of {TRIALS} trials were done" in resumed.out
    assert (
        (resumed.folder / "sweep.csv").read_bytes() == whole == Path("plain/sweep.csv").read_bytes()
    )
