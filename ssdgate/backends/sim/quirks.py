"""The awkward ways in which a sound drive, its kernel or its adapter may behave."""

from typing import NamedTuple

from ssdgate.backends.base import InterfaceName


class Quirk(NamedTuple):
    description: str
    only: InterfaceName | None = None


# Answers to a firmware update. A drive with several gives them in turn, one for each update.
UPDATE_QUIRKS = {
    "activation-window": Quirk(
        "just after a commit, Linux answers for the drive until it has activated", "nvme"
    ),
    "silent-activation": Quirk("the drive gives no status for the command that activates an image", "sata"),
    "activates-at-power-on": Quirk("an update reports success, and the image runs after a power cycle"),
    "needs-reset": Quirk("a commit asks for a controller reset", "nvme"),
    "activation-too-long": Quirk("a commit to activate at once is answered with status 0x112", "nvme"),
    "needs-power-cycle": Quirk("a commit asks for a conventional reset, which only a power cycle is", "nvme"),
    "needs-subsystem-reset": Quirk("a commit asks for a subsystem reset", "nvme"),
    "activates-at-reset": Quirk("the drive says that it activates firmware only at a reset", "nvme"),
    "adapter-ends-activation": Quirk(
        "the adapter ends the activating command with an error of its own", "sata"
    ),
    "no-deferred-download": Quirk("the drive lacks the download modes 0Eh and 0Fh", "sata"),
}
# `release` passes on each, and on all of them together.
PASSING = UPDATE_QUIRKS | {
    "download-discarded": Quirk("any other command discards a download in mode 03h", "sata"),
    "limits-change": Quirk(
        "new firmware lowers the limits of TRIM and Write Zeroes, and adds log C0h", "nvme"
    ),
    "frozen": Quirk("the host's firmware has barred Format or ATA Security, until a power cycle"),
    "sanitize-frozen": Quirk("the host's firmware has barred Sanitize, until a power cycle", "sata"),
    "capabilities-line": Quirk("after a Format, Linux logs that a reset may be required", "nvme"),
    "unit-attention": Quirk("the first command after a reset or an activation gets a unit attention", "sata"),
    "partial-trim": Quirk("TRIM skips parts of a mapping unit: 16 KiB on NVMe, 4 KiB on SATA"),
    "reset-drops-cache": Quirk("a reset loses the writes that were not flushed"),
    "large-trim-blocks": Quirk("a TRIM of more than 2 GiB stops all I/O for 1 s", "sata"),
    "limits-alone": Quirk("only its stated limits show that the drive has TRIM and Write Zeroes", "nvme"),
    "small-write-zeroes": Quirk("Write Zeroes takes 2 MiB at most, and 1 ms for each command", "nvme"),
    "late-self-test": Quirk("for its first second, a self-test shows the result of the one before"),
    "long-self-test": Quirk("the short self-test takes 15 minutes, as the drive states", "sata"),
    "counters-lag": Quirk("SMART counters are updated every 5 minutes"),
    "counters-roll-back": Quirk("a power cut loses the last 1 % of the bytes counted"),
    "counters-wrap": Quirk("the sectors written and read wrap at 2^32, and start just below that", "sata"),
    "statistics-wrap": Quirk(
        "only Device Statistics wrap at 2^32 sectors, and start just below that", "sata"
    ),
    "statistics-zero": Quirk("the sectors and hours of Device Statistics stay at 0", "sata"),
    "statistics-all-ones": Quirk("the sectors of Device Statistics are all ones", "sata"),
    "statistics-unit": Quirk("the sectors of Device Statistics are really units of 32 MiB", "sata"),
    "wear-255": Quirk("Device Statistics give a wear of 255, and an attribute gives the true one", "sata"),
    "false-error-statistic": Quirk("Device Statistics count corrected errors as uncorrectable", "sata"),
    "advisory-temperature": Quirk("the drive recommends 30 C at most, far below its limit", "sata"),
    "old-age-threshold": Quirk("an old-age attribute is always at its threshold", "sata"),
    "harmless-errors": Quirk(
        "resets and sanitizes leave entries in the error log that are no faults", "nvme"
    ),
    "error-log-cleared": Quirk("a reset or a power cycle clears the error log, and keeps the count", "nvme"),
    "long-error-log": Quirk("the error log has 256 entries, and a read of over 4 KiB never ends", "nvme"),
    "extended-error-log": Quirk("errors show in log 03h alone, and log 01h is refused", "sata"),
    "other-range-status": Quirk("a read past the end is refused, and logged, as denied access", "nvme"),
    "slow-link": Quirk("the link runs at 3 Gb/s, and the drive can do 6", "sata"),
}
# With these, a run is refused, or some tests give no answer.
QUIRKS = PASSING | {
    "no-switch": Quirk("the bench has no power switch"),
    "orderly-switch": Quirk("the power switch shuts the drive down before it cuts"),
    "whole-parts": Quirk("a short last part of a download is refused", "nvme"),
    "no-registers": Quirk("the adapter returns no ATA registers", "sata"),
    "zeroed-registers": Quirk("the adapter returns ATA registers that are all 0", "sata"),
    "leftover-password": Quirk("a killed run has left ssdgate's password set", "sata"),
    "locked": Quirk("ssdgate's password was left set over a power cycle", "sata"),
    "foreign-password": Quirk("the drive is locked by someone else's password", "sata"),
    "sanitizing": Quirk("a sanitize from before the run is under way"),
    "sanitize-failed": Quirk("a sanitize from before the run has failed"),
    "zoned": Quirk("the namespace is zoned", "nvme"),
    "metadata": Quirk("each block has 8 bytes of metadata", "nvme"),
    "small-namespace": Quirk("the namespace takes half of the drive's capacity", "nvme"),
}
# Release 0.1 took these as `fault=NAME`, which still works.
ONCE_FAULTS = (
    *("frozen", "leftover-password", "locked", "foreign-password", "counters-lag"),
    *("activates-at-reset", "needs-reset", "needs-power-cycle"),
)
