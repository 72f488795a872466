"""The page in a real browser."""

import os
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


@pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("RF_NEEDS_BROWSER"), reason="no Chromium on the PATH"
)
def test_the_page_stands_alone_and_fits_a_desktop_and_a_phone(tmp_path):
    from playwright.sync_api import sync_playwright

    assert CHROMIUM, "CI must have Chromium on the PATH"
    folder = rf("report", examples.two_classes(), "--set", "figures.formats=svg").folder
    alone = shutil.copy(folder / "report.html", tmp_path / "alone.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(alone.as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(list(folder.rglob("*.svg")))
        assert min(widths) > 200
        assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
        assert errors == []
        assert page.locator("script").count() == 0
        assert "<script>alert(1)</script>" in page.inner_text("main")
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(OVERFLOWING) == []
            assert page.locator(".answer").first.bounding_box()["y"] < 300
