"""The target column: classes and the positive one, quantities, or times to an event."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rfcli.arrays import Array, Bools, Floats
from rfcli.data.columns import Column
from rfcli.data.encoding import Unseen, encode_column, level_codes
from rfcli.data.inference import Typed, infer, learn_levels, limits_note
from rfcli.data.names import BOOLEANS, find_name, level_key
from rfcli.data.numerals import is_blank, is_number, is_plain
from rfcli.data.schema import Schema
from rfcli.data.settings import DataSettings
from rfcli.errors import InputError
from rfcli.io.cells import Block, Text, as_text
from rfcli.io.limits import MAX_CLASSES
from rfcli.survival import as_outcome, had_event, round_times
from rfcli.task import ANOMALY, CLASSIFICATION, REGRESSION, SURVIVAL
from rfcli.text import flow_mapping, listing
from rfcli.words import Message, message

_MOST_NUMBERED_CLASSES = 20
_ROWS_PER_CLASS, _ROWS_PER_GRADE = 2, 5
_FEW_CODES, _FEW_GRADES = 5, 11
_YES = re.compile(r"(?i)y(es)?|t(rue)?|pos(itive)?|present|\+|是|有|真|阳性?|陽性|患病")
_NO = re.compile(
    r"(?i)no?|f(alse)?|neg(ative)?|absent|-|(no[tn]?)[ _-].+|否|假|阴性?|陰性|[无無].*|[不未非].+"
)
_EVENT = re.compile(rf"{_YES.pattern}|1|dead|died|death|deceased|event|failed|死亡|发生|复发")
_CENSORED = re.compile(rf"{_NO.pattern}|0|alive|living|censored|存活|生存|删失|失访")


@dataclass(frozen=True)
class Target:
    schema: Schema
    """With no columns yet."""
    values: Floats
    """(rows,) Class codes or quantities; NaN where the row has no target."""
    notes: list[Message | None]
    warnings: list[Message]


def learn_target(block: Block, name: str, data: DataSettings, is_categorical: bool) -> Target:
    if data.event is not None or data.task == "survival":
        return _learn_outcomes(block, name, data)
    wants_classes = is_categorical or data.task in ("classification", "anomaly")
    forced: Literal["category"] | None = "category" if wants_classes else None
    typed = infer(block, name, forced, data.dates, "cell.stray_target", may_be_dates=False)
    if typed.column.kind == "number":
        block.refuse(name, np.isinf(typed.values(slice(None))), "cell.infinite")
    as_set = True, message("target.as_set")
    are_classes, why = as_set if wants_classes else _choose_task(typed, data)
    if are_classes:
        return _learn_classes(block, name, data, why, is_categorical)
    typed = _as_numbers(block, name, typed, "cell.not_quantity")
    if data.positive is not None:
        raise InputError.of("target.positive_quantity", name=name)
    values = typed.values(slice(None))
    _check_variety(block, name, np.unique(values[~np.isnan(values)])[:2].tolist(), "value")
    block.refuse(name, _is_sum_of_others(values), "cell.total")
    schema = Schema((), name, REGRESSION, target_unit=typed.column.unit)
    note = message("target.regression", name=name, why=why)
    return Target(schema, values, [note, limits_note([typed])], [])


def encode_target(schema: Schema, block: Block, unseen: Unseen) -> Floats:
    """Class codes or quantities of a new table; NaN where there is none that can be scored."""
    name = schema.target
    if name is None or name not in block.columns:
        return np.full(block.rows, np.nan)
    if not schema.task.has_labels:
        values = encode_column(Column(name, unit=schema.target_unit), block, unseen)
        block.refuse(name, np.isinf(values), "cell.infinite")
        return values if schema.event is None else _outcomes(schema, block, values)
    text = as_text(block.columns[name])
    text = Text.of(
        text.codes, [v if v in schema.classes or not is_blank(v) else "" for v in text.values]
    )
    codes = level_codes(text, schema.classes)
    unseen.add(name, text, codes)
    return codes


def as_y(schema: Schema, values: Floats) -> Array:
    """Targets as a `Sample` holds them. A missing class becomes 0, a missing quantity stays NaN."""
    return values if not schema.task.has_labels else np.nan_to_num(values).astype(np.intp)


def _as_numbers(block: Block, name: str, typed: Typed, refusal: str) -> Typed:
    if typed.column.kind == "number":
        return typed
    words = as_text(block.columns[name])
    faulty = words.spread([not (is_number(v) or is_blank(v)) for v in words.values], False)
    block.refuse(name, faulty, refusal)
    return infer(block, name, "number")


def _learn_outcomes(block: Block, name: str, data: DataSettings) -> Target:
    if data.event is None:
        raise InputError.of("survival.which_event")
    event = find_name(data.event, list(block.columns), "data.event")
    typed = infer(block, name, None, data.dates, "survival.not_time", may_be_dates=False)
    typed = _as_numbers(block, name, typed, "survival.not_time")
    times, labels = typed.values(slice(None)), learn_levels(as_text(block.columns[event]))
    block.refuse(name, np.isinf(times), "cell.infinite")
    label = (
        None
        if data.positive is None
        else find_name(data.positive, labels, "data.positive", "class")
    )
    schema = Schema(
        (), name, SURVIVAL, target_unit=typed.column.unit, event=event, event_label=label
    )
    outcome = _outcomes(schema, block, times)
    known = outcome[~np.isnan(outcome)]
    _check_variety(block, name, np.unique(np.abs(known))[:2].tolist(), "value")
    if not (events := int(had_event(known).sum())):
        raise InputError.of("survival.no_events", source=block.source, event=event)
    note = message("survival.task", name=name, event=event, events=events, rows=len(known))
    schema = replace(schema, horizons=round_times(known))
    return Target(schema, outcome, [note, limits_note([typed])], [])


def _outcomes(schema: Schema, block: Block, times: Floats) -> Floats:
    """NaN where the time or the event is not known."""
    if schema.event not in block.columns:
        return times * np.nan
    block.refuse(str(schema.target), times < 0, "survival.negative")
    text = as_text(block.columns[schema.event])
    keys = [level_key(value) for value in text.values]
    if schema.event_label is None:
        says = [bool(_EVENT.fullmatch(key)) - bool(_CENSORED.fullmatch(key)) for key in keys]
        unclear = [not (said or is_blank(key)) for said, key in zip(says, keys, strict=True)]
        block.refuse(schema.event, text.spread(unclear, False), "survival.not_event")
    else:
        event = level_key(schema.event_label).casefold()
        says = [1 if key.casefold() == event else 0 if is_blank(key) else -1 for key in keys]
    sign = text.spread(says, 0)
    return np.where((sign == 0) | np.isnan(times), np.nan, as_outcome(times, sign > 0))


def _choose_task(typed: Typed, data: DataSettings) -> tuple[bool, str]:
    if data.task == "regression":
        return False, message("target.as_set")
    if typed.column.kind != "number":
        return True, message("target.text")
    values = typed.values(slice(None))
    values = values[~np.isnan(values)]
    distinct, sizes = np.unique(values, return_counts=True)
    if len(distinct) <= 2:
        return True, message("target.two_values")
    if (distinct != np.round(distinct)).any():
        return False, message("target.fractions")
    if _are_class_codes(distinct, sizes):
        return True, message("target.few_whole")
    return False, message("target.many_whole", count=len(distinct))


def _are_class_codes(distinct: Floats, sizes: Array) -> bool:
    """A handful of any whole numbers, a short scale, or a longer numbering with no thin tail."""
    if len(distinct) > min(_MOST_NUMBERED_CLASSES, sizes.sum() / _ROWS_PER_CLASS):
        return False
    is_scale = len(distinct) <= _FEW_GRADES and np.abs(distinct).max() <= _MOST_NUMBERED_CLASSES
    is_scale &= np.median(sizes) >= _ROWS_PER_GRADE
    is_numbering = distinct[0] in (0, 1) and np.ptp(distinct) == len(distinct) - 1
    is_even = sizes.min() >= max(3, sizes.max() / 5)
    return bool(len(distinct) <= _FEW_CODES or is_scale or (is_numbering and is_even))


def _learn_classes(
    block: Block, name: str, data: DataSettings, why: str, is_declared: bool
) -> Target:
    text = as_text(block.columns[name])
    words = [level_key(value) for value in text.values if not is_blank(value)]
    # Beside numbers, or yes and no, a word such as NA is a blank; beside other words, a class.
    is_typed = all(is_plain(word, block.decimal) or word in BOOLEANS for word in words)
    kept = ["" if v == "?" or (is_typed and is_blank(v)) else v for v in text.values]
    text = Text.of(text.codes, kept)
    classes = learn_levels(text)
    _check_variety(block, name, list(classes), "class")
    _check_class_count(block, name, text, classes)
    if not is_declared:
        _check_slips(block, name, text, classes)
    codes = level_codes(text, classes)
    counts = np.bincount(codes[text.codes >= 0].astype(np.intp))
    sizes = dict(zip(classes, counts.tolist(), strict=True))
    schema = Schema((), name, CLASSIFICATION, classes, _choose_positive(sizes, data))
    if data.task == "anomaly":
        if schema.positive == 0:
            classes, codes = classes[::-1], 1 - codes
        schema = replace(schema, task=ANOMALY, classes=classes, positive=1)
    note = message("target.classes", task=schema.task, count=len(classes), name=name, why=why)
    return Target(schema, codes, [with_positive_class(note, schema)], _class_warnings(sizes))


def with_positive_class(note: Message, schema: Schema) -> Message:
    label = schema.positive_label
    return note if label is None else message("target.positive", note=note, name=label)


def _check_slips(block: Block, name: str, text: Text, classes: tuple[str, ...]) -> None:
    """Labels that are more likely a slip than a class. Among EU and AS, NA is one."""
    rows = dict(zip(text.values, text.counts.tolist(), strict=True))
    are_codes = all(label.isupper() and len(label) == 2 for label in classes)
    spellings: dict[str, str] = {}
    for label in sorted(classes, key=lambda label: -rows[label]):
        usual = spellings.setdefault(re.sub(r"[\s_]+", " ", label).casefold(), label)
        if usual != label and len(label) > 1:
            key, fix = "cell.misspelled", flow_mapping(usual, [label])
        elif is_blank(label) and label.lower() not in ("none", "-") and not are_codes:
            key, fix = "cell.maybe_unknown", flow_mapping(name, [label])
        else:
            continue
        block.refuse(name, text.codes == text.values.index(label), key, usual=usual, fix=fix)


def _is_sum_of_others(values: Floats) -> Bools:
    """Marks a row of totals that has no label to tell it by."""
    known = values[~np.isnan(values)]
    largest, others = known.max(), np.delete(known, known.argmax())
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = np.isclose(largest, others.sum(), rtol=1e-9, atol=0)
    return (values == largest) & (len(others) >= 10 and is_sum and largest > others.max())


def _check_variety(block: Block, name: str, found: list[str] | list[float], noun: str) -> None:
    if not found:
        raise InputError.of("target.blank", source=block.source, name=name)
    if len(found) == 1:
        raise InputError.of(
            "target.constant", source=block.source, name=name, noun=noun, only=found[0]
        )


def _check_class_count(block: Block, name: str, text: Text, classes: tuple[str, ...]) -> None:
    lone = np.count_nonzero(text.counts == 1)
    if len(classes) > MAX_CLASSES:
        key = "target.many_classes"
    elif lone > _MOST_NUMBERED_CLASSES and 2 * lone > np.count_nonzero(text.codes >= 0):
        key = "target.lone_classes"
    else:
        return
    values = {"count": len(classes), "limit": MAX_CLASSES, "examples": listing(classes, 3)}
    raise InputError.of(key, source=block.source, name=name, **values)


def _choose_positive(sizes: dict[str, int], data: DataSettings) -> int | None:
    classes = list(sizes)
    if len(classes) > 2:
        if data.positive is None and data.task != "anomaly":
            return None
        key = "target.anomaly_classes" if data.task == "anomaly" else "target.positive_classes"
        raise InputError.of(key, classes=listing(classes))
    if data.positive is not None:
        return classes.index(find_name(data.positive, classes, "data.positive", "class"))
    keys = [level_key(label).removeprefix("+") or "+" for label in classes]
    # Among anomalies, 1 beside -1 often means normal.
    if set(keys) == {"0", "1"} or (set(keys) == {"-1", "1"} and data.task != "anomaly"):
        return keys.index("1")
    # M and F are no answer to a question, so a lone letter counts only beside its opposite.
    says = [bool(_YES.fullmatch(key)) - bool(_NO.fullmatch(key)) for key in keys]
    is_word = any(
        word and not (len(key) == 1 and key.isalpha() and key.isascii())
        for word, key in zip(says, keys, strict=True)
    )
    if says[0] != says[1] and (is_word or all(says)):
        return int(says[1] > says[0])
    return int(sizes[classes[1]] <= sizes[classes[0]])


def _class_warnings(sizes: dict[str, int]) -> list[Message]:
    lone = [label for label, size in sizes.items() if size == 1]
    return [message("target.one_row", classes=listing(lone))] if lone else []
