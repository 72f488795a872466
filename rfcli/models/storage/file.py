"""Saving and loading a model: a JSON header that describes its parts, and their arrays."""

import json
import os
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rfcli.arrays import Array
from rfcli.errors import InputError
from rfcli.models.ensemble import Ensemble, ensemble_of
from rfcli.models.predictor import Predictor
from rfcli.models.storage import packing
from rfcli.models.storage.packing import ArrayReader, write_arrays
from rfcli.models.storage.parts import CLASSES, decode, encode
from rfcli.words import message

FORMAT = 2
"""Format 2 added fields with defaults, so a file of format 1 is read as it is."""
MAX_UNPACKED = 16 * 2**30


def save(predictor: Predictor, path: Path) -> None:
    arrays: dict[str, Array] = {}

    def keep(array: Array) -> str:
        name = str(len(arrays))
        arrays[name] = array
        return name

    predictor = replace(predictor, model=ensemble_of(predictor.model) or predictor.model)
    header = {"rfcli": "model", "format": FORMAT, "predictor": encode(predictor, "Predictor", keep)}
    text = json.dumps(header, separators=(",", ":"))
    write_arrays({"header": np.frombuffer(text.encode(), np.uint8), **arrays}, path)


def can_save(predictor: Predictor) -> bool:
    return type(ensemble_of(predictor.model) or predictor.model) in CLASSES.values()


def load(path: str | os.PathLike[str]) -> Predictor:
    """The model in a model.npz, or in the run folder that holds one."""
    path = Path(path)
    if path.is_dir():
        path = path / "model.npz"
    if not path.is_file():
        raise InputError.of("model_file.absent", path=path)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            return _read(ArrayReader(zipfile.ZipFile(file), path.stat().st_size))
        except _Refusal as refusal:
            raise InputError.of("list.placed", place=path, text=refusal.args[0]) from None
        except Exception as error:  # damage can surface as nearly any error
            raise InputError.of("model_file.damaged", path=path) from error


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
        raise _Refusal(message("model_file.newer", found=header["format"], known=FORMAT))
    if unpacked > MAX_UNPACKED:
        raise _Refusal(message("model_file.large", limit=MAX_UNPACKED >> 30))
    predictor = decode(header["predictor"], "Predictor", fetch)
    _validate(predictor)
    return predictor


def _is_array(record: dict[str, Any]) -> bool:
    return isinstance(record.get("array"), dict)


def _validate(predictor: Predictor) -> None:
    """Check that the parts fit together, and then try them on a few rows."""
    schema, model = predictor.schema, predictor.model
    assert schema is not None
    features = len(schema.features)
    model.validate(features)  # type: ignore[attr-defined]
    bags = model.bags if isinstance(model, Ensemble) else None
    if predictor.widths:
        predictor.widths.errors.validate(features)
    if predictor.neighbours and not (
        isinstance(model, Ensemble) and predictor.neighbours.fits(model) and predictor.points
    ):
        raise ValueError("the leaves do not match the trees")
    x = np.repeat([[0.0], [1.0], [np.nan]], features, axis=1)
    scores = predictor.scores(x)
    answers = (predictor.decide(scores), *(predictor.bounds(x, scores) or ()))
    if not (
        predictor.task == schema.task
        and (bags is None or bags.rows == predictor.rows)
        and predictor.positive in (None, 0, 1)
        and schema.positive in (None, *range(len(schema.classes)))
        and (predictor.seen is None or predictor.seen.is_valid)
        and predictor.low.shape == predictor.high.shape == (features,)
        and scores.shape == (3, len(schema.outputs))
        and all(answer.shape == (3,) for answer in answers)
    ):
        raise ValueError("the model does not match the columns it was trained on")
