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


_QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
_QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # Off.
    "toolkit.telemetry.enabled": False,
}


def launch(driver, downloads):
    """Chromium, or the Firefox that WBENCH_FIREFOX names. Neither can look up a host."""
    if firefox := os.environ.get("WBENCH_FIREFOX"):
        # This channel speaks WebDriver BiDi, and so drives a Firefox that Playwright has not patched.
        browser = driver.firefox.launch(
            channel="moz-firefox",
            executable_path=firefox,
            firefox_user_prefs=_QUIET_FIREFOX,
            downloads_path=downloads,
        )
        browser.silent_downloads = downloads  # Playwright tells of no download that a script starts there.
        return browser
    chromium = os.environ.get("WBENCH_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on PATH, or its path in WBENCH_CHROMIUM")
    return driver.chromium.launch(executable_path=chromium, args=_QUIET_CHROMIUM)


# Playwright keeps an event loop running on this thread, so it must end before other folders' tests begin.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright, of the extra dev")
    with playwright.sync_playwright() as driver:
        launched = launch(driver, tmp_path_factory.mktemp("downloads"))
        yield launched
        launched.close()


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
