"""Get Features and Set Features. Each feature that a rule sets is put back when its test ends."""

from ssdgate import Drive
from ssdgate.nvme import ALL_NAMESPACES, Feature, Select, Status, features, write

from .feature_values import (
    BASE,
    CHANGEABLE,
    KELVIN_BITS,
    SAVEABLE,
    THRESHOLD,
    capabilities,
    is_on_a_fabric,
    nsid_of,
    other_threshold,
    refuse_reserved,
    set_or_end,
    simple_features,
    thermal_range,
    thresholds,
    try_to_set,
    written,
)
from .rules import Due, needs, rule, unless_the_kernel_bars

_SELECT = "feature-select"
_VALUES = f"{BASE}, 4.4"
_WAIT_MS, _SLACK_MS, _HOUR_MS = 3000, 1000, 3_600_000


@rule(source="SPDK, nvme_compliance.c")
def test_ft1_mandatory_features(drive: Drive, must: Due) -> None:
    """Features 01h, 02h, 04h, 05h, 07h, 0Ah and 0Bh can be read, and on PCIe also 08h and 09h."""
    interrupts = () if is_on_a_fabric(drive) else (0x08, 0x09)
    for feature in (0x01, 0x02, 0x04, 0x05, 0x07, *interrupts, 0x0A, 0x0B):
        must.succeed(features.get(feature, nsid=nsid_of(drive, feature)))


@rule(changes=True, source=f"{_VALUES}; pynvme, features_test.py")
def test_ft2_reserved_feature(must: Due) -> None:
    """Get Features and Set Features of the reserved feature 00h get 0/02."""
    must.refuse(features.get(0), Status.INVALID_FIELD)
    must.refuse(features.set(0, 0), Status.INVALID_FIELD)


@rule(_SELECT, changes=True, source=f"{BASE}, 5.1.25; QEMU, nvme_set_feature")
def test_ft3_changeable_as_stated(drive: Drive, must: Due) -> None:
    """A feature that is stated to be changeable takes its own value. Any other gets 1/0E for a new value."""
    for feature, (value, other) in simple_features(drive).items():
        nsid = nsid_of(drive, feature)
        if capabilities(drive, feature) & CHANGEABLE:
            must.succeed(features.set(feature, value, nsid=nsid))
        else:
            must.refuse(features.set(feature, other, nsid=nsid), Status.FEATURE_NOT_CHANGEABLE)


@rule(_SELECT, source=f"{BASE}, the keyword reserved; pynvme, features_test.py")
def test_ft4_reserved_select(must: Due, should: Due) -> None:
    """Get Features with a Select of 4 to 7 is refused. The status should be 0/02."""
    for select in range(4, 8):
        refuse_reserved(must, should, features.get(THRESHOLD, select))


@rule(_SELECT, changes=True, source=f"{_VALUES}; pynvme, features_test.py")
def test_ft5_set_changes_only_the_current_value(drive: Drive, must: Due) -> None:
    """Set Features without Save changes the current value, and neither the default nor the saved one."""
    before = thresholds(drive)
    new = other_threshold(*before)
    if set_or_end(drive, must, features.set(THRESHOLD, new)):
        sent = f"Get Features 04h with Select 0, 1 and 2, after a Set to {new}"
        must.equal(thresholds(drive), [new, *before[1:]], sent)


@rule(_SELECT, changes=True, source="QEMU, nvme_set_feature; libnvme, NVME_SC_FEATURE_NOT_SAVEABLE")
def test_ft6_save_needs_a_saveable_feature(drive: Drive, must: Due) -> None:
    """Set Features with Save gets 1/0D for a feature that is not saveable."""
    for feature, (value, _) in simple_features(drive).items():
        if not (stated := capabilities(drive, feature)) & SAVEABLE:
            also = () if stated & CHANGEABLE else (Status.FEATURE_NOT_CHANGEABLE,)
            command = features.set(feature, value, nsid=nsid_of(drive, feature), save=True)
            must.refuse(command, Status.FEATURE_NOT_SAVEABLE, *also)
    needs(must.tried, "a feature that cannot be saved")


