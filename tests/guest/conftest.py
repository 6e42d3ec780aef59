"""Tests that run through a real kernel, on emulated drives."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from ci.guest import Guest, Nvme, Sata
from ci.guest.bench import Bench
from ci.guest.drives import default_drives

_UNUSUAL = (
    Nvme("ODDNVME", block_size=4096, multipath=True),
    Nvme("TWONVME", namespaces=2),
    Sata("HUGESATA", size=3 * 2**40),
    Nvme("SLOWNVME", size=32 * 2**20, trim_delay_s=2),
    Sata("SLOWSATA", size=32 * 2**20, trim_delay_s=2),
    Nvme("BUGGYNVME", size=64 * 2**20, takes_bugs=True),
    Sata("BUGGYSATA", size=64 * 2**20, takes_bugs=True),
    Nvme("ZONEDNVME", size=32 * 2**20, layout="zoned"),
    Nvme("PROTECTEDNVME", size=32 * 2**20, layout="protected"),
    Nvme("EXTENDEDNVME", size=32 * 2**20, layout="extended"),
)


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.guest)
    # The longest tests go first. At the end, they would leave the other worker idle.
    items.sort(key=lambda item: not item.get_closest_marker("guest"))
    items.sort(key=lambda item: not item.name.startswith("test_every_test_runs_through_fio"))


@pytest.fixture(scope="session")
def guest() -> Iterator[Guest]:
    """One guest for all tests. A test that breaks a drive brings it back."""
    with Guest([*default_drives(), *_UNUSUAL]) as booted:
        yield booted


@pytest.fixture(scope="session")
def bench(guest: Guest) -> Bench:
    return Bench(guest)


@pytest.fixture(params=["GUESTNVME", "GUESTSATA"])
def serial(request: pytest.FixtureRequest) -> str:
    return request.param
