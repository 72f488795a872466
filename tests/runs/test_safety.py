"""No kill, fault or rival may damage an earlier run, or leave one that looks complete."""

import errno
import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rfcli.errors import InputError
from rfcli.runs.creation import new_run, open_run
from rfcli.runs.finding import latest
from rfcli.runs.folder import RunFolder
from tests.running import posix_only, start_python

OUT = Path("out")


def make(out=None, name="a", command="train", **files):
    with new_run(command, name, out) as folder:
        for filename, text in files.items():
            folder.write_text(filename, text)
    return folder


def contents(path=OUT):
    files = (file for file in path.rglob("*") if file.is_file())
    return {file.relative_to(path).as_posix(): file.read_text() for file in files}


def test_twenty_runs_at_once_get_twenty_folders():
    with ThreadPoolExecutor(20) as pool:
        runs = list(pool.map(lambda n: make(x=str(n)), range(20)))
    assert [(run.path / "x").read_text() for run in runs] == [str(n) for n in range(20)]
    assert {RunFolder.open(run.path).status for run in runs} == {"done"}


def test_a_name_never_becomes_part_of_a_path():
    run = make(name="a/../../b\n$(x)")
    assert run.path.parent == Path("outputs")
    assert run.path.name.endswith("_train_a-b-x")


@pytest.mark.parametrize(
    ("error", "status"), [(KeyboardInterrupt, "interrupted"), (InputError, "failed")]
)
def test_a_run_that_stops_is_marked_and_is_never_the_latest(error, status):
    good = make()
    with pytest.raises(error), new_run("train", "a") as folder:
        assert latest("report").path == good.path
        raise error
    assert RunFolder.open(folder.path).status == status
    assert latest("report").path == good.path


def test_out_replaces_an_earlier_runs_own_files_and_no_others():
    make(OUT, old="1", both="1")
    (OUT / "notes.txt").write_text("mine")
    make(OUT, both="2", new="2")
    make(OUT, both="3", new="3")
    found = contents()
    assert sorted(found) == ["both", "new", "notes.txt", "run.json", "run.log"]
    assert (found["both"], found["notes.txt"]) == ("3", "mine")


def test_out_never_overwrites_a_file_of_the_users():
    make(OUT)
    (OUT / "report.html").write_text("mine")
    before = contents()
    with pytest.raises(InputError, match="was not written by rf"):
        make(OUT, **{"report.html": "ours"})
    assert contents() == before


@pytest.mark.parametrize(
    "files",
    [
        {"thesis.tex": "x"},
        {"run.json": '{"status": "done"}'},
        {"run.json": "[" * 100_000},
        {"run.json": "{}", ".incoming/work": "x"},
    ],
)
def test_any_other_folder_is_refused(files):
    for name, text in files.items():
        (OUT / name).parent.mkdir(exist_ok=True)
        (OUT / name).write_text(text)
    with pytest.raises(InputError, match=r"not a run|not written by rf"):
        make(OUT)
    assert contents() == files


def test_a_record_cannot_have_files_outside_its_folder_deleted():
    info = make(OUT).info | {"files": ["../precious"]}
    (OUT / "run.json").write_text(json.dumps(info))
    Path("precious").write_text("x")
    with pytest.raises(InputError, match="damaged"):
        make(OUT)
    assert Path("precious").exists()


def test_a_newer_format_is_refused():
    (OUT / "run.json").write_text(json.dumps(make(OUT).info | {"format": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        RunFolder.open(OUT)


def test_a_second_writer_is_turned_away():
    with new_run("train", "a", OUT), pytest.raises(InputError, match="Another rf is writing"):
        make(OUT)
    assert RunFolder.open(OUT).status == "done"


def test_a_disk_that_fills_at_any_write_leaves_the_earlier_run_whole(monkeypatch):
    make(OUT, a="old")
    before, write = contents(), Path.write_text
    for room in itertools.count():
        writes = itertools.count()

        def until_full(path, text, room=room, writes=writes, **options):
            if next(writes) < room:
                return write(path, text, **options)
            write(path, text[:1], **options)
            raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_text", until_full)
            try:
                make(OUT, a="new", b="new")
                break
            except OSError:
                assert contents() == before
    assert room >= 4


KILLED_AT_EACH_STEP = """
import os, sys
from pathlib import Path
from rfcli.runs.creation import new_run

def write(out, files):
    with new_run("train", "a", out) as folder:
        for name, text in files.items():
            folder.write_text(name, text)

for step in range(100):
    out = Path(f"out{step}")
    write(out, {"a": "old", "b": "old"})
    if not os.fork():
        steps = iter(range(100))
        changes = ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
        sys.addaudithook(lambda event, _: event in changes and next(steps) == step and os._exit(9))
        write(out, {"b": "new", "c": "new"})
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


@posix_only
def test_a_kill_at_any_step_leaves_all_of_the_old_run_or_all_of_the_new():
    assert start_python("-c", KILLED_AT_EACH_STEP).communicate() == ("", "")
    outcomes = []
    for out in Path().glob("out*"):
        assert open_run(out).status == "done"
        outcomes.append({name: text for name, text in contents(out).items() if len(name) == 1})
        make(out)
        assert sorted(path.name for path in out.glob("[!.]*")) == ["run.json", "run.log"]
    old, new = {"a": "old", "b": "old"}, {"b": "new", "c": "new"}
    assert outcomes.count(old) + outcomes.count(new) == len(outcomes)
    assert min(outcomes.count(old), outcomes.count(new)) >= 5
