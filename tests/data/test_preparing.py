"""The keys that get a table ready: transpose, join, missing, where, fill, relabel and use."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from rfcli.errors import InputError
from tests.data.tables import apply, column, load, mixed, read, saved, train, with_target
from tests.running import rf

TABLE = mixed()
RANDOM = np.random.default_rng(0)
SITES = pd.DataFrame(
    {"site": range(1, 21), "soil": ["clay", "sand"] * 10, "y": ["wet", "dry"] * 10}
)
PLOTS = pd.DataFrame({"site": np.arange(1, 22).repeat(3), "depth": RANDOM.random(63).round(3)})


def joined(plots=PLOTS, sites=SITES, split=None, **join):
    return load(plots, split, join={"path": saved(sites, "sites.csv"), "key": "site"} | join)


def configured(**data):
    content = {"data": data, "model": {"trees": 20}}
    return saved(yaml.safe_dump(content, allow_unicode=True), "run.yaml")


def test_a_join_counts_its_matches_and_keeps_a_key_on_one_side():
    dataset = joined(split={"test": 0.3})
    assert "Joined sites.csv: 60 of 63 rows matched. The rest, such as '21'" in dataset.notes[1]
    assert dataset.schema.features == ("depth", "soil") and dataset.group == "site"
    sites = [set(PLOTS["site"][sample.row - 1]) for sample in (dataset.train, dataset.test)]
    assert sites[0].isdisjoint(sites[1]) and len(sites[0] | sites[1]) == 20


def test_a_join_never_multiplies_rows():
    with pytest.raises(InputError, match="2 rows for the key '1', so joining it would multiply"):
        joined(sites=pd.concat([SITES, SITES[:1]]))


def test_a_key_may_only_start_with_the_other():
    plots = PLOTS.assign(site=[f"{site:02} north" for site in PLOTS["site"]])
    with pytest.raises(InputError, match=r"no key.*data\.join\.0\.match to start"):
        joined(plots)
    assert column(joined(plots, match="start"), "soil") == SITES["soil"].repeat(3).tolist()


def test_a_key_of_two_columns_with_names_of_their_own():
    rain = pd.DataFrame({"place": [*"aabb"], "half": [1, 2, 1, 2], "rain": [1.5, 2.5, 3.5, 4.5]})
    table = pd.DataFrame({"town": [*"baab"], "term": [2, 1, 2, 1], "y": [*"uuvv"]})
    join = {"path": saved(rain, "rain.csv"), "key": {"town": "place", "term": "half"}}
    assert column(load(table, join=join), "rain") == [4.5, 1.5, 2.5, 3.5]


def test_a_joined_table_has_its_own_decimal_mark():
    sites = SITES.assign(clay=SITES["site"] / 8).to_csv(index=False, sep=";", decimal=",")
    assert column(joined(sites=sites), "clay")[:4] == [0.125] * 3 + [0.25]


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ({"city": ["Zürich", "São Paulo"]}, "city != 'Paris, TX'"),
        ({"city": "Zürich", "age": {"min": 30, "max": 64}}, "city == 'Zürich' and 30 <= age <= 64"),
        ({"joined": {"min": "2024-01-01"}}, "joined >= '2024'"),
        ({"age": [None]}, "age != age"),
    ],
)
def test_where_keeps_rows(where, query):
    dataset = load(TABLE, where=where)
    assert (dataset.train.row - 1).tolist() == TABLE.query(query).index.tolist()
    assert dataset.left_out == {"where": len(TABLE) - len(dataset.train)}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"where": {"city": "Zurich"}}, "no row has 'Zurich'.*'Zürich'"),
        ({"where": {"age": {"min": 200}}}, "leaves no row"),
        ({"where": {"age": {"min": "old"}}}, "needs numbers, or dates"),
        ({"where": {"citty": "Zürich"}}, "Did you mean 'city'"),
        ({"fill": {"height": 0}}, "data.fill.*'height'"),
        ({"relabel": {"a": ["yes"], "b": ["yes", "no"]}}, "fits two labels"),
        ({"target": "age", "relabel": {"a": {"max": 30}, "b": {"min": 50}}}, "fits no range"),
        ({"use": ["height"]}, "data.use.*'height'"),
    ],
)
def test_slips_in_the_keys_are_named(keys, message):
    with pytest.raises(InputError, match=message):
        load(TABLE, **keys)


def test_missing_comes_before_where_and_fill_after_it():
    table = pd.DataFrame({"v": [99, 1.5, None, 2.5, 99], "w": [1, 2, 3, None, 99], "y": [*"ababa"]})
    assert column(load(table, missing=[99], fill=0), "w") == [1, 2, 3, 0, 0]
    assert column(load(table, missing={"v": [99]}, fill={"v": -1})) == [-1, 1.5, -1, 2.5, -1]
    table.loc[1, "y"] = "a"
    assert column(load(table, missing=[99], fill=5, where={"v": {"min": 1}})) == [1.5, 2.5]


def test_one_value_fills_neither_text_nor_the_target():
    table = pd.DataFrame(
        {"v": [1.5, None, 2, 3], "t": ["a", None, "b", "b"], "y": [1.5, 2, 3, None]}
    )
    dataset = load(table, fill=0)
    assert column(dataset) == [1.5, 0, 2] and np.isnan(dataset.train.x[1, 1])


def test_relabel_by_values_and_by_ranges():
    table = with_target(["T13", "T18", None, "other"] * 3)
    labels = column(load(table, relabel={"abnormal": ["T13", "T18"], "normal": [None]}), "y")
    assert labels[:4] == ["abnormal", "abnormal", "normal", "other"]
    dataset = load(with_target([3, 6, 7, 8] * 3), relabel={"high": {"min": 7}, "low": {"max": 6}})
    assert column(dataset, "y")[:4] == ["low", "low", "high", "high"]


def test_use_names_the_only_features():
    assert load(TABLE, use=["age", "city"]).schema.features == ("city", "age")


def test_predict_replays_the_preparation_but_keeps_every_row():
    plots = PLOTS.assign(depth=PLOTS["depth"].mask(PLOTS.index % 4 == 0, 99))
    saved(plots), saved(SITES, "sites.csv")
    config = configured(
        path="t.csv", target="y", join={"path": "sites.csv", "key": "site"}, missing=[99], fill=0,
        where={"site": {"max": 16}}, relabel={"soaked": ["wet"]},
    )  # fmt: skip
    assert rf("train", config, "--no-figures").status == 0
    done = apply(pd.DataFrame({"site": [17, 17, 17, 18], "depth": [99, None, 0, 0.5]}))
    answers = read(done)
    assert answers["prediction"].tolist() == ["soaked"] * 3 + ["dry"]
    assert answers["p_soaked"][:3].nunique() == 1 and not any(answers["outside"])
    assert "4 of 4 rows matched" in done.out


def test_the_run_records_the_keys_and_the_report_follows_the_rows():
    saved(PLOTS), saved(SITES, "sites.csv")
    keys = {"join": {"path": "sites.csv", "key": "site"}, "where": {"site": {"min": 3}}}
    folder = rf("report", configured(path="t.csv", target="y", **keys), "--no-figures").folder
    page = (folder / "report.md").read_text("utf-8")
    assert re.search("63 rows.*sites.csv.* 60 .* 6 outside.* 3 with no target, and used 54", page)
    again = rf("data", folder / "config.yaml", "--no-figures").folder
    facts = [json.loads((own / "run.json").read_text("utf-8")) for own in (folder, again)]
    assert facts[0]["data_hash"] == facts[1]["data_hash"]


@pytest.mark.parametrize("is_turned", [True, False])
def test_samples_in_columns_with_their_labels_in_another_file(is_turned):
    names, status = [f"GSM{number}" for number in range(24)], ["ill", "well"] * 12
    genes = pd.DataFrame(RANDOM.normal(size=(6, 24)).round(3), [*"ABCDEF"], names)
    genes.loc["C"] += 9 * (np.array(status) == "ill")
    saved(genes.rename_axis("gene").to_csv(sep="\t"), "genes.tsv")
    saved(pd.DataFrame({"sample": names, "status": status})[::-1], "labels.csv")
    join = {"path": "labels.csv", "key": {"gene": "sample"}}
    config = configured(path="genes.tsv", transpose=True, join=join, target="status")
    assert rf("train", config, "--no-figures").status == 0
    new = genes.iloc[:, :4].rename_axis("gene") + 0.01
    answers = read(apply((new if is_turned else new.T.rename_axis("gene")).to_csv()))
    assert answers["gene"].tolist() == names[:4] and answers["prediction"].tolist() == status[:4]


def test_three_sheets_of_one_workbook():
    with pd.ExcelWriter("t.xlsx") as writer:
        SITES.to_excel(writer, sheet_name="sites", index=False)
        wetness = PLOTS["depth"] + PLOTS["site"] % 2 * 5
        PLOTS.assign(depth=wetness).to_excel(writer, sheet_name="plots", index=False)
        pd.DataFrame({"site": ["A1", "A2"], "depth": [5.5, None]}).to_excel(
            writer, sheet_name="unknown", index=False
        )
    join = "data.join={sheet: sites, key: site}"
    train(
        Path("t.xlsx"), "--sheet", "plots", "--set", join, "--set", "data.fill=0", "--use", "depth"
    )
    assert apply(Path("t.xlsx"), "--sheet", "unknown", "--to", "answers.csv").status == 0
    assert pd.read_csv("answers.csv").to_numpy().tolist() == [["A1", "wet"], ["A2", "dry"]]
