"""The page in a real browser."""

import os
import re
import shutil

import pytest

from tests.report import examples
from tests.running import rf

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)

# Anything that sticks out of the window, unless it is inside a box that scrolls.
OVERFLOWING = """() => [...document.querySelectorAll('main *')]
    .filter(e => !e.parentElement.closest('.scroll, pre'))
    .filter(e => e.getBoundingClientRect().right > innerWidth + 1)
    .map(e => e.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    out = tmp_path_factory.mktemp("page") / "report"
    return rf("report", examples.two_classes(), "--set", "figures.formats=svg", "--out", out).folder


@pytest.fixture
def page(report, tmp_path):
    """The page by itself, at 1366 by 650. It may fetch nothing, and log no error."""
    if not CHROMIUM and not os.environ.get("RF_NEEDS_BROWSER"):
        pytest.skip("no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    assert CHROMIUM, "CI must have Chromium on the PATH"
    alone = shutil.copy(report / "report.html", tmp_path / "alone.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1366, "height": 650})
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(alone.as_uri())
        yield page
        assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
        assert errors == []


def test_the_first_screen_has_the_verdict_and_a_picture_and_the_rest_fits_a_phone(page, report):
    assert page.locator("script").count() == 1
    assert "<script>alert(1)</script>" in page.inner_text("main")
    assert page.locator("figure[data-name]").count() == len(list(report.rglob("*.svg")))
    first_screen = page.locator("header .findings, header .verdict, header img").all()
    boxes = [element.bounding_box() for element in first_screen]
    assert len(boxes) >= 4 and max(box["y"] + box["height"] for box in boxes) <= 650
    assert re.search(
        "of any use.*often is it wrong.*drives it", page.inner_text("header"), re.DOTALL
    )
    assert page.evaluate(OVERFLOWING) == []
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate("[...document.images].every(i => i.width >= i.getAttribute('width'))")
    wide = page.locator(".exhibit", has_text="Feature importance").locator(".scroll")
    wide.scroll_into_view_if_needed()
    assert wide.evaluate("box => { box.scrollLeft = 200; return box.scrollLeft }") > 0
    assert 0 <= wide.locator("td").first.bounding_box()["x"] < 30
    assert page.locator("nav").bounding_box()["y"] == 0


def pasted(page):
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").last.press("ControlOrMeta+V")
    return page.locator("textarea").last.input_value()


def test_tables_and_paragraphs_are_copied_and_figures_saved(page, report):
    page.locator(".exhibit", has_text="Each class, on").get_by_role("button").click()
    rows = [line.split("\t") for line in pasted(page).splitlines()]
    assert rows[0][:2] == ["Class", "Precision"] and {row[0] for row in rows[1:]} == {
        "$no",
        "'=1+1",
    }
    page.locator("blockquote button").click()
    assert pasted(page).startswith("The data, table.csv") and pasted(page).endswith(".")
    for kind, start in (("SVG", b"<?xml"), ("PNG", b"\x89PNG")):
        with page.expect_download() as saving:
            page.locator("[data-name=roc]").get_by_text(f"Save {kind}").click()
        assert saving.value.suggested_filename == f"roc.{kind.lower()}"
        assert saving.value.path().read_bytes().startswith(start)


def test_a_long_table_folds_and_holds_every_row(page, tmp_path):
    other = page.context.browser.new_page()
    other.goto((examples.many_classes() / "report.html").as_uri())
    table = other.locator(".exhibit", has_text="Feature importance")
    assert table.locator("tbody tr:visible").count() == 20
    table.locator("summary").click()
    assert table.locator("tbody tr:visible").count() == 120
