"""A simulated SATA drive that real programs can open."""

from contextlib import ExitStack

import pytest

from ci.rigs import sata_shim
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.parse import parse_spec


@pytest.fixture(scope="session")
def shim_library(tmp_path_factory):
    return sata_shim.build(tmp_path_factory.mktemp("shim"))


@pytest.fixture
def new_shimmed(shim_library):
    """Takes further keys of the spec."""
    with ExitStack() as stack:

        def build(*keys):
            spec = parse_spec(",".join(["sim:steady,interface=sata,capacity=1GB", *filter(None, keys)]))
            return stack.enter_context(sata_shim.shimmed(Device(spec), shim_library))

        yield build


@pytest.fixture
def shimmed(new_shimmed, request):
    """A test may give a further key as its parameter."""
    return new_shimmed(getattr(request, "param", ""))
