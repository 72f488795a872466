"""Which rows stay together: those of one subject, and copies."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rfcli.arrays import Bools, Floats, Ints
from rfcli.data.copies import find_copies, joined_groups
from rfcli.data.names import level_key
from rfcli.data.numerals import is_blank
from rfcli.data.roles import Roles, group_codes
from rfcli.data.sample import Sample
from rfcli.io.cells import Block, Cells, Text, as_text
from rfcli.words import Message, message

_RETURNING = 0.5
_SIDE_BY_SIDE = 0.9
"""A group that the user named is overruled only where keeping it apart leaves hardly a test row."""
_WHO = (
    "patient|subject|subj|participant|person|individual|respondent|volunteer|donor|speaker|"
    "student|customer|client|user|employee|player|household|animal|mouse|rat|chick|specimen|"
    "患者|病人|病例|孕妇|产妇|受试者|被试|志愿者|受访者|学生|客户|顾客|用户|会员|员工|个体|文物"
)
_CODE = "id|no|nr|nbr|num|number|code|name|编号|编码|代码|代号|序号|号|姓名"
_NAMES = (
    # The pattern of a name with its separators removed, and the fewest subjects to believe it by.
    (rf"({_WHO})({_CODE})|(sample|case|样本|样品)(id|编号)|u?subjid|[pus]?id|mrn", 3),
    ("姓名|编号|学号|工号|住院号|病[历案]号|门诊号|身份证号?", 3),
    (_WHO, 8),
)
_ANY_ID = re.compile(r"(?i:[\W_]id|^id[\W_].*)$|[a-z](Id|ID)$|.编号$")
_SORT_OF_THING = re.compile(
    "(?i)type|categ|class|status|level|source|group|label|kind|类|级|状态|标签"
)
_FEWEST_UNDER_ANY_ID = 15
LATEST_SHARE = 0.25


@dataclass(frozen=True)
class Grouping:
    roles: Roles
    note: Message | None = None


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
        why = "late" if returning > (_SIDE_BY_SIDE if given else _RETURNING) else None
    if not (why or given) and (theirs := in_test_table(name)) is not None:
        why = "tested" if are_known(theirs, cells).mean() > _RETURNING else None
    if why:
        roles = roles.with_series(name)
        use = "kept" if name in roles.kept else "dropped"
        return Grouping(roles, message(f"grouping.{why}_{use}", name=name))
    if given:
        return Grouping(roles)
    key = "grouping.join_key" if name in keys else "grouping.subject"
    note = message(key, name=name, count=len(as_text(cells).values))
    return Grouping(roles.with_subject(name), note)


def with_copies_together(sample: Sample, features: Iterable[Floats]) -> tuple[Sample, int]:
    """The sample with copies in one group, and how many rows repeat an earlier one."""
    columns = [*features, sample.y]
    # An anomaly search has no labels to learn.
    found = find_copies(columns) if columns[1:] and sample.task.is_supervised else None
    if found is None:
        return sample, 0
    group = found[0] if sample.group is None else joined_groups(sample.group, found[0])
    if sample.group is not None and len(np.unique(group)) < len(np.unique(sample.group)) / 2:
        return sample, 0  # Rows that most subjects share are a common answer, not a copy.
    return replace(sample, group=group), found[1]


def find_subject(block: Block, names: list[str], given: Collection[str | None]) -> str | None:
    """Of these columns, one that repeats and is named like a subject.

    Of several, the one with the most values, or the widest that holds it, as a household does.
    """
    found = []
    for name in names:
        doubt, fewest = (0, 3) if name in given else _by_name(name, block.rows)
        if fewest and (sizes := _level_sizes(block.columns[name])).max(initial=0) > 1:
            found += [(doubt, -len(sizes), name)] * (len(sizes) >= fewest)
    if not found:
        return None
    (doubt, _, finest), codes = min(found), {n: as_text(block.columns[n]).codes for *_, n in found}

    def holds_it(name: str) -> bool:
        return len(set(zip(codes[finest], codes[name], strict=True))) == len(set(codes[finest]))

    return max(each for each in found if each[0] == doubt and holds_it(each[2]))[2]


def share_returning(subject: Ints, time: Floats) -> float:
    """How many of the latest rows belong to a subject that has earlier rows too."""
    is_late = time >= np.quantile(time, 1 - LATEST_SHARE, method="higher")
    return float(np.isin(subject[is_late], subject[~is_late]).mean())


def are_known(theirs: Cells, ours: Cells) -> Bools:
    """Which rows of another table belong to a subject of this one."""
    own, text = as_text(ours), as_text(theirs)
    known = {level_key(own.values[code]) for code in np.flatnonzero(own.counts).tolist()}
    return text.spread([level_key(value) in known for value in text.values], False).astype(bool)


def _by_name(name: str, rows: int) -> tuple[int, float]:
    """How doubtful the name is, and how many subjects it takes; 0 if no number would do."""
    bare = re.sub(r"[\W_]", "", name).lower()
    for pattern, fewest in _NAMES:
        if re.fullmatch(pattern, bare):
            return fewest, max(fewest, math.sqrt(rows) / 10)
    if _ANY_ID.search(name) and not _SORT_OF_THING.search(name):
        # A few shops or regions with many rows each are a category that new rows will share.
        return _FEWEST_UNDER_ANY_ID, max(_FEWEST_UNDER_ANY_ID, math.sqrt(rows) / 2)
    return 0, 0


def _level_sizes(cells: Cells) -> Ints:
    """No levels for a measurement."""
    if not isinstance(cells, Text) and (cells[np.isfinite(cells)] % 1).any():
        return np.zeros(0, np.intp)
    text = as_text(cells)
    return text.counts[np.array([not is_blank(value) for value in text.values], bool)]