@rule(_SELECT, changes=True, source=f"{_VALUES}; pynvme, features_test.py", seconds=5)
def test_ft7_saved_value_survives_a_reset(drive: Drive, must: Due) -> None:
    """Set Features with Save changes the current and the saved value, and both hold after a reset."""
    feature, bits, both = THRESHOLD, KELVIN_BITS, SAVEABLE | CHANGEABLE
    if capabilities(drive, feature) & both == both:
        new = other_threshold(*thresholds(drive))
    else:
        feature, bits = Feature.THERMAL_MANAGEMENT, 2**32 - 1
        has_it = drive.supports("thermal-management") and capabilities(drive, feature) & both == both
        needs(has_it, "saving feature 04h or 10h")
        most, saved = thermal_range(drive)[1], drive.nvme.get_feature(feature, select=Select.SAVED)
        new = most if saved != most else most - 1 << 16 | most

    def check(when: str) -> None:
        values = [drive.nvme.get_feature(feature, select=it) & bits for it in (Select.CURRENT, Select.SAVED)]
        must.equal(values, [new, new], f"Get Features {feature:02X}h with Select 0 and 2, {when}")

    drive.nvme.set_feature(feature, new, save=True)
    check("after a Set with Save")
    drive.reset()
    check("after a reset")


@rule(changes=True, source=_VALUES, seconds=5)
def test_ft8_reset_drops_an_unsaved_value(drive: Drive, must: Due) -> None:
    """After a reset, a temperature threshold that was set without Save is the saved one, or the default."""
    selects = drive.supports(_SELECT)
    before = thresholds(drive) if selects else [drive.nvme.get_feature(THRESHOLD) & KELVIN_BITS]
    new = other_threshold(*before, drive.nvme.controller().warning_temperature_kelvin)
    if not set_or_end(drive, must, features.set(THRESHOLD, new)):
        return
    drive.reset()
    after, sent = drive.nvme.get_feature(THRESHOLD) & KELVIN_BITS, f"a Set of 04h to {new}, a reset and a Get"
    if selects:
        must.equal(after, before[2 if capabilities(drive, THRESHOLD) & SAVEABLE else 1], sent)
    else:
        must.hold(after != new, sent, after, "the default")


@rule(since=(1, 4), changes=True, source=f"{_VALUES}; QEMU, nvme_set_feature")
def test_ft9_scope_of_a_feature(drive: Drive, must: Due) -> None:
    """A Set of 04h for one namespace gets 1/0F. A Get of 05h for all namespaces gets 0/0B."""
    for_one = features.set(THRESHOLD, drive.nvme.get_feature(THRESHOLD) & KELVIN_BITS, nsid=drive.nvme.nsid)
    must.refuse(for_one, Status.FEATURE_NOT_NAMESPACE_SPECIFIC)
    must.refuse(features.get(Feature.ERROR_RECOVERY, nsid=ALL_NAMESPACES), Status.INVALID_NAMESPACE_OR_FORMAT)


@rule(changes=True, source="tnvme, GrpAdminSetGetFeatCombo")
def test_ft10_features_read_back(drive: Drive, must: Due, should: Due) -> None:
    """Features 01h, 05h, 08h and 0Ah read back as they were set. Each should be changeable."""
    for feature, (_, new) in simple_features(drive).items():
        if feature in (0x01, 0x05, 0x08, 0x0A):
            command = features.set(feature, new, nsid=nsid_of(drive, feature))
            if should.have_status(command, try_to_set(drive, must, command), Status.SUCCESS):
                value = drive.nvme.get_feature(feature, nsid=command.nsid)
                must.equal(value, new, f"Get Features {feature:02X}h after a Set")


