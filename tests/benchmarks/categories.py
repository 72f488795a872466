"""What a 100-level text column does to accuracy on 1,000 rows, as noise and as signal."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from tests.benchmarks.racing import Table
from tests.trees.cases import fit, sample_of

LEVELS, TRAINING_ROWS, TEST_ROWS = 100, 1000, 4000


def draw(seed, classes, strength):
    """Five numbers, three of them informative, and the category last."""
    random, rows = np.random.default_rng(seed), TRAINING_ROWS + TEST_ROWS
    x, level = random.normal(size=(rows, 5)), random.integers(LEVELS, size=rows)
    margin = x[:, :3] @ random.normal(size=(3, classes))
    margin += strength * random.normal(size=(LEVELS, classes))[level]
    y = (margin + random.gumbel(size=margin.shape) / 2).argmax(axis=1)
    return np.column_stack([x, level]), y


def accuracies(seed, classes, strength, trees=200):
    """Ours, ours out of bag, ours without the column, and scikit-learn's on integer codes."""
    x, y = draw(seed, classes, strength)
    train, test = slice(TRAINING_ROWS), slice(TRAINING_ROWS, None)
    ours = fit(sample_of(x[train], y[train], [0] * 5 + [LEVELS]), seed, trees=trees)
    without = fit(sample_of(x[train, :5], y[train]), seed, trees=trees)
    theirs = RandomForestClassifier(trees, random_state=seed).fit(x[train], y[train])
    return [
        np.mean(ours.predict(x[test]).argmax(axis=1) == y[test]),
        np.mean(ours.out_of_bag(x[train]).argmax(axis=1) == y[train]),
        np.mean(without.predict(x[test, :5]).argmax(axis=1) == y[test]),
        theirs.score(x[test], y[test]),
    ]


def main():
    table = Table("column", "classes", "rf", "rf out of bag", "rf without it", "sklearn on codes")
    for name, strength in (("noise", 0), ("signal", 1.5)):
        for classes in (2, 5):
            means = np.mean([accuracies(seed, classes, strength) for seed in range(12)], axis=0)
            table.row(name, str(classes), *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    main()
