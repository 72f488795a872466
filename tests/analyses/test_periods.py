import numpy as np
import pandas as pd

from rfcli import Experiment


def test_each_held_out_period_stands_beside_the_one_before():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"day": np.arange(200) // 2, "x": random.normal(size=200)})
    frame["y"] = 3 * frame["x"] + random.normal(size=200)
    result = Experiment(frame, "y", data={"time": "day"}, model={"trees": 10}).train()
    table, daily = result.tables["over_time"], frame.groupby("day")["y"].mean()
    assert table["time"].tolist() == list(range(75, 100))
    assert np.allclose(table["actual"], daily[75:])
    assert np.allclose(table["previous"][1:], daily[75:99])
    assert "over_time" in result.figures
