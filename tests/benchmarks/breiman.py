"""Test error on the synthetic sets of Breiman (2001), beside his figures and scikit-learn's.

python -m tests.benchmarks.breiman
"""

import numpy as np

from rfcli.data.generators import draw_sample
from rfcli.data.settings import DataSettings
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings

BREIMAN = {"twonorm": 3.9, "threenorm": 17.5, "ringnorm": 4.9, "waveform": 17.2}
"""Test error in percent, from Table 2 of his paper."""


def our_errors(rows, test, features, seed):
    settings = ModelSettings(trees=100, max_features=features)
    training = train(settings, rows, seed=seed, jobs=1)
    out_of_bag = training.out_of_bag.argmax(axis=1)
    predicted = training.predictor.scores(test.x).argmax(axis=1)
    return np.mean(out_of_bag != rows.y), np.mean(predicted != test.y)


def scikit_learn_errors(rows, test, features, seed):
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(100, max_features=features, oob_score=True, random_state=seed)
    forest.fit(rows.x, rows.y)
    return 1 - forest.oob_score_, 1 - forest.score(test.x, test.y)


def breiman_error(name, repeats, errors=our_errors):
    """300 training and 3,000 test rows; of two feature counts, the better out of bag is kept."""
    data, kept = DataSettings(generator=name), []
    for repeat in range(repeats):
        rows, test = draw_sample(data, 2 * repeat, 300), draw_sample(data, 2 * repeat + 1, 3000)
        counts = (1, int(np.log2(rows.x.shape[1])) + 1)
        kept.append(min((errors(rows, test, n, repeat) for n in counts), key=lambda e: e[0])[1])
    return 100 * np.mean(kept)


if __name__ == "__main__":
    for name, published in BREIMAN.items():
        ours, theirs = (breiman_error(name, 30, each) for each in (our_errors, scikit_learn_errors))
        print(f"{name}: Breiman {published}, rf {ours:.1f}, scikit-learn {theirs:.1f}")
