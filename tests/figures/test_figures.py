import re
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager

from rfcli.analyses.contents import Draft
from rfcli.analyses.result import Result
from rfcli.render.figures import fonts, theme
from rfcli.render.figures.rendering import painted, render
from rfcli.render.figures.settings import FigureSettings
from rfcli.runs.folder import RunFolder
from rfcli.runs.tables import MAX_POINTS, labels
from rfcli.words import Words
from tests.figures.inspection import inspect, plots_of, shown_texts
from tests.report import examples
from tests.running import rf, start_rf

DOCS = Path(__file__).parents[2] / "docs" / "figures.md"
needs_chinese_font = pytest.mark.skipif(not fonts.chinese_family(), reason="no Chinese font")


def plot_named(name, example=examples.two_classes, **settings):
    return next(plot for plot in plots_of(example(), **settings) if plot.name == name)


@pytest.mark.parametrize(
    ("example", "language", "expected"),
    [
        (examples.two_classes, "en", "bootstrap roc tree shap selection importance_groups"),
        (examples.many_classes, "en", "confusion_matrix sweep_heatmap importance_classes"),
        (examples.quantity, "zh", "residuals intervals coefficients sweep_settings regions"),
        (examples.anomalies, "zh", "anomalies data sweep_trees"),
    ],
)
def test_no_text_is_cut_off_or_collides(example, language, expected):
    plots = plots_of(example(), language=language)
    assert set(expected.split()) <= {plot.name for plot in plots}
    assert [fault for plot in plots for fault in inspect(plot)[1]] == []
    documented = set(re.findall(r"`(\w+)`", DOCS.read_text(encoding="utf-8")))
    assert {plot.name for plot in plots} <= documented
    assert all(Words("en").has(f"read.{p.name}") or "sweep" in p.name for p in plots)


def test_names_are_drawn_as_typed_and_long_ones_stay_distinct():
    texts, _ = inspect(plot_named("importance"))
    assert {"$a_$", "<script>alert(1)</script>", "_hidden", "[/red] 50% & x|y"} <= set(texts)
    assert sorted(text[-3:] for text in texts if "\n" in text) == ["one", "two"]
    assert {"$no", "=1+1"} <= set(inspect(plot_named("data"))[0])


def test_names_that_differ_only_in_the_middle_get_numbers():
    names = [f"{examples.LONG}{letter}{examples.LONG}" for letter in "abc"]
    assert len(set(fonts.Fonts(None).fit_all(names, 2))) == 3


@needs_chinese_font
@pytest.mark.parametrize(("language", "label"), [("en", "shuffled"), ("zh", "打乱")])
def test_chinese_names_are_drawn_in_either_language(language, label):
    plot = plot_named("importance", language=language)
    texts, _ = inspect(plot)
    assert "年龄" in texts
    assert any(label in text for text in texts)
    assert render(plot)[1] == set()


def test_without_a_chinese_font_no_box_is_drawn_and_the_user_is_told_once(monkeypatch):
    monkeypatch.setattr(fonts, "chinese_family", lambda: None)
    texts, _ = inspect(plot_named("importance", language="zh"))
    assert "U+5E74 U+9F84" in texts
    assert any("shuffled" in text for text in texts)
    done = rf("report", examples.anomalies(), "--language", "zh", "--set", "figures.formats=svg")
    assert done.err.count("fonts-noto-cjk") == 1


@needs_chinese_font
def test_a_collection_gives_its_simplified_chinese_face():
    listed = font_manager.fontManager.ttflist
    files = [font.fname for font in listed if font.name == "Noto Sans CJK SC" and font.index]
    if not files:
        pytest.skip("no font collection")
    assert fonts.Fonts(files[0]).families[0] == "Noto Sans CJK SC"
    assert fonts._face(fonts.chinese_family()).family_name.endswith(" SC")


def test_a_font_is_taken_by_name_or_file_and_an_unknown_one_is_named():
    file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSerif.ttf")
    assert fonts.Fonts(str(file)).families[0] == "DejaVu Serif"
    assert fonts.Fonts("dejavu serif").families[0] == "DejaVu Serif"
    assert "'Nonesuch'" in fonts.Fonts("Nonesuch").warnings.pop()


