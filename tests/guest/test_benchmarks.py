"""A small case of each benchmark that needs the guest."""

import pytest

from ci.bench import stall_length

pytestmark = pytest.mark.timing


def test_stall_length(bench):
    assert "2 of 2 pauses listed" in stall_length.report(bench, "GUESTNVME", 2, 0.5)
