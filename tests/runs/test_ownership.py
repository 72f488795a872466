"""`rf` deletes or replaces only what it wrote, and uses no model that the user did not mean."""

import json
import stat
from pathlib import Path

import pytest

from rfcli.errors import InputError
from rfcli.runs.creation import new_run, reopened
from rfcli.runs.folder import RunFolder
from tests.cli.test_commands import QUICK, write_table
from tests.running import rf
from tests.runs.test_safety import OUT, contents, make

TRAIN = ("train", "t.csv", "--target", "y", *QUICK)
PREDICT = ("predict", "latest", "new.csv", "--no-figures")


@pytest.fixture
def trained():
    write_table()
    write_table("new.csv", seed=1)
    return rf(*TRAIN).folder


def test_a_file_put_in_during_a_run_or_a_pause_is_never_the_runs():
    with pytest.raises(KeyboardInterrupt), new_run("sweep", "a", OUT) as folder:
        folder.write_text("figures/own.txt", "ours")
        (OUT / "figures/during.txt").write_text("mine")
        raise KeyboardInterrupt
    (OUT / "between.txt").write_text("mine")
    with reopened(RunFolder.open(OUT)) as folder, pytest.raises(InputError, match="not written"):
        folder.write_text("between.txt", "ours")
    make(OUT, command="sweep")
    kept = {name: text for name, text in contents().items() if name.endswith(".txt")}
    assert kept == {"figures/during.txt": "mine", "between.txt": "mine"}


def test_a_report_owns_its_parts_and_nothing_beside_them():
    report = ("report", "moons", *QUICK, "--set", "sweep.grid={trees: [15]}", "--out", OUT)
    rf(*report)
    written = {file.relative_to(OUT).as_posix() for file in OUT.rglob("*") if file.is_file()}
    assert set(RunFolder.open(OUT).files) == written
    (OUT / "train/notes.txt").write_text("mine")
    for _ in range(2):
        assert rf(*report).status == 0
    assert (OUT / "train/notes.txt").read_text() == "mine"


def test_a_command_replaces_only_a_run_of_its_own_kind(trained):
    done = rf("data", "new.csv", "--no-figures", "--out", trained)
    assert done.status == 2 and "run of rf train" in done.err
    assert RunFolder.open(trained).model_path


@pytest.mark.parametrize("name", ["answers.csv", "answers.xlsx"])
def test_to_replaces_what_rf_wrote_and_the_rest_only_by_force(trained, name):
    for _ in range(2):
        assert rf(*PREDICT, "--to", name).status == 0
    Path(name).write_text("my own work")
    assert "--force" in rf(*PREDICT, "--to", name).err
    assert Path(name).read_text() == "my own work"
    Path(name).chmod(0o600)
    mode = Path(name).stat().st_mode
    assert rf(*PREDICT, "--to", name, "--force").status == 0
    assert Path(name).read_bytes() != b"my own work"
    assert stat.S_IMODE(Path(name).stat().st_mode) == stat.S_IMODE(mode)


def test_to_does_not_replace_a_training_table_that_has_moved(trained):
    before = Path("t.csv").rename("moved.csv").read_bytes()
    assert rf(*PREDICT, "--to", "moved.csv").status == 2
    assert Path("moved.csv").read_bytes() == before


@pytest.mark.parametrize("fault", [("--target", "absent"), ("--tres", "5"), ("--out", "kept")])
def test_latest_stops_after_a_failed_train(trained, fault):
    rf(*TRAIN, "--out", "kept")
    assert rf(*TRAIN, "--drop", "absent", *fault).status == 2
    done = rf(*PREDICT, "--quiet")
    assert done.status == 2 and "newest attempt to train failed" in done.err
    again = rf(*TRAIN).folder
    assert f"The model is that of run {again}." in rf(*PREDICT, "--quiet").out


def test_a_file_that_a_spreadsheet_holds_open_is_named_and_the_earlier_run_stays(
    trained, monkeypatch
):
    replace, before = Path.replace, RunFolder.open(trained).info

    def as_on_windows(source, target):
        if trained / "metrics.csv" in (source, target):
            raise PermissionError(13, "Access is denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    done = rf(*TRAIN, "--seed", 1, "--out", trained)
    assert done.status == 2 and "metrics.csv: It is open" in done.err and "Close it" in done.err
    assert RunFolder.open(trained).info == before
    assert rf("predict", trained, "new.csv", "--no-figures").status == 0


def test_a_record_with_no_facts_is_called_damaged(trained):
    record = RunFolder.open(trained).info | {"facts": {}}
    (trained / "run.json").write_text(json.dumps(record))
    for done in (rf("report", trained, "--no-figures"), rf(*PREDICT)):
        assert (done.status, done.err.count("\n")) == (2, 1) and "damaged" in done.err
    assert rf("runs").status == 0
