"""Small tables for the tests, and a short way to load them."""

from pathlib import Path

import numpy as np
import pandas as pd

from rfcli.data.dataset import load_dataset
from rfcli.data.settings import DataSettings, SplitSettings
from tests.running import rf


def mixed(rows=60):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D")
    return pd.DataFrame(
        {
            "city": random.choice(["Zürich", "São Paulo", "Paris, TX"], rows),
            "amount": random.normal(2000, 1500, rows).round(2),
            "joined": days.strftime("%Y-%m-%d"),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.integers(18, 80, rows)),
            "y": random.choice(["yes", "no"], rows),
        }
    )


def chinese(rows=80):
    random = np.random.default_rng(1)
    income = random.normal(5000, 900, rows).round(1)
    return pd.DataFrame(
        {
            "编号": [f"{number:04}" for number in range(rows)],
            "年龄": random.integers(18, 70, rows),
            "收入": income,
            "城市": random.choice(["北京", "上海", "广州"], rows),
            "类别": np.where(income > 5000, "高收入", "低收入"),
        }
    )


def saved(content, name="t.csv"):
    """Write a frame, text or bytes into the working directory."""
    path = Path(name)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(content, split=None, **data):
    path = content if isinstance(content, Path) else saved(content)
    settings = DataSettings(**{"path": path, "target": "y"} | data)
    return load_dataset(settings, SplitSettings(**split or {"test": 0}))


def with_column(cells, name="v"):
    """A table with these cells, a harmless feature and a target."""
    count = np.arange(len(cells))
    return pd.DataFrame({name: cells, "other": count % 3 + 0.5, "y": np.where(count % 2, "a", "b")})


def summary(dataset, name):
    return dataset.columns.set_index("column").loc[name]


def with_target(cells):
    return pd.DataFrame({"v": np.arange(len(cells)) % 7 + 0.5, "y": cells})


def assert_same(dataset, expected):
    assert dataset.schema.features == expected.schema.features
    assert np.array_equal(dataset.train.x, expected.train.x, equal_nan=True)
    assert np.array_equal(dataset.train.y, expected.train.y)
    assert np.array_equal(dataset.train.row, expected.train.row)


def column(dataset, name="v"):
    return dataset.frame(dataset.train)[name].tolist()


def train(table, *options, target="y"):
    path = table if isinstance(table, Path) else saved(table)
    done = rf("train", path, "--target", target, "--trees", 20, "--no-figures", *options)
    assert done.status == 0, done.err
    return done


def apply(table, *options):
    path = table if isinstance(table, Path) else saved(table, "new.csv")
    return rf("predict", "latest", path, "--no-figures", *options)


def read(done, name="predictions"):
    return pd.read_csv(done.folder / f"{name}.csv", dtype=str, keep_default_na=False)
