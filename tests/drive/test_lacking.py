"""A sound drive that lacks a log or a feature has not failed, and neither has one under a wrong test."""

import pytest

from ssdgate.errors import CommandFailed, Refused, Unsupported
from tests.support import SMALL

SATA = f"{SMALL},interface=sata"


@pytest.mark.parametrize(
    ("spec", "call", "error", "words"),
    [
        (SMALL, lambda it: it.nvme.get_log(0x6F, 512), Unsupported, "log 6Fh"),
        (SMALL, lambda it: it.nvme.get_feature(0x7E), Unsupported, "feature 7Eh"),
        (SMALL, lambda it: it.nvme.set_power_state(20), Unsupported, "power state 20"),
        (SMALL, lambda it: it.ata.log(4), Unsupported, "SATA drives only"),
        (SATA, lambda it: it.ata.log(0x55), Unsupported, "log 55h"),
        (SMALL, lambda it: it.nvme.create_namespace(0), Refused, "one or more"),
        (SMALL, lambda it: it.nvme.get_feature(4, select=9), Refused, "not 9"),
        (SMALL, lambda it: it.nvme.set_feature(0x106, 0), Refused, "0x106"),
        (f"{SMALL},fault=log-refused", lambda it: it.nvme.get_log(3, 512), CommandFailed, "invalid log"),
        (
            f"{SMALL},spoil=admin=10/status=2",
            lambda it: it.nvme.get_feature(4),
            CommandFailed,
            "invalid field",
        ),
    ],
)
def test_whose_fault_it_is(new_rig, spec, call, error, words):
    with pytest.raises(error, match=words):
        call(new_rig(spec).drive)
