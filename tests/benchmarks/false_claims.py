"""How often `rf report` claims skill or a driver, on tables with no signal and with a planted one.

python -m tests.benchmarks.false_claims [--tables 20] [--task regression]
"""

import argparse
import os
import tempfile

import numpy as np

from tests.analyses.truths import KINDS, claims_on


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("--task", default="classification")
    parser.add_argument("--kinds", nargs="+", default=list(KINDS))
    options = parser.parse_args()
    print("| Tables | No signal: any claim | Signal: beats guessing | names it | names another |")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for kind in options.kinds:
            noise, planted = (
                [claims_on(kind, seed, signal, options.task) for seed in range(options.tables)]
                for signal in (0, 1)
            )
            false = sum(skill or bool(named) for skill, named in noise)
            found = [(skill, "x0" in named, bool(named - {"x0"})) for skill, named in planted]
            print("|", " | ".join(map(str, [kind, false, *np.sum(found, axis=0)])), "|", flush=True)


if __name__ == "__main__":
    main()
