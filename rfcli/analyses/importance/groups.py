"""The table in which associated columns are shuffled together."""

import numpy as np
import pandas as pd

from rfcli.analyses.importance.methods import Methods
from rfcli.arrays import Floats
from rfcli.data.names import find_name
from rfcli.errors import InputError
from rfcli.explain.association import association, find_groups
from rfcli.explain.effects import Importance, chosen_rows
from rfcli.explain.rerouting import Sets
from rfcli.explain.tables import ranked
from rfcli.words import message

ASSOCIATION_ROWS = 2000
ASSOCIATION_COLUMNS = 3000


def group_table(methods: Methods, alone: Importance) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The groups, and every other feature as a group of one, so that their ranks compare; and
    the members of each group.
    """
    features, method = methods.session.dataset.schema.features, methods.shuffling
    groups = (
        _found(methods, alone.value) if methods.settings.groups == "auto" else named_groups(methods)
    )
    sets = Sets.of(list(groups.values()), len(features))
    lone = np.flatnonzero(sets.of_feature == sets.count)
    values = np.array(alone)[:, lone]
    if groups:
        together = methods.of_sets(method, methods.metric_of(method), sets)
        values = np.hstack([together.importance(methods.sample(method)), values])
    members = {name: [features[index] for index in own] for name, own in groups.items()}
    lone_names = [features[index] for index in lone]
    listed = ["; ".join(names) for names in members.values()]
    labels = {"group": [*groups, *lone_names], "features": listed + lone_names}
    return ranked(labels, Importance(*values)), members


def named_groups(methods: Methods) -> dict[str, list[int]]:
    """The groups that the config lists, if any."""
    wanted, features = methods.settings.groups, methods.session.dataset.schema.features
    groups: dict[str, list[int]] = {}
    owner: dict[str, str] = {}
    for group, names in wanted.items() if isinstance(wanted, dict) else ():
        key = f"importance.groups.{group}"
        found = list(dict.fromkeys(find_name(name, features, key, "feature") for name in names))
        if not found:
            raise InputError.of("ranking.empty_group", key=key)
        if group in features and group not in found:
            raise InputError.of("ranking.group_name", key=key)
        for name in found:
            if owner.setdefault(name, group) != group:
                raise InputError.of("ranking.two_groups", key=key, name=name, group=owner[name])
        groups[group] = [features.index(name) for name in found]
    return groups


def _found(methods: Methods, value: Floats) -> dict[str, list[int]]:
    """Groups named after their most important members."""
    session, sample = methods.session, methods.session.dataset.train
    best_first = np.argsort(-value, kind="stable")
    if len(value) > ASSOCIATION_COLUMNS:
        session.note(message("ranking.groups_among", count=ASSOCIATION_COLUMNS))
    columns = np.sort(best_first[:ASSOCIATION_COLUMNS])
    rows = chosen_rows(sample, ASSOCIATION_ROWS, session.config.split.seed)
    strength = association(sample.x[np.ix_(rows, columns)], sample.levels[columns])
    groups = [
        sorted(columns[members].tolist(), key=lambda feature: -value[feature])
        for members in find_groups(strength, methods.settings.group_threshold)
    ]
    features = session.dataset.schema.features
    return {_name([features[index] for index in members]): members for members in groups}


def _name(members: list[str]) -> str:
    others = members[1] if len(members) == 2 else f"{len(members) - 1} more"
    return f"{members[0]} + {others}"
