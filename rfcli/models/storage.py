"""The model file: a JSON header that describes the parts, and the arrays that it names.

A part is a dataclass from a fixed list. Nothing in the file can name any other code.
"""

import json
import os
import types
import typing
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from rfcli.arrays import Array, Bools, Floats, Ints
from rfcli.data.schema import Schema
from rfcli.data.seen import SeenRows
from rfcli.errors import InputError
from rfcli.models import packing
from rfcli.models.archive import ArrayReader, write_arrays
from rfcli.models.calibration import Calibrator, Polyline, Sigmoid
from rfcli.models.crosscheck import SklearnForest
from rfcli.models.ensemble import Ensemble
from rfcli.models.intervals import Widths
from rfcli.models.linear import Linear, Scaling
from rfcli.models.predictor import Predictor
from rfcli.models.settings import ModelSettings
from rfcli.models.stacking import Stack
from rfcli.trees.bags import Bags
from rfcli.trees.trees import Trees

FORMAT = 2
"""Format 2 added fields with defaults, so a file of format 1 is read as it is."""
MAX_UNPACKED = 16 * 2**30

PARTS: dict[str, type] = {
    part.__name__: part
    for part in (
        Predictor, Ensemble, Trees, Bags, Linear, Scaling, Stack,
        Calibrator, Sigmoid, Polyline, Widths, SeenRows,
    )
}  # fmt: skip

_ARRAY_KINDS: dict[Any, str] = {Floats: "f", Ints: "iu", Bools: "b", Array: "biuf"}


def save(predictor: Predictor, path: Path) -> None:
    arrays: dict[str, Array] = {}

    def keep(array: Array) -> str:
        name = str(len(arrays))
        arrays[name] = array
        return name

    header = {"rfcli": "model", "format": FORMAT, "predictor": _encode(predictor, keep)}
    text = json.dumps(header, separators=(",", ":"))
    write_arrays({"header": np.frombuffer(text.encode(), np.uint8), **arrays}, path)


def load(path: str | os.PathLike[str]) -> Predictor:
    """The model in a model.npz, or in the run folder that holds one."""
    path = Path(path)
    if path.is_dir():
        path = path / "model.npz"
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. `rf train` writes one.")
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            return _read(ArrayReader(zipfile.ZipFile(file), path.stat().st_size))
        except _Refusal as refusal:
            raise InputError(f"{path}: {refusal}") from None
        except Exception as error:  # damage can surface as nearly any error
            raise InputError(
                f"{path}: this file is damaged or is not a model from rf. Train the model again."
            ) from error


class _Refusal(Exception):
    """The file may be sound, but this version will not read it."""


def _read(fetch: ArrayReader) -> Predictor:
    unpacked = 0

    def count(record: dict[str, Any]) -> dict[str, Any]:
        nonlocal unpacked
        unpacked += packing.unpacked_bytes(record["array"]) if _is_array(record) else 0
        return record

    header = json.loads(fetch("header").tobytes(), object_hook=count)
    if header["rfcli"] != "model" or type(header["format"]) is not int or header["format"] < 1:
        raise ValueError("not a model's header")
    if header["format"] > FORMAT:
        raise _Refusal(
            f"this model has format {header['format']}, newer than the {FORMAT} that this "
            "version reads. Upgrade rfcli."
        )
    if unpacked > MAX_UNPACKED:
        raise _Refusal(f"this model would take more than {MAX_UNPACKED >> 30} GiB of memory.")
    predictor = _decode(header["predictor"], fetch)
    predictor.validate()
    return predictor


def _is_array(record: dict[str, Any]) -> bool:
    return isinstance(record.get("array"), dict)


def _encode(value: Any, keep: Callable[[Array], str]) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": packing.pack(value, keep)}
    if isinstance(value, tuple):
        return [_encode(each, keep) for each in value]
    if isinstance(value, ModelSettings):
        return {"settings": value.model_dump(mode="json")}
    if isinstance(value, Schema):
        return {"schema": value.to_json()}
    if isinstance(value, SklearnForest):
        value = value.as_ensemble()
    if type(value) in PARTS.values():
        own = {f.name: _encode(getattr(value, f.name), keep) for f in fields(value) if f.init}
        return {"part": type(value).__name__, "fields": own}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, fetch: ArrayReader) -> Any:
    if isinstance(value, list):
        return tuple(_decode(each, fetch) for each in value)
    if not isinstance(value, dict):
        return value
    if _is_array(value):
        return packing.unpack(value["array"], fetch)
    if "settings" in value:
        return ModelSettings.model_validate(value["settings"])
    if "schema" in value:
        return Schema.from_json(value["schema"])
    part = PARTS[value["part"]]
    own = {name: _decode(each, fetch) for name, each in value["fields"].items()}
    if not all(_conforms(each, _hints(part)[name]) for name, each in own.items()):
        raise TypeError(f"a field of {part.__name__} has the wrong type")
    return part(**own)


_hints = cache(typing.get_type_hints)


def _conforms(value: Any, hint: Any) -> bool:
    """Whether a value is of the type that its field declares."""
    origin, choices = typing.get_origin(hint), typing.get_args(hint)
    if hint in _ARRAY_KINDS:
        return isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS[hint]
    if origin in (typing.Union, types.UnionType):
        return any(_conforms(value, choice) for choice in choices)
    if origin is typing.Literal:
        return isinstance(value, str) and value in choices
    if origin is tuple:
        return isinstance(value, tuple) and all(_conforms(each, choices[0]) for each in value)
    return isinstance(value, int | float if hint is float else hint)
