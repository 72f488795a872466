"""Time each command as a fresh process with its defaults, figures included."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.peers import timed
from tests.benchmarks.racing import Table, interleaved, options
from tests.benchmarks.tables import load_table

COMMANDS = ("data", "train", "predict", "sweep", "importance", "report")


def seconds_of(command, path, target, scratch, given):
    source = [Path(scratch, "train"), path] if command == "predict" else [path, "--target", target]
    words = [command, *source, "--out", Path(scratch, command), "--jobs", given.jobs, "--quiet"]
    line = [sys.executable, "-m", "rfcli", *map(str, words)]
    run = partial(subprocess.run, line, check=True, capture_output=True, cwd=scratch)
    return interleaved({command: partial(timed, run)}, given.rounds)[command][0]


def main():
    given = options(__doc__).parse_args()
    table = Table("table", *COMMANDS)
    for name in given.cases or ("titanic", "spam", "adult", "diamonds"):
        path, target = (
            Path(given.tables, f"{name}.csv").resolve(),
            load_table(given.tables, name)[1],
        )
        with tempfile.TemporaryDirectory() as scratch:
            seconds = [seconds_of(command, path, target, scratch, given) for command in COMMANDS]
        table.row(name, *(f"{each:.1f}" for each in seconds))


if __name__ == "__main__":
    main()
