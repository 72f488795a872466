"""What the races share: options, interleaved medians and a Markdown table printed as it fills."""

import argparse
import statistics
import time


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--tables", help="a folder of CSV files, raced as well")
    parser.add_argument("--cases", type=lambda text: text.split(","), help="only these, by name")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2)
    return parser


def interleaved(contestants, rounds):
    """Run each in turn, `rounds` times. Each returns its seconds and a result, or None.

    Gives the median seconds and the last result by name. Quick ones get extra rounds.
    """
    runs = {name: [] for name in contestants}
    start = time.perf_counter()
    for turn in range(3 * rounds):
        if turn >= rounds and time.perf_counter() - start > rounds:
            break
        for name, contestant in contestants.items():
            # Some libraries keep their threads spinning for a moment after they return.
            time.sleep(0.02)
            if outcome := contestant():
                runs[name].append(outcome)
    return {
        name: (statistics.median(seconds for seconds, _ in outcomes), outcomes[-1][1])
        for name, outcomes in runs.items()
        if outcomes
    }


class Table:
    """Cells given as floats are ratios, and are summed up by their geometric mean."""

    def __init__(self, *headings):
        self.ratios = [[] for _ in headings]
        print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")

    def row(self, *cells):
        for ratios, cell in zip(self.ratios, cells, strict=True):
            if isinstance(cell, float):
                ratios.append(cell)
        self._print(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in cells)

    def close(self):
        means = [f"**{statistics.geometric_mean(r):.2f}**" if r else "" for r in self.ratios]
        self._print(["geometric mean", *means[1:]])

    def _print(self, cells):
        print("| " + " | ".join(cells) + " |", flush=True)
