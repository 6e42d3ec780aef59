"""Tests that run through a real kernel, on emulated drives."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from ci.guest import Guest
from ci.guest.bench import Bench
from ci.guest.drives import default_drives


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.guest)


@pytest.fixture(scope="session")
def guest() -> Iterator[Guest]:
    """One guest with GUESTNVME and GUESTSATA. A test that breaks a drive for good boots its own."""
    with Guest(default_drives()) as booted:
        yield booted


@pytest.fixture(scope="session")
def bench(guest: Guest) -> Bench:
    return Bench(guest)


@pytest.fixture(params=["GUESTNVME", "GUESTSATA"])
def serial(request: pytest.FixtureRequest) -> str:
    return request.param
