"""Against nvme_cmd_verify and NVME_CTRL_ONCS_VERIFY in libnvme's types.h."""

from dataclasses import astuple

import pytest

from ssdgate.nvme import verify
from ssdgate.protocol.commands import Effect
from ssdgate.protocol.nvme import commands, identify
from tests.support import page


def test_words():
    expected = ("verify 65536 at 8589934597", False, 0x0C, 3, 5, 2, 0xFFFF, 0, 0, 0, b"", 0, b"")
    assert astuple(verify.command(3, 2**33 + 5, 65536)) == expected


@pytest.mark.parametrize("blocks", [0, 65537])
def test_a_count_that_does_not_fit_is_refused(blocks):
    with pytest.raises(ValueError, match="1 to 65536 blocks"):
        verify.command(1, 0, blocks)


@pytest.mark.parametrize(("oncs", "supported"), [(b"\x80\x00", True), (b"\x7f\xff", False)])
def test_bit_7_of_oncs_advertises_it(oncs, supported):
    assert verify.is_supported(identify.controller(page(4096, {520: oncs}))) is supported


def test_it_needs_no_permission():
    assert commands.effect(verify.command(1, 0, 1)) == Effect.HARMLESS
