"""How often 90% prediction intervals cover, and how much calibration mends.

python -m tests.benchmarks.uncertainty [--tables DIR]
"""

import argparse

import numpy as np

from rfcli.data.splits import holdout
from rfcli.metrics.scores import score
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings
from tests.benchmarks.tables import load_table, with_categories
from tests.models.samples import miscalibration, mixed, noisier_to_the_right


def splits(sample):
    """More of them for a small table, whose test rows are few."""
    for seed in range(int(np.clip(30_000 // len(sample), 2, 20))):
        yield seed, *map(sample.take, holdout(sample, 0.25, seed))


def coverage(name, sample, jobs):
    fifths = []
    for seed, rows, test in splits(sample):
        predictor = train(ModelSettings(interval=0.9), rows, seed=seed, jobs=jobs).predictor
        scores = predictor.scores(test.x, jobs)
        low, high = predictor.bounds(test.x, scores, jobs)
        covered = ((low <= test.y) & (test.y <= high))[np.argsort(scores[:, 0])]
        fifths.append([fifth.mean() for fifth in np.array_split(covered, 5)])
    by_fifth = " ".join(f"{share:.1%}" for share in np.mean(fifths, axis=0))
    print(f"{name}: {np.mean(fifths):.1%} covered; by fifth {by_fifth}; {len(fifths)} splits")


def calibration(name, sample, jobs):
    found = {method: [] for method in (None, "platt", "isotonic")}
    for seed, rows, test in splits(sample):
        model = None
        for method, results in found.items():
            settings = ModelSettings(calibration=method)
            predictor = train(settings, rows, seed=seed, jobs=jobs, model=model).predictor
            model, scores = predictor.model, predictor.scores(test.x, jobs)
            losses = score(test.task, test.y, scores, names=["brier", "log_loss"])
            results.append([miscalibration(scores, test.y), *losses.values()])
    for method, results in found.items():
        gap, brier, log_loss = np.mean(results, axis=0)
        print(
            f"{name}, {method or 'raw'}: gap {gap:.3f}, brier {brier:.4f}, log loss {log_loss:.3f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    coverage("fivefold noise", noisier_to_the_right(4000, 0), options.jobs)
    if not options.tables:
        calibration("generated", mixed(rows=4000), options.jobs)
        return
    checks = {
        "concrete": coverage,
        "diamonds": coverage,
        "letter": calibration,
        "spam": calibration,
    }
    for name, check in checks.items():
        check(name, with_categories(*load_table(options.tables, name)), options.jobs)


if __name__ == "__main__":
    main()
