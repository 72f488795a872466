"""`rf sweep` and `rf report` against plain scikit-learn scripts, as whole processes.

    python -m tests.benchmarks.figures [--rounds N]

The two sides run in turn, after one run each to fill the caches, and medians are shown.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RACES = {
    "sweep --trees 1,5,25,101": "tests.benchmarks.plain_sweep",
    "report moons": "tests.benchmarks.plain_report",
}


def timed(arguments, bytecode):
    """Wall and CPU seconds, and the names of the figures made."""
    # Installed packages have their bytecode compiled, so both sides get that here too.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
    with tempfile.TemporaryDirectory() as out:
        started, used = time.perf_counter(), cpu_of_children()
        command = [sys.executable, "-m", *arguments, out]
        subprocess.run(command, check=True, capture_output=True, env=environment)
        seconds = time.perf_counter() - started, cpu_of_children() - used
        figures = {file.name for kind in ("png", "svg") for file in Path(out).rglob(f"*.{kind}")}
    return *seconds, figures


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def race(command, script, rounds, bytecode):
    sides = (["rfcli", *command.split(), "--out"], [script])
    runs = [[timed(side, bytecode) for side in sides] for _ in range(rounds + 1)][1:]
    ours, theirs = runs[0][0][2], runs[0][1][2]
    assert ours == theirs, f"The two sides drew different figures: {ours ^ theirs}"
    wall, cpu = (
        [statistics.median(run[side][clock] for run in runs) for side in (0, 1)] for clock in (0, 1)
    )
    print(
        f"rf {command:26} {wall[0]:6.2f} s   plain {wall[1]:6.2f} s   {wall[1] / wall[0]:4.1f}x"
        f"   (CPU {cpu[0]:.2f} s and {cpu[1]:.2f} s; {len(ours)} figure files each)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tables", help="unused: both races generate their data")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as bytecode:
        for command, script in RACES.items():
            race(command, script, rounds, bytecode)


if __name__ == "__main__":
    main()
