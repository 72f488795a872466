"""Checking trees that came from a file, so that using them cannot crash or loop."""

import numpy as np

from rfcli.errors import InputError
from rfcli.trees.bags import Bags
from rfcli.trees.trees import AXIS, Trees

MOST_OUTPUTS = 100_000
_KIND = {"threshold": "f", "leaf_weight": "f", "entry_value": "f", "blank_right": "b"}


def validate(trees: Trees, features: int) -> None:
    for check in (_well_typed, _sizes_agree, _indices_in_range, _is_tree_shaped, _values_usable):
        if not check(trees):
            raise InputError("its trees are not valid")
    if trees.features != features:
        raise InputError("its trees were grown on other features")


def _well_typed(trees: Trees) -> bool:
    for name in ["levels", *AXIS]:
        array = getattr(trees, name)
        if not isinstance(array, np.ndarray) or array.ndim != (2 if name == "place" else 1):
            return False
        if array.dtype.kind != _KIND.get(name, "u") or (name not in _KIND and array.itemsize > 4):
            return False
    return type(trees.outputs) is int and 0 < trees.outputs <= MOST_OUTPUTS


def _sizes_agree(trees: Trees) -> bool:
    length = {
        "trees": len(trees),
        "nodes": trees.root[-1],
        "leaves": trees.first_leaf[-1],
        "entries": trees.leaf_entries.sum(),
    }
    return (
        len(trees) > 0
        and bool((trees.size % 2 == 1).all())
        and trees.place.shape[1] == trees.levels.sum()
        and all(len(getattr(trees, name)) == length[axis] for name, axis in AXIS.items())
    )


def _indices_in_range(trees: Trees) -> bool:
    return bool(
        trees.leaf_entries.min() > 0
        and trees.jump.max() < np.iinfo(trees.jump.dtype).max
        and trees.feature.max() < trees.features
        and trees.entry_output.max() < trees.outputs
    )


def _is_tree_shaped(trees: Trees) -> bool:
    """Children lie ahead, within their own tree, and every node but a root has one parent."""
    inner = np.flatnonzero(trees.jump != 0)
    if len(inner) != trees.root[-1] - trees.first_leaf[-1]:
        return False
    left = inner + trees.jump.take(inner)
    splits = trees.size // 2
    end = trees.root[1:].repeat(splits)
    if not ((inner >= trees.root[:-1].repeat(splits)) & (left + 1 < end)).all():
        return False
    has_parent = np.zeros(trees.root[-1], bool)
    has_parent[left] = has_parent[1:][left] = True
    return bool(np.count_nonzero(has_parent) == 2 * len(inner))


def _values_usable(trees: Trees) -> bool:
    return bool(
        ((trees.threshold == np.inf) == (trees.jump == 0)).all()
        and not (trees.blank_right & (trees.jump == 0)).any()
        and np.isfinite(trees.entry_value).all()
        and np.isfinite(trees.leaf_weight).all()
        and trees.leaf_weight.min() > 0
    )


def is_absent_or_finite(values: object, length: int, kinds: str = "f") -> bool:
    return values is None or (
        isinstance(values, np.ndarray)
        and values.shape == (length,)
        and values.dtype.kind in kinds
        and bool(np.isfinite(values).all())
    )


def are_valid_bags(bags: object) -> bool:
    return (
        isinstance(bags, Bags)
        and type(bags.seed) is type(bags.rows) is int
        and min(bags.seed, bags.rows - 1) >= 0
        and type(bags.replace) is bool
        and isinstance(bags.fraction, int | float)
        and 0 < bags.fraction <= 1
        and is_absent_or_finite(bags.rate, bags.rows)
        and is_absent_or_finite(bags.group, bags.rows, "u")
        and (bags.group is None or int(bags.group.max()) < bags.rows)
    )
