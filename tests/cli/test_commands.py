"""The command line as a whole: sources, statuses, repeatability and what reaches the screen."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rfcli.analyses import session
from rfcli.parallel import usable_cores
from rfcli.render import terminal
from rfcli.runs.finding import latest, list_runs
from rfcli.runs.folder import RunFolder
from tests.running import posix_only, rf, start_python, start_rf
from tests.trees.sharing import watch_workers

QUICK = ("--no-figures", "--trees", "15")


def write_table(path="t.csv", rows=80, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.normal(size=rows), "b": random.choice(list("pqr"), rows)})
    frame["y"] = np.where(frame["a"] + random.normal(size=rows) / 2 > 0, "yes", "no")
    frame.to_csv(path, index=False)
    return path


def csv_files(folder):
    found = {path.name: path.read_bytes() for path in folder.glob("*.csv")}
    assert found
    return found


@pytest.mark.parametrize("command", ["train", "sweep", "importance"])
def test_one_seed_gives_the_same_bytes_with_1_2_and_5_jobs(command):
    table = write_table(rows=400)
    runs = [rf(command, table, "--target", "y", *QUICK, "--jobs", jobs) for jobs in (1, 2, 5)]
    first, second, fifth = (csv_files(done.folder) for done in runs)
    assert first == second == fifth


def test_folds_that_workers_fit_give_the_same_bytes(monkeypatch):
    options = (write_table(), "--target", "y", *QUICK, "--set", "split.folds=3")
    alone = rf("train", *options, "--set", "search=true", "--jobs", 1)
    workers = watch_workers(monkeypatch, session)
    shared = rf("train", *options, "--set", "search=true", "--jobs", 2)
    assert csv_files(alone.folder) == csv_files(shared.folder)
    assert workers or usable_cores() == 1


@pytest.mark.parametrize("command", ["data", "train", "sweep", "importance"])
def test_running_the_saved_config_again_changes_no_file_but_the_log(command):
    options = ("--target", "y", "--seed", "3", "--set", "split.test=0.4", *QUICK)
    first = rf(command, write_table(), *options).folder
    again = rf(command, first / "config.yaml", "--no-figures").folder
    differing = [f.name for f in first.iterdir() if f.read_bytes() != (again / f.name).read_bytes()]
    assert differing == ["run.log"]


def test_a_run_can_be_moved_alone_or_with_its_table():
    Path("project").mkdir()
    rf("train", write_table("project/t.csv"), "--target", "y", *QUICK, "--out", "project/run")
    assert str(Path.cwd()) not in Path("project/run/config.yaml").read_text()
    shutil.copytree("project/run", "far/away/run")
    assert "saved model" in rf("train", "far/away/run", "--no-figures").out
    Path("project").rename("renamed")
    assert "saved model" in rf("train", "renamed/run", "--no-figures").out


def test_a_runs_model_is_refitted_when_it_no_longer_applies_and_that_is_said():
    run = rf("train", write_table(), "--target", "y", *QUICK).folder
    assert "已保存的模型" in rf("train", run, "--no-figures", "--language", "zh").out
    overridden = rf("train", run, "--no-figures", "--seed", "1").out
    assert "refitted" in overridden and "saved model" not in overridden
    report = rf("report", run, "--no-figures").folder
    write_table(seed=1)
    for source in (run, report):
        changed = rf("train", source, "--no-figures")
        assert "data has changed" in changed.err and "saved model" not in changed.out


def test_a_model_is_not_scored_on_the_split_of_an_edited_config():
    run = rf("train", "moons", *QUICK, "--set", "split.seed=123").folder
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("seed: 123", "seed: 124"))
    again = rf("train", run, "--no-figures")
    assert (again.status, "saved model" in again.out) == (0, False)


def test_latest_is_the_newest_finished_run_that_the_command_can_use():
    trained = rf("train", write_table(), "--target", "y", *QUICK).folder
    swept = rf("sweep", "moons", *QUICK).folder
    rf("data", "t.csv", "--no-figures")
    assert rf("sweep", "t.csv", "--target", "absent").status == 2
    assert rf("predict", "latest", "t.csv", "--no-figures").out.startswith(f"Source: run {trained}")
    assert rf("train", "latest", "--no-figures").out.startswith(f"Source: run {swept}")


def test_a_bare_command_names_its_preset_and_points_to_other_data():
    assert rf("train", *QUICK).out.startswith("Source: preset rectangle\n")
    assert "latest" not in rf("train", *QUICK).out
    rf("train", "moons", *QUICK)
    assert "on moons: rf train latest" in rf("train", *QUICK).out.splitlines()[0]


def test_out_may_not_replace_what_the_command_reads():
    rf("train", write_table(), "--target", "y", *QUICK, "--out", "run")
    rf("data", "moons", "--no-figures", "--out", "rows")
    for arguments in (
        ("predict", "run", "t.csv", "--out", "run"),
        ("importance", "run", "--out", "run"),
        ("train", "rows/train.csv", "--target", "y", "--out", "rows"),
    ):
        assert "would replace" in rf(*arguments).err
    assert Path("run/model.npz").exists() and Path("rows/train.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train missing.csv --target y", "missing.csv"),
        ("train t.csv", "--target"),
        ("train moons --trees many", "--trees"),
        ("train moons --set metrics=mse", "not a metric for classification"),
        ("train moons --out t.csv", "is a file"),
        ("train moons --out t.csv/run", "t.csv is a file"),
        ("train moons --tres 5", "--trees"),
        ("train latest", "holds no finished run"),
        ("predict moons t.csv", "no saved model"),
        ("predict moons t.csv --set model.trees=5", "Retrain"),
        ("sweep --resume", "no unfinished sweep"),
        ("sweep moons --resume --trees 5", "Leave out"),
    ],
)
def test_bad_input_exits_2_in_a_few_lines(arguments, message):
    write_table()
    done = rf(*arguments.split())
    assert (done.status, message in done.err) == (2, True), done.err
    assert len(done.err.splitlines()) <= 5


def test_a_fault_of_ours_exits_1_and_marks_the_run(monkeypatch):
    monkeypatch.setattr("rfcli.analyses.session.Session.training", lambda *_, **__: 1 / 0)
    done = rf("train", "--out", "run")
    assert (done.status, RunFolder.open(Path("run")).status) == (1, "failed")
    assert "did not finish" in rf("importance", "run").err


@posix_only
def test_ctrl_c_exits_130_and_marks_the_run():
    endless = ("--set", "data.rows=20000", "--trees", "20000", "--no-figures")
    process = start_rf("train", "moons", *endless, "--out", "run")
    record = Path("run/run.json")
    assert "Generated" in process.stdout.readline() + process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == "Interrupted.\n"
    assert (process.returncode, RunFolder.open(record.parent).status) == (130, "interrupted")


def test_ctrl_c_inside_pydantic_is_still_an_interruption(monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("rfcli.models.settings.ModelSettings.takes", stop)
    assert rf("train", *QUICK, "--out", "run")[::2] == (130, "Interrupted.\n")
    assert RunFolder.open(Path("run")).status == "interrupted"


def test_a_reader_that_stops_listening_does_not_stop_the_run():
    process = start_rf("train", *QUICK, "--out", "run")
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (0, "")
    assert RunFolder.open(Path("run")).status == "done"


def test_hostile_names_are_plain_text_on_the_screen():
    labels = ["[/red]", "[bold]x", ":smile:", "\x1b]0;title\x07", "$a_$\u202e"]
    frame = pd.DataFrame({"[link=a]\x1b[2J": np.arange(60) % 5 / 2, "[/y]": labels * 12})
    frame.to_csv("t.csv", index=False)
    options = ("t.csv", "--target", "[/y]", "--set", "name=[/b]\x1b", *QUICK)
    screens = {command: rf(command, *options) for command in ("data", "train", "importance")}
    screens |= {"runs": rf("runs"), "error": rf("train", "t.csv", "--target", "\x1b[31m")}
    assert [done.status for done in screens.values()] == [0, 0, 0, 0, 2]
    for done in screens.values():
        assert not set(done.out + done.err) & set("\x1b\x07\u202e")
    assert r"[link=a]\x1b[2J" in screens["importance"].out
    assert all(label in screens["train"].out for label in labels[:3])


def test_a_progress_bar_appears_only_for_long_work_on_a_terminal(monkeypatch, capsys):
    def screen(patience, on_terminal):
        monkeypatch.setattr(terminal, "PATIENCE", patience)
        monkeypatch.setattr("sys.stderr.isatty", lambda: on_terminal)
        monkeypatch.setenv("TERM", "xterm")
        with terminal.progress("Fitting [/red]") as advance:
            advance(1, 2)
        return capsys.readouterr().err

    assert "Fitting [/red]" in screen(-1, True)
    assert screen(60, True) == screen(-1, False) == ""


def test_help_imports_nothing_heavy():
    script = "import sys, rfcli.cli; rfcli.cli.run(['--help']); print(*sys.modules)"
    loaded = start_python("-c", script).communicate()[0].splitlines()[-1].split()
    assert "typer" in loaded
    assert not {"numpy", "pandas", "matplotlib", "pydantic", "rich", "yaml"} & set(loaded)


def test_runs_lists_scores_and_only_the_settings_that_differ():
    assert "No runs" in rf("runs").out
    first = rf("train", "moons", *QUICK).folder
    rf("train", "moons", *QUICK, "--max-depth", "2")
    rf("sweep", "oob", *QUICK)
    lines = [line for line in rf("runs").out.splitlines() if " done " in line]
    score = RunFolder.open(first).info["facts"]["headline"]["value"]
    assert lines[0].split() == [
        *(first.name, "done", "test", "accuracy", f"{score:.3f}", "max_depth=none")
    ]
    assert lines[1].endswith(" max_depth=2")
    assert "test accuracy, best" in lines[2]


@pytest.mark.parametrize("out", ["a", "outputs/a", "outputs/deep/a", "../beside the project"])
def test_a_run_sent_elsewhere_is_the_latest_until_it_is_gone(out, monkeypatch):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    older = rf("train", write_table(), "--target", "y", *QUICK).folder
    for _ in range(2):
        assert rf("train", "t.csv", "--target", "y", *QUICK, "--out", out).status == 0
    assert rf("sweep", "t.csv", "--target", "absent", "--out", "failed").status == 2
    monkeypatch.chdir("..")
    monkeypatch.chdir(Path("project").rename("renamed"))
    assert latest("predict").path.samefile(out)
    assert [run.status for run in list_runs()] == ["failed", "done", "done"]
    shutil.rmtree(out)
    assert rf("predict", "latest", "t.csv", "--no-figures").out.startswith(f"Source: run {older}")


def test_a_run_that_cannot_be_remembered_is_made_with_a_warning():
    assert rf("data", "moons", "--no-figures", "--out", "a").status == 0
    Path("outputs").mkdir()
    Path("outputs/.elsewhere").write_text("a file is in the way")
    done = rf("data", "moons", "--no-figures", "--out", "a")
    assert done.status == 0 and "a is never latest" in done.err


def test_checking_a_report_leaves_no_pointer_to_its_scratch_runs():
    run = rf("train", write_table(), "--target", "y", *QUICK).folder
    assert rf("report", run, "--check").status == 0
    assert list(Path("outputs").iterdir()) == [run]


def test_answers_never_replace_a_runs_results_but_may_lie_beside_their_own():
    rf("train", write_table(), "--target", "y", *QUICK, "--out", "run")
    before, predict = csv_files(Path("run")), ("predict", "run", "t.csv", "--no-figures")
    for options in ("--to run/metrics.csv", "--out new --to new/predictions.csv"):
        assert "a run's own files" in rf(*predict, *options.split()).err
    assert csv_files(Path("run")) == before
    for _ in range(2):
        assert rf(*predict, "--out", "p", "--to", "p/answers.csv").status == 0
        assert list(pd.read_csv("p/answers.csv")) == ["row", "y"]


def test_a_target_of_any_size_is_scored_as_if_rescaled_or_else_refused():
    def study(command, scale):
        x = np.random.default_rng(0).normal(size=(60, 3))
        frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": (x[:, 0] + x[:, 2]) * scale})
        frame.to_csv("t.csv", index=False)
        return rf(command, "t.csv", "--target", "y", *QUICK)

    def numbers(scale):
        ranking = pd.read_csv(study("importance", scale).folder / "importance.csv")
        shuffled = ranking[ranking["method"] == "oob_permutation"]
        return shuffled[["value", "low", "high"]].to_numpy() / scale**2

    for scale in (1e-69, 1e69):
        assert numbers(scale) == pytest.approx(numbers(1), rel=1e-3)
    for scale in (1e-200, 1e200):
        done = study("train", scale)
        assert done.status == 2 and "'y'" in done.err and "other units" in done.err


def test_training_the_best_setting_may_not_replace_the_sweep_that_found_it():
    rf("sweep", write_table(), "--target", "y", *QUICK, "--repeats", "1", "--out", "s")
    assert "would replace" in rf("train", "s/best.yaml", "--no-figures", "--out", "s").err
    assert Path("s/sweep.csv").exists()
    assert rf("sweep", "s/config.yaml", "--no-figures", "--out", "s").status == 0


@pytest.mark.parametrize("refit", [(), ("--refit",)])
def test_rows_that_trained_the_model_are_counted_and_not_scored(refit):
    tables = [write_table(f"{seed}.csv", seed=seed) for seed in range(3)]
    run = rf("train", "0.csv", "--target", "y", "--set", "data.test_path=1.csv", *QUICK, *refit)
    pd.concat(map(pd.read_csv, tables)).sample(frac=1, random_state=0).to_excel("all.xlsx")
    done = rf("predict", run.folder, "all.xlsx", "--no-figures")
    seen, facts = 160 if refit else 80, RunFolder.open(done.folder).info["facts"]
    assert f"coincidence explains: {seen}." in done.err
    assert (facts["predicted_rows"], facts["scored_rows"]) == (240, 240 - seen)
    assert not (rf("predict", run.folder, "0.csv", "--no-figures").folder / "metrics.csv").exists()
    assert "not scored" not in rf("predict", run.folder, "2.csv", "--no-figures").err


def test_runs_on_one_table_do_not_differ_in_its_path_wherever_they_lie():
    rf("data", write_table(), "--no-figures")
    rf("data", "t.csv", "--no-figures", "--out", "near")
    listed = rf("runs").out
    assert "near/" in listed and "data.path" not in listed
    Path("other").mkdir()
    rf("data", write_table("other/t.csv"), "--no-figures")
    assert "data.path=other/t.csv" in rf("runs").out
