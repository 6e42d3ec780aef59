"""What a drive can show that would spoil a run, in words. Its side finds them."""

import contextlib
import shlex

from ssdgate.access import journal
from ssdgate.access.channel import Channel
from ssdgate.conditions import Condition
from ssdgate.errors import BenchError, DriveFailure
from ssdgate.health.snapshot import Health
from ssdgate.interfaces.base import Interface
from ssdgate.protocol.ata.identify import Security
from ssdgate.units import show

POWER_CYCLE = "Unplug the drive's power and plug it in again, or suspend and resume the host"
SMALL_NAMESPACE = "small-namespace"
_WHOLE_SHARE = 0.95
_THAW = f"{POWER_CYCLE}. A run does that by itself if the bench has a power switch"

ZONED = Condition(
    "zoned",
    "the namespace is zoned or holds no plain blocks, and the tests write anywhere",
    "Choose a namespace of the NVM command set",
    blocks=True,
)
NO_REGISTERS = Condition(
    "no-registers",
    "the adapter returns no ATA registers, so Sanitize and a refused firmware image cannot be judged",
    "Connect the drive to an AHCI port",
)


def recover_hint(channel: Channel) -> str:
    serial = channel.backend.address.serial
    option = "--drive=" if serial.startswith("-") else "--drive "
    return f"Run `ssdgate recover {option}{shlex.quote(serial)}`"


def extended_metadata(size: int) -> Condition:
    text = f"each block has {size} bytes of metadata within its data, so Linux gives the disk no size"
    remedy = "Choose separate metadata with `nvme format --ms=0`, or another format with `nvme format --lbaf`"
    return Condition("metadata", text, remedy, blocks=True)


def of_size(namespace_bytes: int, total_bytes: int) -> list[Condition]:
    if namespace_bytes >= _WHOLE_SHARE * total_bytes:
        return []
    text = (
        f"the namespace has {show(namespace_bytes, 'B')} of the drive's {show(total_bytes, 'B')}, "
        "and the rest acts as spare area, so tests of a full drive cannot pass"
    )
    remedy = "Make one namespace of the whole capacity, or give --set plan.allow_small_namespace=true"
    return [Condition(SMALL_NAMESPACE, text, remedy)]


def of_sanitize(channel: Channel, state: str) -> list[Condition]:
    failed = "the last sanitize failed, so the drive refuses I/O"
    found = {
        "running": Condition("sanitizing", "a sanitize is under way", "Wait until it has ended", blocks=True),
        "failed": Condition("sanitize-failed", failed, recover_hint(channel), blocks=True),
        "frozen": Condition("sanitize-frozen", "the host's firmware has barred Sanitize", _THAW),
        "unreadable": NO_REGISTERS,
    }
    return [found[state]] if state in found else []


def of_security(channel: Channel, security: Security) -> list[Condition]:
    recover = recover_hint(channel)
    frozen = "the drive is frozen, so without a power switch the tests of Security Erase get no answer"
    password = "the drive has an ATA password set, and a power cycle would lock it"
    candidates = (
        (security.locked, Condition("locked", "the drive is locked by an ATA password", recover, True)),
        (security.enabled and not security.locked, Condition("password", password, recover, True)),
        (security.frozen, Condition("frozen", frozen, _THAW)),
    )
    return [condition for holds, condition in candidates if holds]


def _of_health(health: Health | None) -> list[Condition]:
    if not health or not health.critical_warnings:
        return []
    text = f"the drive has a critical warning ({', '.join(health.critical_warnings)}), which fails every run"
    return [Condition("critical-warning", text, "Remove its cause, or waive health.critical_warnings")]


def survey(channel: Channel, interface: Interface) -> Health | None:
    """Fills in the channel's conditions, those that block first. Returns SMART, where it can be read."""
    found, health = channel.backend.conditions(), None
    if journal.left_behind(channel):
        text = "a run that was killed or stopped has not put back what it changed in the drive"
        found.append(Condition("left-changed", text, recover_hint(channel)))
    # A drive that fails here fails again in its first test, which records that.
    with contextlib.suppress(DriveFailure):
        found += interface.conditions()
        if not any(condition.blocks for condition in found):
            try:
                health = interface.health("first")
            except BenchError as error:
                found.append(Condition.of("smart", error, "Check the adapter"))
    if len({condition.name for condition in found if condition.blocks}) > 1:  # the other one says why
        found = [condition for condition in found if condition.name != "no-size"]
    by_name = {condition.name: condition for condition in (*found, *_of_health(health))}
    channel.conditions = sorted(by_name.values(), key=lambda condition: not condition.blocks)
    return health
