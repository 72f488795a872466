"""Damaged tables give a dataset or an `InputError`, and nothing else."""

import gzip
import io
import random
import warnings
import zipfile

import pytest

from rfcli.data.replay import Replay
from rfcli.data.settings import DataSettings
from rfcli.errors import InputError
from tests.data.tables import load, mixed, saved

SCRAPS = [
    *(
        b",",
        b";",
        b'"',
        b"\n",
        b"\r",
        b"\t",
        b" ",
        b"\0",
        b"\xff\xfe",
        b"\xe5\xb9",
        b"\x1a",
        b"\x0c",
    ),
    *(b"-", b"e999", b"inf", b"9" * 25, b"True", b"%", b"NA", b"/", b":", b"y", b"<", b"Total"),
]


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 6])):
        start = chance.randrange(len(data) + 1)
        stop = start + chance.choice([0, 0, 1, 1, 4, 40, 10**6])
        data[start:stop] = chance.choice([*SCRAPS, b"", data[: chance.randrange(30)]])
    return bytes(data)


def with_damaged_member(book, chance):
    source, packed = zipfile.ZipFile(io.BytesIO(book)), io.BytesIO()
    victim = chance.choice([*source.namelist(), *["xl/worksheets/sheet1.xml"] * 9])
    with zipfile.ZipFile(packed, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, damaged(data, chance) if name == victim else data)
    return packed.getvalue()


def damaged_files(form, count, seed=0):
    table, chance, book = mixed(12), random.Random(seed), io.BytesIO()
    table.to_excel(book, index=False)
    text, parquet = table.to_csv(index=False).encode(), table.to_parquet()
    makers = {
        "csv": lambda: damaged(text, chance),
        "semicolons": lambda: damaged(table.to_csv(sep=";", decimal=",").encode("cp1252"), chance),
        "utf-16": lambda: damaged(text.decode().encode("utf-16"), chance),
        "gzip": lambda: damaged(gzip.compress(text, mtime=0), chance),
        "parquet": lambda: damaged(parquet, chance),
        "xlsx": lambda: with_damaged_member(book.getvalue(), chance),
    }
    return (makers[form]() for _ in range(count))


def is_read(content, schema):
    """Whether it loads for training. It is put through prediction's reader either way."""
    path = saved(content)
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            replay = Replay.of(schema, path, DataSettings(), "--sheet")
            for block in replay.blocks():
                assert replay.encode(block)[0].shape == (block.rows, len(schema.features))
        except InputError:
            pass
        try:
            dataset = load(path, {"test": 0.25})
        except InputError:
            return False
        return len(dataset.frame(dataset.train)) > 0 and len(dataset.columns) > 1


@pytest.mark.parametrize(
    ("form", "count"),
    [("csv", 120), ("semicolons", 40), ("utf-16", 20), ("gzip", 10), ("parquet", 20), ("xlsx", 20)],
)
def test_only_clean_errors(form, count):
    schema = load(mixed(12)).schema
    outcomes = [is_read(content, schema) for content in damaged_files(form, count)]
    assert not all(outcomes) and (any(outcomes) or form != "csv")
