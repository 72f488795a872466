"""Files written by earlier versions must go on giving the answers that they gave.

After a change of format, `python -m tests.models.test_stored_files` adds the missing files.
No file is ever rewritten.
"""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from rfcli.models.storage import parts
from rfcli.models.storage.file import FORMAT, load, save
from rfcli.trees.bags import Bags
from tests.models.samples import STORABLE, answers, storable

STORED = Path(__file__).with_name("stored")
CURRENT = STORED / f"format{FORMAT}"
ROWS = np.array([[0.3, -1, 0], [-0.8, np.nan, 1], [1.5, 0.4, np.nan], [np.inf, -2, 3], [-2, 1, 2]])


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/*.npz")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_stored_file_gives_its_recorded_answers(path):
    recorded = json.loads(path.with_name("answers.json").read_text())
    np.testing.assert_allclose(
        answers(load(path), ROWS), recorded[path.stem], rtol=1e-9, atol=1e-12
    )


def test_the_current_format_has_a_file_with_every_part():
    content = b"".join(path.read_bytes() for path in CURRENT.glob("*.npz"))
    keys = [key for own in parts.FIELDS.values() for key in own]
    absent = {key for key in keys if f'"{key}":'.encode() not in content}
    tagged = [name for name in parts.FIELDS if f'"part":"{name}"'.encode() in content]
    assert absent <= set(parts.FIELDS["Choice"])
    assert set(parts.FIELDS) - set(tagged) == {"Schema", "Column", "Cleaning", "Choice"}


def test_the_written_format_leaves_no_field_of_a_class_unsaved():
    for name, own in parts.FIELDS.items():
        stored = {parts.ATTRIBUTES.get((name, key), key) for key in own}
        kept = {field.name for field in fields(parts.CLASSES[name]) if field.init}
        assert stored == kept - {"validation", "tried"}  # Those are about the training rows.


def test_the_bags_that_a_stored_model_draws_again_never_change():
    drawn = [Bags(7, 8, *options).counts(range(2, 4)).tolist() for options in ((), (False, 0.5))]
    assert drawn == [
        [[1, 2, 1, 2, 0, 0, 1, 1], [0, 0, 2, 1, 1, 2, 2, 0]],
        [[0, 0, 1, 1, 1, 0, 1, 0], [1, 0, 1, 0, 1, 0, 0, 1]],
    ]


if __name__ == "__main__":
    CURRENT.mkdir(exist_ok=True)
    path = CURRENT / "answers.json"
    recorded = json.loads(path.read_text()) if path.exists() else {}
    for name in STORABLE.keys() - recorded.keys():
        predictor = storable(name)
        save(predictor, CURRENT / f"{name}.npz")
        recorded[name] = answers(predictor, ROWS).tolist()
    path.write_text(json.dumps(recorded) + "\n")
