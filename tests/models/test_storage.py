import json
import pickle
import tracemalloc
import zipfile
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from rfcli.errors import InputError
from rfcli.models.storage import packing
from rfcli.models.storage.file import load, save
from tests.models.samples import STORABLE, answers, fitted, mixed, storable

model = cache(storable)
X = mixed(rows=20, seed=5).x


def opened(path):
    with np.load(path) as file:
        members = dict(file)
    return json.loads(members.pop("header").tobytes()), members


def rewrite(path, header, members):
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **members)


def places(node):
    """Every (container, key) of a JSON document."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


def is_refused(path):
    """Either the file is refused in one line, or it gives a model that can be used."""
    try:
        predictor = load(path)
    except InputError as error:
        assert "\n" not in str(error)
        return True
    with np.errstate(all="ignore"):
        assert len(answers(predictor, X)) == len(X)
    return False


@pytest.fixture
def path(tmp_path):
    save(model("forest"), tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize("name", STORABLE)
def test_a_loaded_model_answers_alike_and_saves_to_the_same_bytes(name, path):
    save(model(name), path)
    first, loaded = path.read_bytes(), load(path.parent)
    np.testing.assert_array_equal(answers(loaded, X), answers(model(name), X))
    assert (loaded.settings, loaded.schema) == (model(name).settings, model(name).schema)
    for equal in (loaded, storable(name)):
        save(equal, path)
        assert path.read_bytes() == first


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays.arrays(
        arrays.floating_dtypes(endianness="=")
        | arrays.integer_dtypes(endianness="=")
        | arrays.unsigned_integer_dtypes(endianness="=")
        | arrays.boolean_dtypes(),
        arrays.array_shapes(min_dims=2, max_dims=2, min_side=14, max_side=30),
    )
)
def test_packing_keeps_every_bit(array):
    kept = []
    record = packing.pack(array, lambda piece: kept.append(piece) or len(kept) - 1)
    unpacked = packing.unpack(record, kept.__getitem__)
    assert (unpacked.dtype, unpacked.shape) == (array.dtype, array.shape)
    assert unpacked.tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("task", "peer"),
    [("classification", RandomForestClassifier), ("regression", RandomForestRegressor)],
)
def test_the_file_is_a_third_of_a_pickle(task, peer, path):
    sample = mixed(task, 1000)
    save(fitted(sample, trees=10, max_features=1).predictor, path)
    theirs = peer(10, max_features=1, random_state=0).fit(sample.x, sample.y)
    assert path.stat().st_size < len(pickle.dumps(theirs)) / 3


def test_a_newer_format_is_named(path):
    header, members = opened(path)
    rewrite(path, header | {"format": 99}, members)
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load(path)


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_foreign_files_are_refused_and_run_nothing(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    writers = [
        lambda: path.write_bytes(b""),
        lambda: path.write_bytes(pickle.dumps(Trap())),
        lambda: np.savez(path, weights=np.ones(3)),
        lambda: np.savez(path, header=np.array([Trap()])),
        lambda: np.savez(path, header=np.frombuffer(b"[" * 100_000, np.uint8)),
        lambda: rewrite(path, {"rfcli": "model", "format": 1, "predictor": {"part": "Path"}}, {}),
    ]
    for write in writers:
        write()
        assert is_refused(path)
    assert not (path.parent / "sprung").exists()


def test_a_small_file_cannot_claim_much_memory(path):
    header, members = opened(path)
    low = header["predictor"]["fields"]["low"]["array"]
    low |= {"shape": [10**9], "where": "bits", "usual": "usual"}
    rewrite(path, header, members | {"bits": np.zeros(1, np.uint8), "usual": np.zeros(1)})
    bomb = path.with_name("bomb.npz")
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", bytes(10**7))
    tracemalloc.start()
    refused = is_refused(path) and is_refused(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refused
    assert peak < 5e6


def test_damaged_bytes_never_change_the_answers(path):
    sound, random = path.read_bytes(), np.random.default_rng(0)
    for place in random.integers(len(sound), size=60):
        path.write_bytes(sound[:place])
        assert is_refused(path)
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 0x10]) + sound[place + 1 :])
        assert is_refused(path) or np.array_equal(
            answers(load(path), X), answers(model("forest"), X)
        )


@pytest.mark.parametrize("name", STORABLE)
def test_edited_files_give_a_clean_error_or_a_usable_model(name, path):
    save(model(name), path)
    (sound, members), random = opened(path), np.random.default_rng(0)
    odd = [None, -1, 0, 2**62, 1e308, "0", "x", [], {}, [[1]], True]
    refused = 0
    for _ in range(20):
        header = json.loads(json.dumps(sound))
        container, key = (every := places(header))[random.integers(len(every))]
        container[key] = odd[random.integers(len(odd))]
        rewrite(path, header, members)
        refused += is_refused(path)
        member = random.choice([key for key, array in members.items() if len(array)])
        edited = members[member].copy()
        edited.view(np.uint8)[random.integers(edited.nbytes)] = random.integers(256)
        rewrite(path, sound, members | {member: edited})
        refused += is_refused(path)
    assert refused >= 10
