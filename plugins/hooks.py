"""The hooks that users' plugins may implement."""

import pytest


@pytest.hookspec(firstresult=True)
def pytest_ssdgate_power_switch(serial: str) -> object:
    """Return an object with `off()` and `on()` for this drive's power, or None.

    Each is called in a thread, returns once the switch has acted, and raises if it could not.
    """
