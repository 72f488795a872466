"""The part that the settings give each column, and reading the weight, group and time."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.data.encoding import level_codes
from rfcli.data.inference import infer, learn_levels
from rfcli.data.names import find_name
from rfcli.data.sample import summable
from rfcli.data.settings import NO_GROUP, DataSettings, DateOrder
from rfcli.errors import InputError
from rfcli.io.cells import Block, Text
from rfcli.task import COMPANION_KEYS


@dataclass(frozen=True)
class Roles:
    """The settings that name columns, in the table's own spelling."""

    special: dict[str, str]
    """The column of each role that is set: target, event, id, weight, group, time."""
    dropped: set[str]
    kept: set[str]
    forced: dict[str, Literal["number", "category"]]
    used: set[str]
    """The only features, if there are any."""
    labels: tuple[str, ...] = ()
    """Columns that are copied to the predictions besides having another role."""

    @classmethod
    def of(cls, data: DataSettings, names: list[str]) -> "Roles":
        special = {
            role: find_name(name, names, f"data.{role}")
            for role in ("target", *COMPANION_KEYS, "id", "weight", "group", "time")
            if (name := getattr(data, role)) is not None and (role, name) != ("group", NO_GROUP)
        }
        used, dropped, kept, categorical, numeric = (
            {find_name(name, names, f"data.{key}") for name in getattr(data, key)}
            for key in ("use", "drop", "keep", "categorical", "numeric")
        )
        others = {name for role, name in special.items() if role != "target"}
        clashes = {
            "column.two_roles": (others | dropped | used) & {special.get("target")},
            "column.two_types": categorical & numeric,
        }
        for clash, columns in clashes.items():
            if columns:
                raise InputError.of(clash, name=min(columns))
        forced: dict[str, Literal["number", "category"]] = dict.fromkeys(numeric, "number")
        forced |= dict.fromkeys(categorical, "category")
        labels = (special["time"],) if "time" in special else ()
        return cls(special, dropped, kept | used, forced, used, labels)

    def with_subject(self, name: str) -> "Roles":
        return replace(self, special=self.special | {"group": name}, labels=(*self.labels, name))

    def with_series(self, name: str) -> "Roles":
        """A group whose members come again is a category like any other."""
        special = {role: column for role, column in self.special.items() if role != "group"}
        is_free = replace(self, special=special).may_use(name)
        return replace(
            self,
            special=special,
            kept=self.kept | ({name} if is_free else set()),
            forced={name: "category", **self.forced},
            labels=(*self.labels, name),
        )

    def wants(self, name: str) -> bool:
        """Whether the settings ask for this column as a feature."""
        return name in self.kept or name in self.forced

    def may_use(self, name: str) -> bool:
        """Whether it is free to be a feature."""
        is_listed = name in self.used or not self.used
        return is_listed and name not in self.dropped and not self.of_column(name)

    def of_column(self, name: str) -> str | None:
        return next((role for role, column in self.special.items() if column == name), None)


def read_weights(block: Block, name: str, labelled: Bools) -> Floats:
    weights = infer(block, name, "number", mend="cell.not_weight").values(slice(None))
    valid = np.isfinite(weights) & (weights >= 0)
    block.refuse(name, labelled & ~valid, "cell.bad_weight")
    return summable(np.where(valid, weights, 0))


def read_times(block: Block, name: str, labelled: Bools, order: DateOrder | None) -> Array:
    typed = infer(block, name, order=order, mend="cell.stray_time")
    if isinstance(typed.cells, Text):
        block.refuse(name, labelled, "cell.not_time")
    times = typed.values(slice(None))
    block.refuse(name, labelled & ~np.isfinite(times), "cell.no_time")
    return times


def group_codes(text: Text) -> Ints:
    """A row with no group is a group of its own."""
    levels = learn_levels(text)
    codes = level_codes(text, levels)
    alone = np.isnan(codes)
    codes[alone] = len(levels) + np.arange(alone.sum())
    return codes.astype(np.intp)
