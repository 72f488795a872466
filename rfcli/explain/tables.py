"""Importance and dependence as the tables of a run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Floats, Ints
from rfcli.data.schema import Schema
from rfcli.explain.dependence import Curves
from rfcli.explain.effects import Importance

ICE_ROWS = 30


def ranked(labels: dict[str, Any], importance: Importance) -> pd.DataFrame:
    """The labels with value, low, high and rank, best first. Equal values share a rank."""
    table = pd.DataFrame(labels | importance._asdict())
    rank = table["value"].rank(method="min", ascending=False, na_option="bottom").astype(int)
    return table.assign(rank=rank).sort_values("rank", kind="stable")


def weights(features: Sequence[str], value: Floats) -> pd.DataFrame:
    """Shares of the importance above zero; equal shares if there is none."""
    above = np.fmax(value, 0) if (value > 0).any() else np.ones(len(value))
    table = pd.DataFrame({"feature": features, "weight": above / above.sum()})
    return table.sort_values("weight", ascending=False, kind="stable")


def dependence_table(schema: Schema, curves: Curves, row: Ints) -> pd.DataFrame:
    """The mean curve of each output that says something new, and some rows' own curves."""
    names, points = schema.outputs, len(curves.grid)
    outputs = range(len(names)) if len(names) > 2 else [curves.output]
    lines = [(names[output], "mean", curves.mean[:, output]) for output in outputs]
    lines += [
        (names[curves.output], str(number), own[:, curves.output])
        for number, own in zip(row[:ICE_ROWS], curves.of_rows, strict=False)
    ]
    output, curve, value = zip(*lines, strict=True)
    x = np.arange(points) if curves.is_category else curves.grid
    columns = {
        "feature": schema.features[curves.feature],
        "output": np.array(output, object).repeat(points),
        "curve": np.array(curve, object).repeat(points),
        "x": np.tile(x.astype(float), len(lines)),
        "label": _labels(schema, curves) * len(lines),
        "value": np.concatenate(value),
    }
    return pd.DataFrame(columns)


def direction_table(
    schema: Schema, curves: list[Curves], clear: set[str], noise: Floats
) -> pd.DataFrame:
    widest = max(np.ptp(each.described) for each in curves)

    def shape(own: Curves) -> str:
        if own.is_category:
            return "levels"
        is_clear = schema.features[own.feature] in clear
        return own.direction(widest, noise[own.output]) if is_clear else "flat"

    return pd.DataFrame([_direction(schema, each, shape(each)) for each in curves])


def _direction(schema: Schema, curves: Curves, shape: str) -> dict[str, Any]:
    labels, mean = _labels(schema, curves), curves.described
    step = curves.step() if shape in ("rises", "falls") else None
    return {
        "feature": schema.features[curves.feature],
        "output": schema.outputs[curves.output],
        "direction": shape,
        "highest": labels[mean.argmax()],
        "lowest": labels[mean.argmin()],
        "high_value": mean.max(),
        "low_value": mean.min(),
        "step_from": labels[step[0]] if step else None,
        "step_to": labels[step[1]] if step else None,
    }


def _labels(schema: Schema, curves: Curves) -> list[str]:
    return [schema.format_value(curves.feature, value) for value in curves.grid]
