"""Between objects and the header of a model file, by the types that `format.toml` writes down.

Nothing in a file can name any code but the classes listed here.
"""

import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rfcli.arrays import Array
from rfcli.data.columns import Choice, Cleaning, Column
from rfcli.data.schema import Schema
from rfcli.data.seen import SeenRows
from rfcli.models.ensemble import Ensemble
from rfcli.models.kinds.blend import Blend
from rfcli.models.kinds.linear import Linear, Scaling
from rfcli.models.kinds.stacking import Stack
from rfcli.models.neighbours import Neighbours
from rfcli.models.postprocess.calibration import Calibrator, Polyline, Sigmoid
from rfcli.models.postprocess.intervals import Widths
from rfcli.models.predictor import Predictor
from rfcli.models.settings import ModelSettings
from rfcli.models.storage import packing
from rfcli.task import TASKS
from rfcli.trees.bags import Bags
from rfcli.trees.trees import Trees

CLASSES: dict[str, type] = {
    "Predictor": Predictor, "Ensemble": Ensemble, "Trees": Trees, "Bags": Bags, "Linear": Linear,
    "Scaling": Scaling, "Stack": Stack, "Blend": Blend,
    "Calibrator": Calibrator, "Sigmoid": Sigmoid,
    "Polyline": Polyline, "Widths": Widths, "SeenRows": SeenRows, "Neighbours": Neighbours,
    "Schema": Schema, "Column": Column, "Cleaning": Cleaning, "Choice": Choice,
}  # fmt: skip
"""By their stored names."""
ATTRIBUTES: dict[tuple[str, str], str] = {}
"""By part and stored field, the attribute that holds it, where that has another name."""

_FORMAT = tomllib.loads(Path(__file__).with_name("format.toml").read_text(encoding="utf-8"))
FIELDS: dict[str, dict[str, Any]] = _FORMAT["parts"] | _FORMAT["records"]
_PLAIN: dict[str, tuple[type, ...]] = {
    "text": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,),
    "null": (type(None),),
}  # fmt: skip
_ARRAY_KINDS = {"floats": "f", "integers": "iu", "booleans": "b", "numbers": "biuf"}

Type = str | list[Any]


def encode(value: Any, declared: Type, keep: Callable[[Array], str]) -> Any:
    """The value as JSON. `keep` stores an array, and returns a name for it."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(declared, list):
        return [encode(each, own, keep) for each, own in _items(value, declared)]
    if isinstance(value, np.ndarray):
        return {"array": packing.pack(value, keep)}
    if declared == "settings":
        return {"settings": value.model_dump(mode="json")}
    if declared == "task":
        return value.name
    for name in declared.split(" | "):
        if type(value) is CLASSES.get(name):
            own = {
                key: encode(getattr(value, ATTRIBUTES.get((name, key), key)), of_key, keep)
                for key, of_key in FIELDS[name].items()
            }
            if name in _FORMAT["parts"]:
                return {"part": name, "fields": own}
            return {"schema": own} if name == "Schema" else own
    return value.item() if isinstance(value, np.generic) else value


def decode(value: Any, declared: Type, fetch: Callable[[str], Array]) -> Any:
    """The inverse of `encode`. Whatever is not of the declared type raises an error."""
    if isinstance(declared, list):
        return tuple(decode(each, own, fetch) for each, own in _items(value, declared))
    for name in declared.split(" | "):
        if type(value) in _PLAIN.get(name, ()) or (isinstance(value, str) and name == f"'{value}'"):
            return value
        if name == "task":
            return TASKS[value]
        if not isinstance(value, dict):
            continue
        if name == "settings":
            return ModelSettings.model_validate(value["settings"])
        if name in _ARRAY_KINDS and np.dtype(value["array"]["dtype"]).kind in _ARRAY_KINDS[name]:
            return packing.unpack(value["array"], fetch)
        if name in _FORMAT["records"]:
            return _built(name, value["schema"] if name == "Schema" else value, fetch)
        if name in _FORMAT["parts"] and value["part"] == name:
            return _built(name, value["fields"], fetch)
    raise TypeError(f"not {declared}")


def _built(name: str, stored: dict[str, Any], fetch: Callable[[str], Array]) -> Any:
    own = {
        ATTRIBUTES.get((name, key), key): decode(value, FIELDS[name][key], fetch)
        for key, value in stored.items()
    }
    return CLASSES[name](**own)


def _items(values: Any, declared: list[Any]) -> Iterator[tuple[Any, Type]]:
    if not isinstance(values, list | tuple):
        raise TypeError("not a list")
    return zip(values, declared * len(values) if len(declared) == 1 else declared, strict=True)
