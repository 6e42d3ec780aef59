from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser

from tests.report.browsing import Opener, chromium, watched


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_report(browser: Browser) -> Iterator[Opener]:
    with watched(browser) as opener:
        yield opener
