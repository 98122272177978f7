"""Opens a page in headless Chromium, for the tests of the demo page and the report."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_NO_OTHER_HOSTS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def open_page(url, width=1200, height=800, expected_errors=(), **options):
    """A Playwright page at `url`. The test fails if the page logs an error or asks another host.

    Errors that hold one of the strings `expected_errors` pass. `options` go to `new_page`.
    """
    playwright = pytest.importorskip("playwright.sync_api", reason="browser tests need playwright")
    program = next(filter(None, map(shutil.which, (os.environ.get("CHROMIUM", ""), *_NAMES))), None)
    if program is None:
        pytest.skip("browser tests need Chromium: put it on PATH, or set CHROMIUM to its path")
    problems = []

    def guard(route):
        if urlsplit(route.request.url).netloc == urlsplit(url).netloc:
            route.continue_()
        else:
            problems.append(f"asked another host for {route.request.url}")
            route.abort()

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu", _NO_OTHER_HOSTS])
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.route("**/*", guard)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
        page.goto(url)
        yield page
        browser.close()
    unexpected = [problem for problem in problems if not any(part in problem for part in expected_errors)]
    assert not unexpected, unexpected


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
