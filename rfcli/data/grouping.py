"""Which rows must stay together: those of one group or subject, and copies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Floats
from rfcli.data.copies import find_copies, joined_groups
from rfcli.data.roles import Roles, group_codes
from rfcli.data.sample import Sample
from rfcli.data.subjects import are_known, find_subject, share_returning
from rfcli.io.cells import Block, Cells, as_text
from rfcli.text import counted, quoted

_RETURNING = 0.5
_SIDE_BY_SIDE = 0.9
"""A group that the user named is overruled only where keeping it apart leaves hardly a test row."""


@dataclass(frozen=True)
class Grouping:
    roles: Roles
    note: str = ""


def settle_group(
    block: Block,
    roles: Roles,
    keys: Sequence[str],
    labelled: Sample,
    in_test_table: Callable[[str], Cells | None],
) -> Grouping:
    """The roles, with a subject found, or with a group that is really a feature.

    The `keys` of joins and the given identifier are subjects under any name.
    """
    given = roles.special.get("group")
    free = [name for name in block.columns if roles.of_column(name) in (None, "id")]
    name = given or find_subject(block, free, {*keys, roles.special.get("id")})
    if name is None:
        return Grouping(roles)
    if name in roles.kept and not given:
        return Grouping(roles)
    cells, why = block.columns[name], None
    assert labelled.row is not None
    if labelled.time is not None:
        subject = group_codes(as_text(cells))[block.row_numbers.searchsorted(labelled.row)]
        returning = share_returning(subject, labelled.time)
        why = "in the latest rows" if returning > (_SIDE_BY_SIDE if given else _RETURNING) else None
    if not (why or given) and (theirs := in_test_table(name)) is not None:
        why = "in the test table" if are_known(theirs, cells).mean() > _RETURNING else None
    if why:
        roles = roles.with_series(name)
        use = "a feature" if name in roles.kept else "left out"
        return Grouping(roles, f"The same {quoted(name)} come again {why}, so it is {use}.")
    if given:
        return Grouping(roles)
    what = "the key of a join" if name in keys else "named like a subject"
    note = (
        f"{quoted(name)} repeats and is {what}, so its "
        f"{counted(len(as_text(cells).values), 'value')} are groups: each stays on one side of "
        "every split, fold and bag, and the scores are for new subjects. If new rows will have "
        "the same ones, list it under data.keep."
    )
    return Grouping(roles.with_subject(name), note)


def with_copies_together(sample: Sample, features: Iterable[Floats]) -> tuple[Sample, int]:
    """The sample with copies in one group, and how many rows repeat an earlier one."""
    columns = [*features, sample.y]
    # An anomaly search has no labels to learn.
    found = find_copies(columns) if columns[1:] and sample.task != "anomaly" else None
    if found is None:
        return sample, 0
    group = found[0] if sample.group is None else joined_groups(sample.group, found[0])
    if sample.group is not None and len(np.unique(group)) < len(np.unique(sample.group)) / 2:
        return sample, 0  # Rows that most subjects share are a common answer, not a copy.
    return replace(sample, group=group), found[1]
