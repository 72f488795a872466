"""Which rows must stay together: those of one group or subject, and copies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.cells import Block, Cells, as_text
from rfcli.data.copies import find_copies, joined_groups
from rfcli.data.names import counted, quoted
from rfcli.data.roles import Roles, group_codes
from rfcli.data.sample import Sample
from rfcli.data.subjects import are_known, find_subject, share_returning

_RETURNING = 0.5
_SIDE_BY_SIDE = 0.9
"""A group that the user named is overruled only where keeping it apart leaves hardly a test row."""


@dataclass(frozen=True)
class Grouping:
    roles: Roles
    note: str = ""


def settle_group(
    block: Block, roles: Roles, labelled: Sample, in_test_table: Callable[[str], Cells | None]
) -> Grouping:
    """The roles, with a subject found by its name, or with a group that is really a feature."""
    given = roles.special.get("group")
    free = [name for name in block.columns if roles.of_column(name) in (None, "id")]
    name = given or find_subject(block, free, roles.special.get("id"))
    if name is None:
        return Grouping(roles)
    if name in roles.kept and not given:
        return Grouping(roles)
    cells, why = block.columns[name], None
    assert labelled.row is not None
    if labelled.time is not None:
        returning = share_returning(group_codes(as_text(cells))[labelled.row - 1], labelled.time)
        why = "in the latest rows" if returning > (_SIDE_BY_SIDE if given else _RETURNING) else None
    if not (why or given) and (theirs := in_test_table(name)) is not None:
        why = "in the test table" if are_known(theirs, cells).mean() > _RETURNING else None
    if why:
        roles = roles.with_series(name)
        use = "a feature" if name in roles.kept else "left out"
        return Grouping(roles, f"The same {quoted(name)} come again {why}, so it is {use}.")
    if given:
        return Grouping(roles)
    note = (
        f"{quoted(name)} repeats and is named like a subject, so its "
        f"{counted(len(as_text(cells).values), 'value')} are groups: each stays on one side of "
        "every split, fold and bag, and the scores are for new subjects. If new rows will have "
        "the same ones, list it under data.keep."
    )
    return Grouping(roles.with_subject(name), note)


def with_copies_together(sample: Sample, features: Iterable[Floats]) -> tuple[Sample, int]:
    """The sample with copies in one group, and how many rows repeat an earlier one."""
    # In time, copies fall on one side anyway, and an anomaly search has no labels to learn.
    if sample.time is not None or sample.task == "anomaly":
        return sample, 0
    copies = find_copies([*features, sample.y])
    if copies is None:
        return sample, 0
    group = copies if sample.group is None else joined_groups(sample.group, copies)
    if sample.group is not None and len(np.unique(group)) < len(np.unique(sample.group)) / 2:
        return sample, 0  # Rows that most subjects share are a common answer, not a copy.
    return replace(sample, group=group), len(sample) - int(copies.max()) - 1
