"""The `rf` command. Nothing heavy is imported until a command runs."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    from rfcli.cli.app import app

    try:
        app(args=list(arguments) or ["--help"], prog_name="rf")
    except SystemExit as stop:
        command = "".join(arguments[:1])
        if stop.code in (1, 2, 130) and (
            command == "train" or (command == "report" and "--target" in arguments)
        ):
            from rfcli.runs.finding import note_failure

            note_failure()
        return int(stop.code or 0)
    return 0


def main() -> None:
    """The process's entry point. It may tune the interpreter, which `run` must not."""
    # Raised inside an import, KeyboardInterrupt can be swallowed or come out as another error.
    signal.signal(signal.SIGINT, _leave_at_once)
    # Imports create a few hundred thousand lasting objects, and scanning them finds no garbage.
    gc.set_threshold(200_000, 20, 100)
    # rf shares out the cores itself, and sums split by core count would differ between machines.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Figures go to files. A notebook exports a backend that this Python may not have.
    os.environ.pop("MPLBACKEND", None)
    status = 1
    atexit.register(lambda: _skip_teardown(status))  # Registered first, so it runs last.
    try:
        from rfcli.cli import launch
        from rfcli.render import terminal

        terminal.allow_any_text()
        launch.owns_process = True
        status = run(_expanded(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)


def _leave_at_once(*_: object) -> None:
    os.write(2, b"Interrupted.\n")
    os._exit(130)


def _expanded(arguments: Sequence[str]) -> list[str]:
    """What a POSIX shell does with wildcards, and Windows' shells leave to the program."""
    from glob import glob

    def matches(word: str) -> list[str]:
        return sorted(glob(word)) if {"*", "?"} & set(word) else []  # noqa: PTH207

    return [each for word in arguments for each in matches(word) or [word]]


def _skip_teardown(status: int) -> None:
    """Every file is closed by now, and unloading pandas would only add a tenth of a second."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)
