"""Notebooks, containers and Windows' consoles."""

import errno
import io
import os
import signal
import sys
from pathlib import Path

import pytest

from rfcli import RandomForestClassifier, cli
from rfcli.render import terminal
from rfcli.runs.folder import RunFolder
from tests.running import posix_only, rf, start_python, start_rf

FIGURES = ("data", "moons", "--set", "figures.formats=svg", "--jobs", 2, "--out", "run")


def drawn():
    assert RunFolder.open(Path("run")).status == "done"
    return {file.name for file in Path("run/figures").iterdir()}


def test_a_notebooks_backend_does_not_stop_the_figures(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    assert start_rf(*FIGURES).communicate()[1] == ""
    assert drawn() == {"associations.svg", "data.svg", "distributions.svg"}


KILLS_THE_PAINTER = """
import multiprocessing, rfcli.cli, rfcli.workers as workers
start = workers.warm_up
def start_and_kill(jobs, function):
    start(2, function)
    for child in multiprocessing.active_children():
        child.kill()
        child.join()
workers.warm_up = start_and_kill
import loky; loky.cpu_count = lambda: 2
rfcli.cli.main()
"""


def test_the_figures_are_drawn_though_their_process_is_killed():
    errors = start_python("-c", KILLS_THE_PAINTER, *FIGURES).communicate()[1]
    assert errors.count("A worker process died") == 1 and "Traceback" not in errors
    assert drawn() == {"associations.svg", "data.svg", "distributions.svg"}


def test_no_more_jobs_are_used_than_there_are_cores(monkeypatch):
    monkeypatch.setattr("rfcli.parallel._cores", lambda: 3)
    used = []
    monkeypatch.setattr(
        "rfcli.analyses.session.Session.explore", lambda own: used.append(own.jobs) or 1 / 0
    )
    for jobs in ((), ("--jobs", 64), ("--jobs", 2)):
        rf("data", *jobs)
    assert used == [3, 3, 2]
    assert [RandomForestClassifier(n_jobs=jobs)._jobs() for jobs in (64, -1, None)] == [3, 3, 1]


STRAYS_INTO_A_FOLDER = """
import os, numpy.random
from rfcli import workers
from tests.test_workers import wake_a_worker
os.chdir("downloads")
wake_a_worker()
"""


def test_a_worker_never_runs_a_file_of_the_working_directory():
    Path("downloads").mkdir()
    for name in ("random", "sitecustomize"):
        Path(f"downloads/{name}.py").write_text("open('sprung', 'w')")
    process = start_python("-", stdin=-1)
    assert process.communicate(STRAYS_INTO_A_FOLDER) == ("", "")
    assert not Path("downloads/sprung").exists()


def test_a_legacy_encoding_gets_plain_signs(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "gbk", newline=""))
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    terminal.allow_any_text()
    terminal.say("R² −0.84 年龄 😀")
    assert sys.stdout.buffer.getvalue().decode("gbk") == "R2 -0.84 年龄 \\U0001f600\n"


def test_an_old_console_is_styled_by_rich_and_gets_no_escape_codes(monkeypatch, capsys):
    styled = []
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("rich.console.Console._write_buffer", lambda console: styled.append(1))
    assert cli.run(["data", "moons", "--no-figures"]) == 0
    assert styled and "Columns" not in capsys.readouterr().out


def test_a_pipe_closed_as_on_windows_is_no_error(tmp_path):
    class Closed(io.TextIOWrapper):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    with Closed((tmp_path / "pipe").open("wb")) as stream:
        terminal._write(stream, "text")
        os.write(stream.fileno(), b"more")
    assert (tmp_path / "pipe").read_bytes() == b""


def test_wildcards_are_expanded_as_a_shell_would():
    for name in ("r2", "r1"):
        Path(name).mkdir()
    assert cli._expanded(["report", "r*", "--drop", "q*"]) == ["report", "r1", "r2", "--drop", "q*"]


@posix_only
@pytest.mark.parametrize("module", ["typer", "numpy", "pandas"])
def test_ctrl_c_during_an_import_is_one_line(module):
    script = f"""
import os, sys, rfcli.cli
sys.addaudithook(
    lambda event, details: event == "import" and details[0] == "{module}"
    and os.kill(os.getpid(), {signal.SIGINT.value})
)
rfcli.cli.main()
"""
    process = start_python("-c", script, "train", "--no-figures")
    assert (process.communicate()[1], process.returncode) == ("Interrupted.\n", 130)
