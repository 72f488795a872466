"""From a file to the rows to learn from: transpose, join, missing, where, fill, relabel."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rfcli.arrays import Floats
from rfcli.data.cleaning import blanks_in, clean, holds_numbers, numbers_in, selected
from rfcli.data.columns import Choice, Cleaning
from rfcli.data.joining import Lookup
from rfcli.data.names import find_name, match_names
from rfcli.data.reading import Expected, check_not_turned, open_table
from rfcli.data.roles import Roles
from rfcli.data.settings import DataSettings, Range, Wanted
from rfcli.data.table import Table
from rfcli.errors import InputError
from rfcli.io.cells import Block, Text, as_text, cell_text
from rfcli.text import first_few, flow_mapping, listing
from rfcli.words import Message, message

_HIGHEST_CODE = -9


@dataclass
class Prepared:
    table: Table
    block: Block
    roles: Roles
    rows_read: int
    lookups: list[Lookup]
    cleaning: Cleaning = field(default_factory=Cleaning)
    notes: list[Message] = field(default_factory=list)

    @property
    def keys(self) -> list[str]:
        """The columns that hold the keys of the rows which were joined on."""
        names = self.block.columns
        keys = ((own.keys, own.our_keys(list(names))) for own in self.lookups)
        return [
            theirs[0] if theirs[0] in names else ours[0] for theirs, ours in keys if not ours[1:]
        ]


def prepare(data: DataSettings, need_target: bool, frame: pd.DataFrame | None = None) -> Prepared:
    prepared = _read(data, need_target, frame)
    block, roles, target = prepared.block, prepared.roles, prepared.roles.special.get("target")
    missing = _missing_codes(block, roles, data, prepared.notes)
    block = keep_where(clean(block, Cleaning(missing), None), data, is_training=True)
    if left := prepared.rows_read - block.rows:
        prepared.notes.append(message("prepare.where", kept=block.rows, left=left))
    fill = _fillings(block, roles, data, prepared.notes)
    block = clean(block, Cleaning(fill=fill), None)
    relabel = _relabelling(block, target, data)
    prepared.block = clean(block, Cleaning(relabel=relabel), target)
    prepared.cleaning = Cleaning(missing, fill, relabel)
    return prepared


def keep_where(block: Block, data: DataSettings, is_training: bool) -> Block:
    """A test table is held to the conditions on the columns that it has."""
    kept, names = np.ones(block.rows, bool), list(block.columns)
    for key, wanted in data.where.items():
        if is_training or match_names([key], names):
            name, choice = find_name(key, names, "data.where"), _choice(wanted)
            if is_training:
                _check_occur(block, name, choice, "data.where")
            kept &= selected(block, name, choice)
    if not kept.any():
        raise InputError.of("prepare.no_row", source=block.source)
    if kept.all():
        return block
    block = block.take(kept)
    block.columns.update({n: c.present() for n, c in block.columns.items() if isinstance(c, Text)})
    return block


def _read(data: DataSettings, need_target: bool, frame: pd.DataFrame | None) -> Prepared:
    assert data.path is not None
    telling = list(data.join[0].keys) if data.join else [data.target] if data.target else []
    source = data.path if frame is None else frame
    table = open_table(source, data, Expected(telling, must_be_filled=True))
    lookups = [Lookup.of(join, at, data.path, data.target) for at, join in enumerate(data.join)]
    names, keys = list(table.names), []
    if lookups:
        check_not_turned(table, telling[0])
    for lookup in lookups:
        keys += lookup.our_keys(names)
        names += lookup.added_names(names).values()
    if data.target and not match_names([data.target], names):
        check_not_turned(table, data.target)
    if need_target and data.target is None and data.task != "anomaly":
        raise InputError.of("target.which", source=table.source, names=listing(names, 30))
    roles, own = Roles.of(data, names), set(table.names)
    target = {name for role, name in roles.special.items() if role == "target"}
    text = {name for role, name in roles.special.items() if role in ("id", "group")}
    text |= {name for name, kind in roles.forced.items() if kind == "category"}
    text |= target if data.task in ("classification", "anomaly") else set()
    wanted = {*roles.special.values(), *roles.kept, *roles.forced}
    block = table.read(own & {*text, *keys}, own & target, wanted)
    notes = [table.describe(block.rows)]
    for lookup in lookups:
        block = lookup.added_to(block)
        if not lookup.matched:
            ours = {"source": table.source, "keys": listing(lookup.unmatched)}
            raise InputError.of("joining.none", setting=lookup.setting, table=lookup.name, **ours)
        notes.append(lookup.describe())
    return Prepared(table, block, roles, block.rows, lookups, notes=notes)


def _missing_codes(
    block: Block, roles: Roles, data: DataSettings, notes: list[Message]
) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """A list is for every column. A mapping is for some, and the others are searched."""
    names = list(block.columns)
    if isinstance(data.missing, tuple):
        return tuple((name, data.missing) for name in names if data.missing)
    given = {find_name(k, names, "data.missing"): own for k, own in (data.missing or {}).items()}
    found, target = {}, roles.special.get("target")
    for name, cells in block.columns.items():
        is_searched = name not in given and (name == target or roles.may_use(name))
        may_be_negative = not isinstance(cells, Text) or any(v[0] in "-−" for v in cells.values)
        if is_searched and may_be_negative:
            values = numbers_in(cells, block.decimal)
            if (code := _far_below(values)) is not None:
                found[name] = (cell_text(code),)
                if name == target:
                    unknown, true = (flow_mapping(name, own) for own in (found[name], ()))
                    block.refuse(name, values == code, "cell.code", unknown=unknown, true=true)
    if found:
        listed = [message("prepare.code", code=own[0], name=name) for name, own in found.items()]
        notes.append(message("prepare.codes", codes=first_few(listed[:8], len(listed))))
    return tuple((name, codes) for name, codes in (given | found).items() if codes)


def _far_below(values: Floats) -> float | None:
    """A code such as -999 or -200: round, repeated, and with nothing anywhere near it."""
    lowest = float(np.fmin.reduce(values))
    is_round = lowest.is_integer() or not cell_text(lowest).strip("-9.")
    if not (lowest <= _HIGHEST_CODE and is_round and np.count_nonzero(values == lowest) > 1):
        return None
    others = np.unique(values[values > lowest])
    if len(others) < 3 or others[0] < lowest / 2:
        return None
    return lowest if others[0] - lowest > 5 * np.median(np.diff(others)) else None


def _fillings(
    block: Block, roles: Roles, data: DataSettings, notes: list[Message]
) -> tuple[tuple[str, str], ...]:
    if data.fill is None:
        return ()
    if isinstance(data.fill, dict):
        names = list(block.columns)
        fill = {find_name(name, names, "data.fill"): value for name, value in data.fill.items()}
    else:
        fill = {
            name: data.fill
            for name, cells in block.columns.items()
            if roles.may_use(name)
            and roles.forced.get(name) != "category"
            and holds_numbers(cells, block.decimal)
        }
    counts = [int(blanks_in(block.columns[name], block.decimal).sum()) for name in fill]
    notes.append(message("prepare.fill", blanks=sum(counts), columns=sum(map(bool, counts))))
    return tuple(fill.items())


def _relabelling(
    block: Block, target: str | None, data: DataSettings
) -> tuple[tuple[str, Choice], ...]:
    if not data.relabel:
        return ()
    if target is None:
        raise InputError.of("prepare.relabel_what")
    rules = tuple((label, _choice(wanted)) for label, wanted in data.relabel.items())
    for _, choice in rules:
        _check_occur(block, target, choice, "data.relabel")
    claims = sum(selected(block, target, choice).astype(int) for _, choice in rules)
    block.refuse(target, np.greater(claims, 1), "cell.two_labels")
    if any(not choice.values for _, choice in rules):
        is_number = ~np.isnan(numbers_in(block.columns[target], block.decimal))
        block.refuse(target, is_number & np.equal(claims, 0), "cell.no_range")
    return rules


def _choice(wanted: Wanted) -> Choice:
    if isinstance(wanted, Range):
        return Choice((), wanted.min, wanted.max)
    return Choice(tuple(value or "" for value in wanted))


def _check_occur(block: Block, name: str, choice: Choice, key: str) -> None:
    """A value that no row has is more likely a slip than a wish."""
    if choice == Choice():
        raise InputError.of("prepare.no_choice", key=key, name=name)
    for value in filter(None, choice.values):
        if not selected(block, name, Choice((value,))).any():
            known = sorted(as_text(block.columns[name]).values)
            raise InputError.of(
                "prepare.no_value", key=key, value=value, name=name, known=listing(known)
            )