@rule(changes=True, source=f"{BASE}, 5.1.25.1.4; pynvme, features_test.py")
def test_ft11_write_cache_feature(drive: Drive, must: Due, should: Due) -> None:
    """Feature 06h reads back as 0 and as 1. Without a cache it gets 0/02, which is binding from NVMe 2.0."""
    cache, controller = Feature.VOLATILE_WRITE_CACHE, drive.nvme.controller()
    if not controller.has_write_cache:
        due = must if controller.version >= (2, 0) else should
        due.refuse(features.get(cache), Status.INVALID_FIELD)
        due.refuse(features.set(cache, 0), Status.INVALID_FIELD)
        return
    for on in (0, 1):
        if set_or_end(drive, must, features.set(cache, on)):
            must.equal(drive.nvme.get_feature(cache) & 1, on, f"Get Features 06h after a Set to {on}")


@rule(since=(1, 2), changes=True, source="SPDK, nvme_compliance.c; QEMU, nvme_set_feature")
def test_ft12_number_of_queues_is_fixed(drive: Drive, must: Due) -> None:
    """Once I/O queues exist, a Set of 07h gets 0/0C. With a count of FFFFh it may get 0/02 instead."""
    queues, late = Feature.NUMBER_OF_QUEUES, Status.COMMAND_SEQUENCE_ERROR
    with unless_the_kernel_bars("Set Features 07h"):
        same = must.refuse(features.set(queues, drive.nvme.get_feature(queues)), late)
    too_many = must.refuse(features.set(queues, 0xFFFF_FFFF), late, Status.INVALID_FIELD)
    if same.ok or too_many.ok:
        drive.reset()  # at which the driver asks for its queues again


@rule(changes=True, source=f"{BASE}, Timestamp; QEMU, nvme_get_timestamp", seconds=4)
def test_ft13_timestamp_runs(drive: Drive, must: Due) -> None:
    """The timestamp runs on from the value that was set, unless it says that it may stop. Its origin is 1."""
    needs(drive.nvme.controller().has_timestamp, "a timestamp")
    clock = Feature.TIMESTAMP
    found = int.from_bytes(drive.nvme.get_feature_data(clock)[:6], "little")
    at_the_end, start = ((found + ahead) % 2**48 for ahead in (_WAIT_MS, _HOUR_MS))
    drive.nvme.undo_with(features.set(clock, 0, data=at_the_end.to_bytes(8, "little")))
    began = drive.now()
    drive.nvme.set_feature(clock, 0, data=start.to_bytes(8, "little"))
    drive.sleep(_WAIT_MS / 1000)
    data = drive.nvme.get_feature_data(clock)
    most, may_stop = round(1000 * (drive.now() - began)) + _SLACK_MS, data[6] & 1
    least, ran = 0 if may_stop else _WAIT_MS - _SLACK_MS, (int.from_bytes(data[:6], "little") - start) % 2**48
    sent = f"a Set of 0Eh, and a Get {_WAIT_MS} ms later"
    must.hold(least <= ran <= most, sent, f"{ran} ms more", f"{least} to {most} ms more")
    must.equal(data[6] >> 1 & 0b111, 1, f"{sent}, for the origin")


@rule(changes=True, source=f"{BASE}, 8.1.16; Linux, nvmet_execute_identify_ns")
def test_ns6_write_protection(drive: Drive, must: Due) -> None:
    """A write-protected namespace says so, can be read, and answers a Write with 0/20 until it is released.

    Only state 1 is set: 2 lasts until a power cycle, and 3 for ever.
    """
    needs(drive.nvme.controller().write_protection_capabilities & 1, "write protection")
    nsid, protection, data = drive.nvme.nsid, Feature.WRITE_PROTECTION, written(drive)

    def protect(on: int) -> None:
        drive.nvme.set_feature(protection, on, nsid=nsid)
        state = drive.nvme.get_feature(protection, nsid=nsid) & 0b111
        must.equal(state, on, "Get Features 84h after a Set")
        must.equal(drive.nvme.namespace().is_write_protected, bool(on), f"Identify in state {on}, for NSATTR")

    protect(1)
    must.refuse(write(nsid, 0, bytes(len(data)), len(data)), Status.NAMESPACE_IS_WRITE_PROTECTED)
    must.equal(drive.read(0), data, "a read of the protected namespace")
    protect(0)
    data = written(drive)
    must.equal(drive.read(0), data, "a write and a read after the release")
