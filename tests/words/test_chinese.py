"""With the language zh, all that a user reads is Chinese, and the stored results are the same."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rfcli import Experiment, InputError
from rfcli.analyses.result import Result
from rfcli.render.figures import fonts
from rfcli.runs.folder import RunFolder
from tests.figures.inspection import inspect
from tests.running import rf

ZH = ("--language", "zh", "--no-figures")
TABLE = ("会员.csv", "--target", "结果", "--trees", "12", "--set", "sweep.repeats=1")
CHINESE = {"figures": {"language": "zh"}}
# What is to be typed, or names a file or a column of one.
_LITERAL = r"rf [ -~]+|\S*[/=_]\S*|\w+(\.\w+)+|--\w+|\brow +.*prediction.*"


def english_in(text):
    text = re.sub(r"<(style|script|pre)\b.*?</\1>|<[^>]*>", "，", text, flags=re.DOTALL)
    text = re.sub(_LITERAL, "，", html.unescape(text), flags=re.ASCII)
    ours = r"\b(?:month|weekday|Mon|Sun|blank|rows?|more|Source|Warning|Error)\b"
    return re.findall(rf"[A-Za-z]{{2,}} [a-z]{{2,}}|{ours}", text, re.ASCII)


@pytest.fixture(autouse=True)
def members(_own_directory):
    random, rows = np.random.default_rng(0), 160
    joined = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D")
    frame = pd.DataFrame({"入会": joined, "年龄": random.normal(40, 9, rows).round(1)})
    frame["城市"] = random.choice(["北京", "上海", "广州", None], rows)
    frame["备注"] = "无"
    frame["结果"] = np.where((joined.day_of_week > 3) ^ (frame["年龄"] > 52), "续费", "流失")
    frame.loc[::9, "年龄"] = np.nan
    frame.loc[:2, "结果"] = None
    frame.to_csv("会员.csv", index=False)
    frame.assign(城市="深圳", 年龄=99).head(20).to_csv("新.csv", index=False)
    return frame


def test_the_search_for_english_finds_it():
    done = rf("data", *TABLE, "--no-figures")
    assert all(english_in(line) for line in (*done.out.splitlines()[:4], done.err))


def test_every_command_speaks_chinese():
    commands = [
        ("data", *TABLE, *ZH),
        ("sweep", *TABLE, *ZH, "--out", "调参"),
        ("sweep", "调参", "--resume"),
        ("train", *TABLE, *ZH, "--set", "model.calibration=platt", "--out", "模型"),
        ("importance", "模型", "--no-figures", "--repeats", "2", "--set", "importance.shap=true"),
        ("predict", "模型", "新.csv", "--no-figures", "--to", "答案.csv"),
        ("report", "模型", "--check"),
        ("runs",),
    ]
    for command in commands:
        done = rf(*command)
        assert done.status == 0 and done.out, done.err
        assert english_in(done.out + done.err) == [], command
    assert "警告：已剔除 3 个目标变量缺失的样本。" in rf(*commands[0]).err
    assert "Saved in" in rf("data", *TABLE, "--no-figures").out


@pytest.mark.parametrize("is_redrawn", [False, True])
def test_the_report_is_chinese_and_the_results_are_those_of_an_english_one(is_redrawn):
    english = rf("report", *TABLE, "--no-figures", "--out", "英文").folder
    done = rf("report", *([english] if is_redrawn else TABLE), *ZH, "--out", "中文")
    page, text = ((done.folder / name).read_text("utf-8") for name in ("report.html", "report.md"))
    assert english_in(done.out + done.err) == english_in(page) == english_in(text) == []
    for words in (
        "已剔除 3 个",
        "“备注”（取值恒定）",
        "入会（星期）",
        "从 周",
        "如果 ",
        "生成日期序号",
    ):
        assert words in page
    assert re.findall('lang="en">(.{9})', page) == ["Benjamini"]  # Works are cited as published.
    for file in english.rglob("*"):
        if file.suffix in (".csv", ".npz", ".txt"):
            assert file.read_bytes() == (done.folder / file.relative_to(english)).read_bytes()
    ours, theirs = (RunFolder.open(run / "train").info for run in (done.folder, english))
    assert ours.keys() == theirs.keys() and ours["warnings"] == theirs["warnings"]


def test_a_note_with_no_translation_is_marked_as_english():
    record = rf("data", *TABLE, "--no-figures").folder / "run.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"translations": 5}))
    page = (rf("report", record, *ZH).folder / "report.html").read_text("utf-8")
    assert '<li lang="en">Dropped 3 rows' in page


@pytest.mark.skipif(not fonts.chinese_family(), reason="no Chinese font")
def test_figures_name_the_parts_of_a_date_in_chinese():
    report, shown = rf("report", *TABLE, *ZH).folder, ""
    for part in ("data", "train", "importance"):
        for plot in Result.open(RunFolder.open(report / part)).plots:
            if plot.name in ("distributions", "tree", "mdi", "dependence"):
                shown += "\n".join(inspect(plot)[0])
    assert english_in(shown) == [] and "入会（星期）" in shown and "周一" in shown


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("train", "没有.csv"), "没有名为 没有.csv 的文件"),
        (("train", "会员.csv"), "请用 --target 指定：“入会”、“年龄”"),
        (("train", "会员.csv", "--target", "结"), "没有名为“结”的列。是否指“结果”？"),
        (("train", *TABLE[:3], "--task", "regression"), "个数据行的“结果”列"),
        (("train", "--trees", "0"), "--trees：model.trees：不能小于 1（当前值：0）。"),
        (("train", "--task", "猜"), "须为 'auto'"),
        (("train", "--set", "model.tres=5"), "是否指 model.trees？"),
        (("train", "--set", "model.kind=树"), "之一"),
        (("train", "坏.yaml"), "坏.yaml 第 2 行：键“seed”重复"),
        (("train", "--out", "会员.csv"), "会员.csv 是文件"),
        (("sweep", "--trees", "0,1"), "不能小于 1"),
        (("sweep", "--max-features", "8,9", "--repeats", "1"), "所有试验都失败了"),
        (("predict", "latest", "新.csv"), "请先运行 rf train"),
    ],
)
def test_errors_are_chinese(arguments, words):
    Path("坏.yaml").write_text("seed: 1\nseed: 2\n")
    done = rf(*arguments, *ZH)
    error = done.err[done.err.index("错误：") :]
    assert done.status == 2 and words in error and english_in(error) == []


def test_a_faulty_config_is_refused_in_its_own_language():
    Path("a.yaml").write_text("figures: {language: zh}\nseed: x\n")
    assert rf("train", "a.yaml").err == "错误：a.yaml 第 2 行：seed：须为整数（当前值：'x'）。\n"
    assert rf("train", "a.yaml", "--language", "en").err.startswith("Error: a.yaml, line 2")
    assert rf("train", "nowhere", "--set", "figures.language=zh").err.startswith("错误：")


def test_python_callers_get_their_experiment_s_language(members):
    study = Experiment(members, "结果", model={"trees": 5}, **CHINESE)
    with pytest.warns(UserWarning, match="已剔除 3 个"):
        result = study.train()
    assert english_in(" ".join([*result.notes, *result.warnings])) == []
    with pytest.raises(InputError, match="缺少模型所需的 1 列"):
        study.predict(members.drop(columns="年龄"))
    with pytest.raises(InputError, match="lacks 1 column"):
        result.model.predict(members.drop(columns="年龄"))
    with pytest.raises(InputError, match="不能小于 1"):
        Experiment(members, "结果", model={"trees": 0}, **CHINESE)
    with pytest.raises(InputError, match="there is no column"):
        Experiment(members, "没有").train()
