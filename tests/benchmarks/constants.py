"""Halve and double each of the engine's constants: the time as a share of today's, on one job."""

import sys
import time
from functools import partial
from statistics import geometric_mean

from rfcli.models.fits import fit_model
from rfcli.models.settings import ModelSettings
from rfcli.trees import constants
from tests.benchmarks.cases import case_makers
from tests.benchmarks.racing import Table, options
from tests.benchmarks.tables import as_sample


def seconds_with(name, value, case):
    users = [own for key, own in sys.modules.items() if key.startswith("rfcli.trees")]
    for module in users:
        if hasattr(module, name):
            setattr(module, name, value)
    settings = ModelSettings(trees=case.trees // 4, max_features=case.max_features)
    start = time.perf_counter()
    model = fit_model(settings, as_sample(case.x, case.y, case.is_class), seed=0, jobs=1)
    model.predict(case.x_test, 1)
    return time.perf_counter() - start


def share(name, value, case, rounds):
    run = partial(seconds_with, name, case=case)
    pairs = [(run(value), run(getattr(constants, name))) for _ in range(rounds)]
    return min(changed for changed, _ in pairs) / min(usual for _, usual in pairs)


def main():
    given = options(__doc__).parse_args()
    cases = [make() for make in case_makers(given.tables, given.cases).values()]
    table = Table("constant", "halved", "doubled")
    for name, value in dict(vars(constants)).items():
        if name.isupper() and isinstance(value, int):
            shares = (
                [share(name, v, case, given.rounds) for case in cases]
                for v in (value // 2, value * 2)
            )
            table.row(name, *map(geometric_mean, shares))


if __name__ == "__main__":
    main()
