import itertools
import os
import shutil

import pytest

import wbench
from tests.report import drawn
from tests.report.reader import Reader


@pytest.fixture
def play(plugin, tmp_path):
    plugin(drawn.Hooks)
    numbers = itertools.count(1)
    return lambda *options, **agent: drawn.play(tmp_path / f"run-{next(numbers)}", *options, **agent)


@pytest.fixture
def troubled(play, tmp_path):
    return wbench.evaluate("sums", drawn.Troubled(), out=tmp_path / "troubled", game_options={"count": 1})


# Playwright keeps an event loop running on this thread, so it must end before other folders' tests begin.
@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright, of the extra dev")
    chromium = os.environ.get("WBENCH_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on PATH, or its path in WBENCH_CHROMIUM")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def read(browser):
    """Opens a report. The test fails on a console error, and on a request for anything but its own files."""
    readers = []

    def open_report(path, place="", **context):
        readers.append(Reader(browser.new_context(**context).new_page(), path))
        return readers[-1].open(place)

    yield open_report
    for reader in readers:
        reader.page.context.close()
        assert reader.trouble == []
