"""How often the 95% intervals hold the true value, on simulated test sets.

python -m tests.benchmarks.interval_coverage
"""

import numpy as np

from rfcli.metrics.intervals import interval, paired
from rfcli.metrics.names import headline
from rfcli.metrics.scores import estimates, score
from rfcli.task import TASKS


def classes(random, rows, count=2, share=0.5, copies=1):
    """Two models of unequal skill. With `copies`, each row is repeated as one group."""
    prior = np.r_[np.full(count - 1, (1 - share) / (count - 1)), share]
    y = random.choice(count, rows, p=prior)
    evidence = 1.3 * np.eye(count)[y] + random.normal(size=(rows, count))
    models = []
    for blur in (0, 0.7):
        odds = prior * np.exp(1.3 * (evidence + blur * random.normal(size=evidence.shape)))
        models.append(np.repeat(odds / odds.sum(axis=1, keepdims=True), copies, axis=0))
    group = np.repeat(np.arange(rows), copies) if copies > 1 else None
    return "classification", np.repeat(y, copies), models, 1 if count == 2 else None, group


def quantities(random, rows):
    signal = random.normal(size=rows)
    models = [(signal + blur * random.normal(size=rows))[:, None] for blur in (0, 0.4)]
    return "regression", signal + random.normal(size=rows) / 2, models, None, None


CASES = {
    "two classes": classes,
    "two classes, 10% positive": lambda random, rows: classes(random, rows, share=0.1),
    "four classes": lambda random, rows: classes(random, rows, count=4, share=0.25),
    "groups of five copies": lambda random, rows: classes(random, rows, copies=5),
    "regression": quantities,
}


def coverage(draw, rows, repeats, population=200_000):
    """Per metric, and for the paired difference in the headline metric."""
    random = np.random.default_rng(0)
    task, y, models, positive, _ = draw(random, population)
    names = (*TASKS[task].metrics, *TASKS[task].other_metrics * (task == "classification"))
    truth, rival = (
        score(TASKS[task], y, scores, positive=positive, names=names) for scores in models
    )
    lead = headline(TASKS[task])
    truth["difference"] = truth[lead] - rival[lead]
    hits = dict.fromkeys(truth, 0)
    for _ in range(repeats):
        task, y, models, positive, group = draw(random, rows)
        ours, theirs = (
            estimates(TASKS[task], y, scores, positive=positive, names=names) for scores in models
        )
        bounds = {name: interval(name, estimate, group) for name, estimate in ours.items()}
        bounds["difference"] = paired(lead, ours[lead], theirs[lead], group)[1:]
        for name, (low, high) in bounds.items():
            hits[name] += low <= truth[name] <= high
    return {name: count / repeats for name, count in hits.items()}


if __name__ == "__main__":
    for case, draw in CASES.items():
        for rows in (50, 200, 1000):
            shares = coverage(draw, rows, repeats=2000)
            print(f"{case}, {rows}:", ", ".join(f"{k} {v:.1%}" for k, v in shares.items()))
