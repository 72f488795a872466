"""Arrays in an .npz file: shrunk exactly and quickly, and read back without trust.

General compression takes longer than fitting the forest.
"""

import math
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rfcli.arrays import Array
from rfcli.files import replacing

SMALL = 256
"""An array with fewer elements is stored as it is."""

_NARROW = [np.dtype(name) for name in ("u1", "i1", "u2", "i2", "u4", "i4")]


def pack(array: Array, keep: Callable[[Array], str]) -> dict[str, Any]:
    """Describe an array in JSON, handing its pieces to `keep`, which returns a name for each.

    Where one value is common, as the threshold of leaves is, a bit per element says where the
    others stand: 7 0 0 2 0 becomes the usual value 0, the bits 10010 and the values 7 2.
    """
    flat = np.ascontiguousarray(array).reshape(-1)
    record: dict[str, Any] = {"dtype": flat.dtype.name, "shape": list(array.shape)}
    if len(flat) >= SMALL:
        bits = flat.view(f"u{flat.itemsize}")  # so that NaN equals NaN, and -0.0 is not 0.0
        probe = _probe(bits)
        values, counts = np.unique(probe, return_counts=True)
        if counts.max() >= len(probe) / 4:
            usual = values[[counts.argmax()]]
            differs = bits != usual
            record |= {"usual": keep(usual.view(flat.dtype)), "where": keep(np.packbits(differs))}
            flat = flat.compress(differs)
        flat = _narrowed(flat)
    return record | {"values": keep(flat)}


def _probe(flat: Array) -> Array:
    """About a thousand elements. An odd step meets left and right children alike."""
    return flat[:: len(flat) // 1000 | 1]


def _narrowed(flat: Array) -> Array:
    """The same numbers in the smallest type that holds them exactly."""
    if not len(flat) or flat.dtype.kind == "b":
        return flat
    low, high = flat.min(), flat.max()
    types = [each for each in _NARROW if np.iinfo(each).min <= low and high <= np.iinfo(each).max]
    for narrow in [*types[:1], np.dtype("f4")] if flat.dtype.kind == "f" else types[:1]:
        if (
            narrow.itemsize < flat.itemsize
            and _holds(_probe(flat), narrow)
            and _holds(flat, narrow)
        ):
            return flat.astype(narrow)
    return flat


def _holds(flat: Array, narrow: np.dtype[Any]) -> bool:
    if flat.dtype.kind != "f":
        return True
    bits = f"u{flat.itemsize}"
    with np.errstate(all="ignore"):
        return np.array_equal(flat.astype(narrow).astype(flat.dtype).view(bits), flat.view(bits))


def _shape(record: dict[str, Any]) -> list[int]:
    shape = record["shape"]
    if len(shape) > 4 or not all(type(size) is int and 0 <= size < 2**40 for size in shape):
        raise ValueError("not the shape of an array")
    return shape


def unpacked_bytes(record: dict[str, Any]) -> int:
    return math.prod(_shape(record)) * np.dtype(record["dtype"]).itemsize


def unpack(record: dict[str, Any], fetch: Callable[[str], Array]) -> Array:
    """The array that `pack` described. Its size is bounded by that of its pieces."""
    dtype, shape = np.dtype(record["dtype"]), _shape(record)
    if dtype.kind not in "biuf":
        raise ValueError("not an array of numbers")
    values = fetch(record["values"])
    if "where" not in record:
        return values.astype(dtype).reshape(shape)
    where, size = fetch(record["where"]), math.prod(shape)
    if len(where) != (size + 7) // 8:
        raise ValueError("an array's pieces differ in length")
    flat = np.full(size, fetch(record["usual"])[0], dtype)
    flat[np.flatnonzero(np.unpackbits(where, count=size).view(bool))] = values
    return flat.reshape(shape)


def write_arrays(arrays: Mapping[str, Array], path: Path) -> None:
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")  # dated 1980, so equal arrays give equal files
            entry.create_system = 3
            with archive.open(entry, "w", force_zip64=True) as member:
                header = np.lib.format.header_data_from_array_1_0(array)
                np.lib.format.write_array_header_1_0(member, header)
                member.write(array.data.cast("B"))


class ArrayReader:
    """Hands out each array once, and never more bytes than the file itself has."""

    def __init__(self, archive: zipfile.ZipFile, file_size: int) -> None:
        entries = archive.infolist()
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise ValueError("compressed")
        if sum(max(entry.file_size, entry.compress_size) for entry in entries) > file_size:
            raise ValueError("its parts are larger than the whole")
        self._archive = archive
        self._unread = {entry.filename: entry for entry in entries}

    def __call__(self, name: str) -> Array:
        with self._archive.open(self._unread.pop(f"{name}.npy")) as member:
            if np.lib.format.read_magic(member) != (1, 0):
                raise ValueError("an unknown kind of array")
            _, _, dtype = np.lib.format.read_array_header_1_0(member)
            if dtype.kind not in "biuf":
                raise ValueError("not an array of numbers")
            # The length is that of the bytes present, whatever the header claims.
            return np.frombuffer(member.read(), dtype)
