"""Generated data: a population, plus label noise and noise features."""

from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from rfcli.arrays import Array, Floats, Ints
from rfcli.data.names import find_name
from rfcli.data.sample import Sample
from rfcli.data.schema import Schema
from rfcli.data.settings import NO_GROUP, DataSettings
from rfcli.data.synthetic import POPULATIONS, Points
from rfcli.errors import InputError
from rfcli.io.limits import check_shape
from rfcli.randomness import stream
from rfcli.survival import round_times
from rfcli.task import ANOMALY, CLASSIFICATION, COMPANION_KEYS, REGRESSION, SURVIVAL, TASKS
from rfcli.words import message

TARGET = "y"
_SHAPE_KEYS = ("noise", "imbalance", "features", "informative", "redundant", "classes")
_TABLE_KEYS = (
    *("sheet", *COMPANION_KEYS, "id", "weight", "group", "time", "categorical"),
    *("transpose", "join", "missing", "where", "fill", "relabel"),
)


def draw_sample(data: DataSettings, seed: int, rows: int) -> Sample:
    """`rows` fresh rows. Every seed draws from the same population."""
    return generate(data.model_copy(update={"seed": seed % 2**32, "rows": rows}))[1]


def generate(data: DataSettings) -> tuple[Schema, Sample]:
    for key in _TABLE_KEYS:
        if getattr(data, key) and (key, data.group) != ("group", NO_GROUP):
            raise InputError.of("generator.table_key", key=key)
    find_name(data.target or TARGET, [TARGET], "data.target")
    check_shape(message("generator.source"), data.rows, (data.features or 2) + data.noise_features)
    x, y = _draw_points(data)
    names = [f"x{number + 1}" for number in range(x.shape[1])]
    names += [f"noise{number + 1}" for number in range(data.noise_features)]
    x = np.column_stack([x, *(_noise_column(data, at) for at in range(data.noise_features))])
    dropped = {find_name(name, names, "data.drop") for name in data.drop}
    used = {find_name(name, names, "data.use") for name in data.use} or set(names)
    kept = [at for at, name in enumerate(names) if name in used - dropped]
    if not kept:
        raise InputError.of("generator.no_feature")
    schema = _describe_target(Schema.of_numbers([names[at] for at in kept]), data, y)
    if not schema.task.is_supervised:
        y = (y == int(schema.classes[1])).astype(np.intp)
    return schema, schema.sample(x[:, kept], y, row=np.arange(1, data.rows + 1))


def _draw_points(data: DataSettings) -> Points:
    name = data.generator or "rectangle"
    population = POPULATIONS[name]
    takes = population.__kwdefaults__ or {}
    options = {key: value for key in _SHAPE_KEYS if (value := getattr(data, key)) is not None}
    if extra := sorted(options.keys() - takes.keys()):
        raise InputError.of("generator.unknown_key", key=extra[0], name=name, keys=", ".join(takes))
    if "label_noise" in takes and data.label_noise is not None:
        return population(data.rows, data.seed, label_noise=data.label_noise, **options)
    x, y = population(data.rows, data.seed, **options)
    if data.label_noise and y.dtype.kind == "f":
        raise InputError.of("generator.no_classes", name=name)
    return x, _mislabel(y, data.label_noise, data.seed) if data.label_noise else y


def _mislabel(y: Ints, share: float, seed: int) -> Ints:
    random = stream(seed, "label noise")
    classes = int(y.max()) + 1
    other = (y + random.integers(1, classes, len(y))) % classes
    return np.where(random.random(len(y)) < share, other, y)


def _noise_column(data: DataSettings, position: int) -> Floats:
    if data.seed == 42 and position < 2:
        # The columns of the classic moons experiment. Every other draw needs fresh noise.
        return RandomState(7 + position).normal(size=data.rows)
    return stream(data.seed, "noise feature", position).normal(size=data.rows)


def _describe_target(schema: Schema, data: DataSettings, y: Array) -> Schema:
    natural = REGRESSION if y.dtype.kind == "f" else CLASSIFICATION
    if data.generator == "lifetimes":
        natural, schema = SURVIVAL, replace(schema, event="event", horizons=round_times(y))
    count = max(int(y.max()) + 1, 2) if natural.has_labels else 0
    task = TASKS.get(data.task, natural)
    if task != natural and (task, count) != (ANOMALY, 2):
        raise InputError.of("generator.task", natural=natural, task=task)
    classes = tuple(str(code) for code in range(count))
    positive = None
    if count == 2:
        positive = classes.index(find_name(data.positive or "1", classes, "data.positive", "class"))
    if not task.is_supervised and positive == 0:
        classes, positive = classes[::-1], 1
    return replace(schema, target=TARGET, task=task, classes=classes, positive=positive)
