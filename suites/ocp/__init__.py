"""What a host can test of the OCP Datacenter NVMe SSD Specification 2.0, and no other suite does."""

from functools import partial
from typing import Annotated

from pydantic import Field

from ssdgate.extend import CountLimit, Keys, ShareLimit, Suite, Time, TimeLimit, key

# The limits are the specification's, so no run may move them.
_limit = partial(key, calibrated=False)


class Ocp(Keys):
    """The limits are those of the OCP Datacenter NVMe SSD Specification 2.0."""

    duration: Annotated[Time, Field(ge=2)] = key("30 s", "of each load", shortens=True)
    max_admin_time: TimeLimit = _limit("10 s", "of one admin command")
    max_io_time: TimeLimit = _limit("8 s", "of one I/O at queue depth 1")
    max_deallocation_time: TimeLimit = _limit("1 min", "of the whole drive, by Write Zeroes")
    max_trim_slowdown: ShareLimit = _limit("5 %", "of the mean read latency")
    max_log_stall: TimeLimit = _limit("0 s", "while a SMART log is read; stalls are seen from 50 ms up")
    max_log_lag: TimeLimit = _limit("10 min", "until a log shows new writes")
    max_telemetry_delay: TimeLimit = _limit("10 ms", "that reading telemetry adds to an I/O")
    min_firmware_slots: CountLimit = _limit(2, "writable slots")
    max_activation_time: TimeLimit = _limit("1 s", "as the drive states it (MTFA)")


SUITE = Suite("ocp", keys=Ocp)