def test_the_same_tables_give_the_same_bytes_whatever_the_user_s_matplotlibrc():
    plot = plot_named("roc", formats=("png", "svg", "pdf"), dpi=60)
    files, _ = render(plot)
    with matplotlib.rc_context({"font.size": 20, "axes.facecolor": "black", "savefig.dpi": 10}):
        assert render(plot)[0] == files
    assert [content[:4] for content in files.values()] == [b"\x89PNG", b"<?xm", b"%PDF"]


def test_worker_processes_draw_the_same_bytes(tmp_path):
    process = start_rf("data", "moons", "--jobs", "2", "--out", "workers")
    rf("data", "moons", "--jobs", "1", "--out", "alone")
    assert process.communicate()[1].count("Traceback") == 0
    drawn = [{f.name: f.read_bytes() for f in (tmp_path / run / "figures").iterdir()}
             for run in ("workers", "alone")]  # fmt: skip
    assert len(drawn[0]) == 6
    assert drawn[0] == drawn[1]


def test_a_million_rows_make_small_files():
    actual = np.random.default_rng(0).normal(size=1_000_000)
    table = pd.DataFrame({"prediction": actual / 2, "actual": actual, "split": "test"})
    looks = FigureSettings(formats=("svg",), dpi=60)
    plots = [
        replace(plot_named(name, examples.quantity), tables={"predictions": table}, settings=looks)
        for name in ("predicted_actual", "residuals")
    ]
    sizes = {plot.name: len(render(plot)[0][f"{plot.name}.svg"]) for plot in plots}
    assert max(sizes.values()) < 40 * MAX_POINTS


def test_two_thousand_features_show_the_top_and_say_so():
    plot = plot_named("importance")
    names = [f"gene {number}" for number in range(2000)]
    values = {"feature": names, "method": "oob_permutation", "value": np.linspace(1, 0, 2000)}
    values |= {"low": np.nan, "high": np.nan}
    texts, faults = inspect(replace(plot, tables={"importance": pd.DataFrame(values)}))
    assert faults == []
    assert [text for text in texts if text.startswith("gene")] == names[:20]
    assert "Top 20 of 2,000" in texts


def test_a_group_s_members_stand_under_it():
    texts, _ = inspect(plot_named("importance_groups"))
    at = texts.index("Group of 2")
    assert sorted(text[-3:] for text in texts[at + 1 : at + 3]) == ["one", "two"]


def test_series_differ_without_colour():
    looks = [(theme.marker(index), theme.line(index)["linestyle"]) for index in range(7)]
    assert all(len(set(part)) == 7 for part in zip(*looks, strict=True))


def test_blanks_do_not_turn_whole_number_labels_into_fractions():
    assert labels(pd.Series([5, np.nan, 10])).dropna().tolist() == ["5", "10"]
    assert labels(pd.Series([0.5, 1.0])).tolist() == ["0.5", "1.0"]


def test_a_figure_says_when_it_shows_a_refit_or_only_some_levels(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    frame["town"] = [f"t{row % 25}" for row in range(300)]
    frame["y"] = frame["a"] + frame["b"] + np.arange(300) % 25
    report = examples.report_on(frame, tmp_path, "--target", "y", "--trees", "20")
    for part, name, words in (
        ("train", "regions", "refitted on 2 of 4 features"),
        ("importance", "dependence", "top and bottom 5 of 25"),
        ("data", "distributions", "8 commonest of 25"),
    ):
        plot = next(p for p in Result.open(RunFolder.open(report / part)).plots if p.name == name)
        texts, faults = inspect(plot)
        assert faults == [] and words in " ".join(texts)


def test_a_run_without_tables_has_no_figures():
    result = Result.open(RunFolder.open(examples.quantity() / "train"))
    assert result.plots and replace(result, contents=Draft(None)).plots == []


def test_columns_can_be_given_labels_and_long_names_wrap():
    (plot,) = (each for each in plots_of(examples.two_classes()) if each.name == "importance")
    labelled = replace(
        plot, settings=plot.settings.model_copy(update={"labels": {"年龄": "Age (years)"}})
    )
    texts, _ = inspect(labelled)
    assert "Age (years)" in texts and "年龄" not in texts
    assert f"{examples.LONG}one" in [" ".join(text.split()) for text in texts]


def test_a_model_keeps_its_colour_and_no_text_is_tiny():
    for plot in plots_of(examples.quantity()):
        with painted(plot) as canvas:
            assert canvas.colour_of("tree") == theme.colour(2)
            assert min(text.get_fontsize() for text in shown_texts(canvas.figure)) * 96 / 72 >= 9
