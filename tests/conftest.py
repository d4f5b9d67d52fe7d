import importlib.util
import logging
import shutil

import pytest
from support import create_tiny_config

from ppocr.runtime.cpu import tune_for_paddle

tune_for_paddle()

BROWSERS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}


def pytest_ignore_collect(collection_path):
    """Without Paddle, a module that is wholly marked as needing it cannot even be imported."""
    if collection_path.match("test_*.py") and not importlib.util.find_spec("paddle"):
        return "pytestmark = pytest.mark.paddle" in collection_path.read_text("utf-8") or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
        if "trained" in item.fixturenames:
            item.add_marker(pytest.mark.paddle)


@pytest.fixture
def messages(caplog):
    """A function that gives what the package has logged so far."""
    log = logging.getLogger("ppocr")
    caplog.set_level(logging.INFO, "ppocr")
    log.addHandler(caplog.handler)
    yield lambda: caplog.text
    log.removeHandler(caplog.handler)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, downloads):
    """Each browser that is on PATH, without a window. Firefox is driven by WebDriver BiDi."""
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, BROWSERS[request.param])), None)
    if not path:
        pytest.skip(f"{request.param} is not on PATH")
    with sync_playwright() as playwright:
        channel = "moz-firefox" if request.param == "firefox" else None
        launched = playwright[request.param].launch(executable_path=path, channel=channel, downloads_path=downloads)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The directory of a tiny model that has learnt its twelve lines: tiny.yml, lines/ and run/."""
    from ppocr.engine.trainer import train

    directory = tmp_path_factory.mktemp("trained")
    assert train(create_tiny_config(directory, "Global.epoch_num=120", "Global.freeze_norm_from=0.6")[1]).best == 1
    return directory
