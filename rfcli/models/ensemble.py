"""Any model that averages or adds trees."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.errors import InputError
from rfcli.models.model import Model
from rfcli.trees import validity
from rfcli.trees.bags import Bags
from rfcli.trees.nodes import cut_at_depth, impurity_decrease, with_hard_votes
from rfcli.trees.predict.routing import Router
from rfcli.trees.predict.votes import LeafValues, sum_votes
from rfcli.trees.trees import Trees

Link = Literal["identity", "reweight", "softmax", "logistic", "isolation", "exp", "expm1"]
LOG_LINKS = ("exp", "expm1")
"""Those that undo the logarithm of the target, and that of the target plus 1."""

_BAG_CELLS_AT_ONCE = 1 << 19
_LARGEST_LOGARITHM = 170.0
"""Above that of any target that is allowed, and low enough for its errors' powers to fit."""


@dataclass(frozen=True)
class Ensemble:
    """A prediction is `inverse_link(base + scale * sum of the leaves' outputs)`."""

    grown: Trees
    """The trees as they were grown, with soft votes."""
    link: Link = "identity"
    averages: bool = True
    offset: Floats | None = None
    """(outputs,) What boosting starts from."""
    bags: Bags | None = None
    vote: Floats | None = None
    """(trees,) With hard voting, what each tree gives to its leaf's commonest class."""
    class_weight: Floats | None = None
    """(classes,) For the link `reweight`."""
    per_round: int = 1
    """How many trees count as one: boosting grows one for each class and fold."""
    entropy: bool = False
    validation: Floats | None = None
    """(training rows, outputs) Boosting's scores on the rows that it stopped by. Never stored."""

    @cached_property
    def trees(self) -> Trees:
        """The trees as they vote."""
        return self.grown if self.vote is None else with_hard_votes(self.grown, self.vote)

    @cached_property
    def leaves(self) -> LeafValues:
        return LeafValues(self.trees)

    @property
    def router(self) -> Router:
        return self.leaves.router

    @cached_property
    def leaf_of_node(self) -> Ints:
        """(nodes,) At a leaf, its number among the leaves of all the trees."""
        return (self.grown.jump == 0).cumsum(dtype=np.uint32) - np.uint32(1)

    @property
    def tree_count(self) -> int:
        return len(self.grown) // self.per_round

    @property
    def base(self) -> Floats:
        return np.zeros(self.grown.outputs) if self.offset is None else self.offset

    @property
    def scale(self) -> float:
        return 1 / len(self.grown) if self.averages else 1.0

    @property
    def has_out_of_bag(self) -> bool:
        return self.bags is not None and self.bags.leaves_rows_out

    def left_out(self, trees: range) -> Bools:
        """(trees, training rows) Which rows are out of each tree's bag."""
        assert self.bags is not None
        bits = self._left_out_bits[trees.start : trees.stop]
        return np.unpackbits(bits, axis=1, count=self.bags.rows).view(bool)

    @cached_property
    def _left_out_bits(self) -> Array:
        bags, count = self.bags, len(self.grown)
        assert bags is not None
        step = max(1, _BAG_CELLS_AT_ONCE // bags.rows)
        runs = [range(first, min(first + step, count)) for first in range(0, count, step)]
        return np.concatenate([np.packbits(bags.left_out(run), axis=1) for run in runs])

    def raw(self, x: Floats, jobs: int = 1) -> Floats:
        """(rows, outputs) The additive score, before the link."""
        return self._raw(x, [self.tree_count], jobs, out_of_bag=False)[0]

    def predict(self, x: Floats, jobs: int = 1) -> Floats:
        return self.inverse_link(self.raw(x, jobs))

    def out_of_bag(self, x: Floats, jobs: int = 1) -> Floats:
        """Scores of the training rows from the trees that left them out; NaN if none did."""
        return self.staged(x, [self.tree_count], jobs, out_of_bag=True)[0]

    def staged(
        self,
        x: Floats,
        counts: Sequence[int],
        jobs: int = 1,
        max_depth: int | None = None,
        out_of_bag: bool = False,
    ) -> Floats:
        """(counts, rows, outputs) The scores of the first k trees, for each k, in one pass."""
        stops, stage = np.unique(np.minimum(counts, self.tree_count), return_inverse=True)
        return self.inverse_link(self.cut(max_depth)._raw(x, stops.tolist(), jobs, out_of_bag))[
            stage
        ]

    def _raw(self, x: Floats, counts: list[int], jobs: int, out_of_bag: bool) -> Floats:
        voters = self._left_out_bits if out_of_bag else None
        sums, voted = sum_votes(self.leaves, x, [k * self.per_round for k in counts], jobs, voters)
        if self.averages:
            sums /= (np.where(voted, voted, np.nan) if out_of_bag else voted)[..., None]
        if self.offset is not None:
            sums += self.offset
        return sums

    def inverse_link(self, raw: Floats) -> Floats:
        """Apply the link along the last axis."""
        return apply_link(self.link, raw if self.class_weight is None else raw * self.class_weight)

    def __getstate__(self) -> dict[str, Any]:
        """Without the caches, which are several times the size of the trees."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def linked(self, link: Link) -> "Ensemble":
        return replace(self, link=link, validation=None)

    def first(self, count: int) -> "Ensemble":
        """The model that the same seed gives with `count` trees."""
        if count >= self.tree_count:
            return self
        stop = count * self.per_round
        vote = None if self.vote is None else self.vote[:stop]
        return replace(self, grown=self.grown.part(0, stop), vote=vote, validation=None)

    def cut(self, max_depth: int | None) -> "Ensemble":
        """For independent trees, the model that the same seed gives with this depth limit."""
        if max_depth is None:
            return self
        shallow = replace(self, grown=cut_at_depth(self.grown, max_depth))
        if self.has_out_of_bag:
            vars(shallow)["_left_out_bits"] = self._left_out_bits
        return shallow

    def mdi(self) -> Floats:
        """(features,) Shares of the decrease in impurity. Trees count as much as they vote."""
        decrease = impurity_decrease(self.grown, self.entropy)
        if self.averages or self.vote is not None:
            decrease = _shares(decrease) * (1.0 if self.vote is None else self.vote[:, None])
        return _shares(decrease.sum(axis=0))

    def validate(self, features: int) -> None:
        if not isinstance(self.grown, Trees):
            raise InputError("it holds no trees")
        validity.validate(self.grown, features)
        outputs = self.grown.outputs
        is_valid = (
            self.link in get_args(Link)
            and (self.link != "logistic" or outputs == 1)
            and (self.link == "reweight") == (self.class_weight is not None)
            and type(self.averages) is type(self.entropy) is bool
            and type(self.per_round) is int
            and self.per_round > 0
            and len(self.grown) % self.per_round == 0
            and validity.is_absent_or_finite(self.offset, outputs)
            and validity.is_absent_or_finite(self.class_weight, outputs)
            and validity.is_absent_or_finite(self.vote, len(self.grown))
            and (self.bags is None or validity.are_valid_bags(self.bags))
        )
        if not is_valid:
            raise InputError("its ensemble is not valid")


def apply_link(link: Link, raw: Floats) -> Floats:
    if link == "identity":
        return raw
    if link in LOG_LINKS:
        return getattr(np, link)(np.minimum(raw, _LARGEST_LOGARITHM))
    if link == "isolation":
        return np.exp2(-raw)
    if link == "logistic":
        chance = 0.5 + 0.5 * np.tanh(0.5 * raw)
        return np.concatenate([1 - chance, chance], axis=-1)
    mass = np.exp(raw - raw.max(axis=-1, keepdims=True)) if link == "softmax" else raw
    return mass / mass.sum(axis=-1, keepdims=True)


def _shares(values: Floats) -> Floats:
    total = values.sum(axis=-1, keepdims=True)
    return values / np.where(total > 0, total, 1)


def ensemble_of(model: Model) -> Ensemble | None:
    """The model as a sum of our trees, if it is one or can be turned into one."""
    convert = getattr(model, "as_ensemble", None)
    return model if isinstance(model, Ensemble) else convert and convert()
