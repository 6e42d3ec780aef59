"""The names by which tests and policies ask for what a drive can do."""

from collections.abc import Iterable

from ssdgate.errors import Refused
from ssdgate.text import suggest

SANITIZE_METHODS = ("sanitize-block", "sanitize-crypto", "sanitize-overwrite")
ERASE_METHODS = ("secure-erase", "crypto-erase", "enhanced-erase", *SANITIZE_METHODS)
# Only a SMART reading shows these, by the field named.
COUNTERS = {
    "write-counter": "host_written_bytes",
    "read-counter": "host_read_bytes",
    "wear-counter": "wear_used_percent",
    "unsafe-shutdown-counter": "unsafe_shutdowns",
}
CAPABILITIES = (
    *("nvme", "sata", "erase", *ERASE_METHODS, "trim", "discard", "write-zeroes", "fua", "write-cache"),
    *(
        "over-2^32-blocks",
        "self-test",
        "error-log",
        "firmware-slots",
        "device-statistics",
        "ocp",
        "telemetry",
    ),
    *("firmware-update", "thermal-management", "verify", "write-uncorrectable", "power-states"),
    *("compare", "copy", "abort", "feature-select", "event-log", "format", "namespace-management"),
    *("general-logs", "smart"),
    *COUNTERS,
)


def require_known(names: Iterable[object]) -> None:
    """A misspelt capability would turn a test into `unsupported`, which passes."""
    for name in names:
        if name not in CAPABILITIES:
            raise Refused(f"unknown capability {name!r}. {suggest(str(name), CAPABILITIES, 'capabilities')}")
