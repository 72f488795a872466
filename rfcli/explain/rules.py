"""A single tree in the columns' own names and levels: a table to draw, and if-then rules."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rfcli.arrays import Floats, Ints
from rfcli.data.schema import Schema
from rfcli.models.ensemble import Ensemble
from rfcli.trees.nodes import node_values, node_weights
from rfcli.trees.trees import LARGEST, Trees
from rfcli.words import message

MAX_RULES = 1000
DRAWN_DEPTH = 5


@dataclass(frozen=True)
class _Span:
    """The values of a feature that reach a node: above `low`, up to `high`, and perhaps blanks."""

    low: float = -np.inf
    high: float = LARGEST
    blank: bool = True


@dataclass(frozen=True)
class TreeRules:
    """Puts a model of one tree into words."""

    model: Ensemble
    schema: Schema
    x: Floats
    """The training rows, which say whether blanks occur and how many digits a cut needs."""

    def nodes(self) -> list[dict[str, Any]]:
        """The top of the tree, depth by depth. A rule is the test that the `yes` child passes."""
        trees = self._trees
        records: list[dict[str, Any]] = [{"node": 0, "parent": None, "side": None, "depth": 0}]
        for record in records:
            node, depth = record["node"], record["depth"]
            left = node + int(trees.jump[node])
            rule = None if left == node else self._question(node, left)
            if left != node and depth < DRAWN_DEPTH:
                records += [
                    {"node": child, "parent": node, "side": side, "depth": depth + 1}
                    for child, side in ((left, "yes"), (left + 1, "no"))
                ]
            prediction, share = self._answer(node)
            record.update(rule=rule, rows=self._weight[node], prediction=prediction, share=share)
        return records

    def rules(self) -> str:
        """One rule per leaf, the commonest first. Each row meets exactly one."""
        leaves = np.flatnonzero(self._trees.jump == 0)
        leaves = leaves[np.argsort(-self._weight[leaves], kind="stable")]
        rules = [self._rule(int(leaf)) for leaf in leaves[:MAX_RULES]]
        if len(leaves) > MAX_RULES:
            rules.append(message("rules.cut", count=len(leaves) - MAX_RULES))
        return "\n\n".join(rules) + "\n"

    def _rule(self, leaf: int) -> str:
        conditions = [self._condition(*item) for item in self._spans(leaf).items()]
        prediction, share = self._answer(leaf)
        rows = message("rules.rows", count=round(self._weight[leaf]))
        support = rows if share is None else f"{share:.0%} of {rows}"
        premise = "if " + "\nand ".join(conditions) + "\nthen" if conditions else "always"
        return (
            f"{premise} {self.schema.task.output or self.schema.target} = {prediction}  ({support})"
        )

    def _answer(self, node: int) -> tuple[str, float | None]:
        value = self._value[node]
        if not self.schema.task.predicts_classes:
            return f"{self.model.inverse_link(value)[0]:.6g}", None
        chosen = int(self.model.inverse_link(value).argmax())
        return self.schema.classes[chosen], float(value[chosen])

    def _spans(self, node: int) -> dict[int, _Span]:
        """What the path to a node asks of each feature, in the order first asked."""
        trees, path = self._trees, []
        while node:
            path.append(node)
            node = int(self._parent[node])
        spans: dict[int, _Span] = {}
        for child in reversed(path):
            parent = self._parent[child]
            feature, cut = int(trees.feature[parent]), float(trees.threshold[parent])
            span, is_right = spans.get(feature, _Span()), child > parent + trees.jump[parent]
            span = replace(span, low=max(span.low, cut)) if is_right else span
            span = span if is_right else replace(span, high=min(span.high, cut))
            spans[feature] = replace(
                span, blank=span.blank and is_right == trees.blank_right[parent]
            )
        return spans

    def _question(self, node: int, left: int) -> str:
        """The lower bound of a number was settled further up, so it is not asked again."""
        feature = int(self._trees.feature[node])
        span = self._spans(left)[feature]
        is_category = self.schema.level_names[feature]
        return self._condition(feature, span if is_category else replace(span, low=-np.inf))

    def _condition(self, feature: int, span: _Span) -> str:
        name, is_category = self.schema.features[feature], self.schema.level_names[feature]
        test = self._among_levels(feature, span) if is_category else self._between(feature, span)
        if test is None:
            return f"{name} is blank"
        return f"({test} or is blank)" if span.blank and self._has_blanks[feature] else test

    def _among_levels(self, feature: int, span: _Span) -> str | None:
        trees, name = self._trees, self.schema.features[feature]
        levels = np.array(self.schema.level_names[feature], object)
        place = np.arange(len(levels))
        if trees.levels[feature]:
            place = trees.place[0, trees.first_level[feature] + place]
        inside = (span.low < place) & (place <= span.high)
        if inside.all() or not inside.any():
            return f"{name} is not blank" if inside.any() else None
        if inside.sum() <= max(3, len(levels) / 2):
            return f"{name} is {_any_of(levels[inside])}"
        return f"{name} is not {_any_of(levels[~inside], self._has_blanks[feature] > span.blank)}"

    def _between(self, feature: int, span: _Span) -> str | None:
        name = self.schema.features[feature]
        if span.low >= span.high:
            return None
        if span.high == LARGEST:
            is_open = span.low == -np.inf
            return f"{name} is not blank" if is_open else f"{name} > {self._cut(feature, span.low)}"
        start = "" if span.low == -np.inf else f"{self._cut(feature, span.low)} < "
        return f"{start}{name} <= {self._cut(feature, span.high)}"

    def _cut(self, feature: int, cut: float) -> str:
        """As few digits as part the training values in the same way, but at least four."""
        if self.schema.kinds[feature] == "date":
            return self.schema.format_value(feature, cut)
        if feature not in self._sorted:
            self._sorted[feature] = np.unique(self.x[:, feature])
        rounded = np.array([float(f"{cut:.{digits}g}") for digits in range(4, 18)])
        passed = self._sorted[feature].searchsorted(rounded, side="right")
        return repr(float(rounded[(passed == passed[-1]).argmax()])).removesuffix(".0")

    @property
    def _trees(self) -> Trees:
        return self.model.grown

    @cached_property
    def _sorted(self) -> dict[int, Floats]:
        return {}

    @cached_property
    def _has_blanks(self) -> np.ndarray:
        return np.isnan(self.x.min(axis=0))

    @cached_property
    def _weight(self) -> Floats:
        return node_weights(self._trees)

    @cached_property
    def _value(self) -> Floats:
        return node_values(self._trees, self._weight)

    @cached_property
    def _parent(self) -> Ints:
        jump = self._trees.jump
        split = np.flatnonzero(jump)
        parent = np.zeros(len(jump), np.intp)
        parent[split + jump[split]] = parent[split + jump[split] + 1] = split
        return parent


def _any_of(levels: np.ndarray, or_blank: bool = False) -> str:
    listed = levels[0] if len(levels) == 1 else "one of {" + ", ".join(levels) + "}"
    return f"{listed} and is not blank" if or_blank else listed
