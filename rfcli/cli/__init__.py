"""The `rf` command. Nothing heavy is imported until a command runs."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    from rfcli.cli.app import app

    try:
        app(args=list(arguments) or ["--help"], prog_name="rf")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def main() -> None:
    """The process's entry point. It may tune the interpreter, which `run` must not."""
    # Imports create a few hundred thousand lasting objects, and scanning them finds no garbage.
    gc.set_threshold(200_000, 20, 100)
    # rf shares out the cores itself, and sums split by core count would differ between machines.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = 1
    atexit.register(lambda: _skip_teardown(status))  # Registered first, so it runs last.
    try:
        from rfcli.cli import launch

        launch.owns_process = True
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)


def _skip_teardown(status: int) -> None:
    """Every file is closed by now, and unloading pandas would only add a tenth of a second."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)
