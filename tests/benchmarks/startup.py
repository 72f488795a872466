"""`rf --help` against importing pandas and matplotlib, as whole processes.

python -m tests.benchmarks.startup
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

from tests.benchmarks.racing import interleaved

RIVALS = {
    "rf --help": ["-m", "rfcli", "--help"],
    "import pandas, matplotlib": ["-c", "import pandas, matplotlib"],
}


def timed(arguments, bytecode):
    # Installed packages have their bytecode compiled, so both sides get that here too.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)
    return time.perf_counter() - started, None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as bytecode:
        rivals = {name: partial(timed, arguments, bytecode) for name, arguments in RIVALS.items()}
        (ours, _), (theirs, _) = interleaved(rivals, rounds=9).values()
    print(f"rf --help {ours:.3f} s, the imports {theirs:.3f} s: {ours / theirs:.2f} of the time")
