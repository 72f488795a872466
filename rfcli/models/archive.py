"""An .npz file of flat arrays, written the same way every time and read without trust."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from rfcli.arrays import Array
from rfcli.files import replacing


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
