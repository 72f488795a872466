"""Race the forest's fit against every installed peer: seconds, with the test score beside them."""

from functools import partial

from tests.benchmarks import peers
from tests.benchmarks.cases import GENERATED, case_makers
from tests.benchmarks.racing import Table, interleaved, options


def race(case, runners, jobs, rounds, whole):
    contestants = {name: partial(runner, case, jobs, whole) for name, runner in runners.items()}
    results = interleaved(contestants | {"one job": partial(peers.rf, case, 1, whole)}, rounds)
    cells = [
        f"{results[name][0]:.3f} ({case.score(results[name][1]):.3f})" if name in results else ""
        for name in runners
    ]
    ratio = {name: float(seconds / results["rf"][0]) for name, (seconds, _) in results.items()}
    alone, _ = ratio.pop("one job"), ratio.pop("rf")
    is_long = results["one job"][0] > 1
    return (
        *cells,
        ratio.get("sklearn", ""),
        min(ratio.values(), default=""),
        alone if is_long else "",
    )


def main():
    parser = options(__doc__)
    parser.add_argument("--whole", action="store_true", help="add out-of-bag score and importance")
    parser.add_argument("--peers", type=lambda text: text.split(","), help="only these, by name")
    given = parser.parse_args()
    runners = peers.installed()
    runners = {name: runners[name] for name in ["rf", *given.peers]} if given.peers else runners
    warm_up = GENERATED["weights"]()
    for runner in runners.values():
        runner(warm_up, given.jobs)
    table = Table("case", *runners, "× sklearn", "× fastest peer", "× one job")
    for name, make in case_makers(given.tables, given.cases).items():
        table.row(name, *race(make(), runners, given.jobs, given.rounds, given.whole))
    table.close()


if __name__ == "__main__":
    main()
