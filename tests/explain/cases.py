from rfcli.explain.effects import chosen_rows
from rfcli.explain.out_of_bag import per_tree_effects
from rfcli.explain.rerouting import Sets


def out_of_bag_importance(forest, sample, *, repeats=1, seed=0, jobs=1):
    """Every feature's importance on all of the training rows, by the task's default loss."""
    rows, sets = chosen_rows(sample, "all", seed), Sets.singles(sample.x.shape[1])
    effects = per_tree_effects(forest, sample, rows, sets, repeats=repeats, seed=seed, jobs=jobs)
    return effects.importance(sample)
