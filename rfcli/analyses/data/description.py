"""Each column's statistics, and how the columns go together."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.data.suspects import SortedColumns
from rfcli.explain.association import association
from rfcli.explain.effects import chosen_rows

MOST_CLASSES, MOST_LEVELS, MOST_ASSOCIATED = 30, 20, 30
_ASSOCIATION_ROWS = 5000
_QUANTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}
_COLUMNS = ["column", "class", "level", "count", "blanks", "share", "mean", "sd", *_QUANTILES]


def summary_table(schema: Schema, sample: Sample) -> pd.DataFrame:
    """All rows, where `class` is blank, and then each class's. Counts ignore weights."""
    names, kinds, levels = list(schema.features), list(schema.kinds), list(schema.level_names)
    if schema.target is not None and not schema.classes:
        sample = replace(sample, x=np.column_stack([sample.x, sample.y]))
        names, kinds, levels = [*names, schema.target], [*kinds, "number"], [*levels, ()]
    parts: dict[str | None, Sample] = {None: sample}
    if len(schema.classes) <= MOST_CLASSES:
        parts |= {label: sample.take(sample.y == code) for code, label in enumerate(schema.classes)}
    place, shown = np.arange(len(names)), dict(_commonest_levels(sample, levels))
    frames = []
    for label, own in parts.items():
        if len(own):
            frame = pd.DataFrame({"at": place, **_statistics(own.x, own.weight_or_ones())})
            frame.loc[np.array(kinds) != "number", "mean":] = np.nan
            frames.append(frame.assign(**{"class": label}))
            shares = [
                row for at, codes in shown.items() for row in _shares(own, at, codes, levels[at])
            ]
            frames += [pd.DataFrame(shares).assign(**{"class": label})] if shares else []
    table = pd.concat(frames).sort_values("at", kind="stable")
    table = table.assign(column=np.array(names, object)[table["at"]]).reindex(columns=_COLUMNS)
    return table.astype({"blanks": "Int64"})


def _commonest_levels(
    sample: Sample, levels: list[tuple[str, ...]]
) -> Iterator[tuple[int, list[int]]]:
    for at in np.flatnonzero([len(own) for own in levels]).tolist():
        codes = sample.x[:, at]
        counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(levels[at]))
        yield at, sorted(np.argsort(-counts, kind="stable")[:MOST_LEVELS].tolist())


def _shares(
    sample: Sample, at: int, codes: list[int], levels: tuple[str, ...]
) -> Iterator[dict[str, Any]]:
    known = ~np.isnan(sample.x[:, at])
    own = sample.x[known, at].astype(int)
    counts, weights = (
        np.bincount(own, w, len(levels)) for w in (None, sample.weight_or_ones()[known])
    )
    for code in codes:
        share = weights[code] / (weights.sum() or np.nan)
        yield {"at": at, "level": levels[code], "count": counts[code], "share": share}


def _statistics(x: Floats, weight: Floats) -> dict[str, Any]:
    """Weighted, over the finite values. With equal weights they are NumPy's own."""
    known, count = np.isfinite(x) & (weight[:, None] > 0), (~np.isnan(x)).sum(axis=0)
    with np.errstate(all="ignore"):
        share = known * weight[:, None]
        share /= share.sum(axis=0)
        mean = np.einsum("rc,rc->c", share, np.where(known, x, 0))
        squares = np.einsum("rc,rc->c", share, np.where(known, x - mean, 0) ** 2)
        sd = np.sqrt(squares / (1 - np.einsum("rc,rc->c", share, share)))
        found = _quantiles(np.where(known, x, np.nan), share if np.ptp(weight) else None)
    moments = {"count": count, "blanks": len(x) - count, "mean": mean, "sd": sd}
    return moments | dict(zip(_QUANTILES, found, strict=True))


def _quantiles(x: Floats, share: Floats | None) -> Floats:
    wanted, last = np.array(list(_QUANTILES.values()))[:, None], (~np.isnan(x)).sum(axis=0) - 1
    if share is None:
        place = wanted * last
    else:
        reached = np.take_along_axis(share, x.argsort(axis=0), axis=0).cumsum(axis=0)
        place = np.minimum([(reached < each - 1e-12).sum(axis=0) for each in wanted], last)
    ascending = np.sort(x, axis=0)
    low, high = (
        np.take_along_axis(ascending, f(place).astype(int), 0) for f in (np.floor, np.ceil)
    )
    return low + (high - low) * (place % 1)


def association_table(schema: Schema, sample: Sample, seed: int) -> pd.DataFrame:
    """Every pair among the target and its most telling features, on the rows that have both."""
    sample = sample.take(chosen_rows(sample, _ASSOCIATION_ROWS, seed))
    x, levels, names = sample.x, sample.levels, list(schema.features)
    kept = np.arange(len(names))
    if schema.target is not None:
        told = SortedColumns(x, sample.y, bool(schema.classes)).alone(levels > 0).round(6)
        kept = np.r_[len(names), np.argsort(-told, kind="stable")]
        x, levels = np.column_stack([x, sample.y]), np.r_[levels, len(schema.classes)]
        names.append(schema.target)
    kept = kept[:MOST_ASSOCIATED]
    strength = association(x[:, kept], levels[kept], plain=True)
    first, second = np.triu_indices(len(kept), 1)
    known = ~np.isnan(x[:, kept])
    for pair in map(list, zip(first, second, strict=True)):
        if not (rows := known[:, pair].all(axis=1)).all():
            own = x[:, kept[pair]][rows]
            found = association(own, levels[kept[pair]], plain=True)[0, 1] if len(own) > 2 else 0
            strength[*pair] = found
    categories = (levels[kept] > 0).astype(int)
    name, measures = (
        np.array(names, object)[kept],
        np.array(["spearman", "eta", "cramers_v"], object),
    )
    return pd.DataFrame({
        "first": name[first], "second": name[second],
        "measure": measures[categories[first] + categories[second]],
        "value": strength[first, second].astype(float).round(5),
    })  # fmt: skip
