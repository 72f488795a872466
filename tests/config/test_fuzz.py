"""Whatever is in a config, the outcome is a config that can be saved, or an InputError."""

import random
from pathlib import Path

from rfcli.config.overrides import Overrides
from rfcli.config.saving import config_text
from rfcli.config.sources import presets, resolve
from rfcli.config.validation import known_keys
from rfcli.errors import InputError

VALUES = [
    *("", "none", "auto", "true", "0", "-1", "2", "0.5", "1e999", ".nan", "nan", "9" * 5000),
    *("[]", "{}", "[[]]", "[null]", "{a: b}", "{a: [1]}", "[{}]", "[{kind: []}]", "{1: {2: 3}}"),
    *("tree", "stacking", "anomaly", "a,b", ",", "'", '"\\0"', '"\\ud800"', '"\\U99999999"'),
    *("*a", "~nobody/x", "年", "x" * 300, "[a, [b]]", "{kind: stacking, models: [[]]}"),
]
SCRAPS = [*(value.encode() for value in VALUES), *(bytes([byte]) for byte in b"\n\t:-&!|%\xff\0 ")]


def loads(source, sets=()):
    try:
        config = resolve(source, "train", Overrides(sets)).config
    except InputError as error:
        assert 0 < len(str(error)) < 3000
        return False
    assert config_text(config, Path())
    return True


def test_damaged_files(rounds=150):
    chance, outcomes = random.Random(0), set()
    texts = [path.read_bytes() for path in presets().values()]
    for _ in range(rounds):
        text = bytearray(chance.choice(texts))
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(text))
            text[start : start + chance.choice([0, 1, 5])] = chance.choice(SCRAPS)
        Path("a.yaml").write_bytes(text)
        outcomes.add(loads("a.yaml"))
    assert outcomes == {True, False}


def test_odd_values_for_any_key(rounds=300):
    chance, outcomes = random.Random(0), set()
    keys = [*known_keys(), "data", "model", "compare.0", "sweep.grid.trees", "seed.x", "sweep"]
    for _ in range(rounds):
        key, value = chance.choice(keys), chance.choice(VALUES)
        nested = "".join(f"{'  ' * depth}{part}:\n" for depth, part in enumerate(key.split(".")))
        Path("a.yaml").write_text(f"{nested.rstrip()} {value}", encoding="utf-8")
        sets = [f"{chance.choice(keys)}={chance.choice(VALUES)}"][: chance.randrange(2)]
        outcomes.add(loads("a.yaml", sets))
    assert outcomes == {True, False}
