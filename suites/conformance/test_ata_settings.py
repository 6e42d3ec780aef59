"""Unknown commands, SET FEATURES and the power modes."""

from ssdgate import Drive, ata
from ssdgate.ata import Error, Feature, Op

from .ata_helpers import marked, refuse_unless_barred
from .rules import Due, needs, rule

_RESERVED_OPCODE, _RESERVED_FEATURE = 0x01, 0x00
_APM_WITHOUT_STANDBY = 0xFE


@rule(changes=True, source="QEMU, ide_exec_cmd")
def test_at24_unknown_command_is_aborted(drive: Drive, must: Due, should: Due) -> None:
    """Reserved opcode 01h is aborted, and the next command works. NOP should be aborted too."""
    refuse_unless_barred(drive, must, ata.non_data(_RESERVED_OPCODE), Error.ABORTED)
    refuse_unless_barred(drive, should, ata.non_data(Op.NOP), Error.ABORTED)
    needs(must.tried or should.tried, "these commands behind its adapter")
    must.succeed(ata.identify())


@rule(changes=True, source="QEMU, cmd_set_features")
def test_at25_reserved_feature_is_aborted(drive: Drive, must: Due) -> None:
    """SET FEATURES with reserved subcommand 00h is aborted."""
    refuse_unless_barred(drive, must, ata.set_feature(_RESERVED_FEATURE), Error.ABORTED)
    needs(must.tried, "this command behind its adapter")


@rule("write-cache", changes=True, source="Linux, ata_mselect_caching and ata_msense_caching")
def test_at26_write_cache(drive: Drive, must: Due) -> None:
    """w85 bit 5 follows SET FEATURES 82h and 02h, and a flush succeeds after each."""
    for feature, on in ((Feature.DISABLE_WRITE_CACHE, False), (Feature.ENABLE_WRITE_CACHE, True)):
        drive.ata.set_feature(feature)
        must.equal(drive.ata.identify().write_cache_on, on, f"SET FEATURES {feature:02X}h, then w85 bit 5")
        must.succeed(ata.flush())


@rule(changes=True)
def test_at27_look_ahead_and_apm(drive: Drive, should: Due) -> None:
    """w85 bit 6 follows the look-ahead, and w86 bit 3 and w91 follow APM. What is not offered is aborted."""
    device = drive.ata.identify()
    for feature, on in ((Feature.DISABLE_LOOK_AHEAD, False), (Feature.ENABLE_LOOK_AHEAD, True)):
        if not device.has_look_ahead:
            should.refuse(ata.set_feature(feature), Error.ABORTED)
        elif should.succeed(ata.set_feature(feature)):
            should.equal(
                drive.ata.identify().look_ahead_on, on, f"SET FEATURES {feature:02X}h, then w85 bit 6"
            )
    enable = ata.set_feature(Feature.ENABLE_APM, _APM_WITHOUT_STANDBY)
    if not device.has_apm:
        should.refuse(enable, Error.ABORTED)
    elif should.succeed(enable):
        now = drive.ata.identify()
        should.equal(
            (now.apm_on, now.apm_level), (True, _APM_WITHOUT_STANDBY), "APM on, then w86 bit 3 and w91"
        )
        # A drive need not let APM be switched off.
        if drive.ata.send(ata.set_feature(Feature.DISABLE_APM), check=False):
            should.equal(drive.ata.identify().apm_on, False, "APM off, then w86 bit 3")


@rule("write-cache", changes=True, seconds=5)
def test_at28_settings_outlast_a_reset(drive: Drive, should: Due) -> None:
    """With software settings preservation, the write cache is still off after a link reset."""
    needs(drive.ata.identify().settings_preservation_on, "software settings preservation")
    drive.ata.set_feature(Feature.DISABLE_WRITE_CACHE)
    drive.reset()
    should.equal(drive.ata.identify().write_cache_on, False, "SET FEATURES 82h and a reset, then w85 bit 5")


@rule("power-states", changes=True, source="Linux, ata_scsi_start_stop_xlat", seconds=5)
def test_at29_standby(drive: Drive, must: Due, should: Due) -> None:
    """Data is right after STANDBY IMMEDIATE. CHECK POWER MODE should show standby, and not after a read."""
    data = marked(drive, 0)
    drive.ata.standby()
    mode = drive.ata.power_mode()
    should.hold(mode in (0x00, 0x01), "STANDBY IMMEDIATE, then CHECK POWER MODE", mode, "00h or 01h")
    must.equal(drive.read(0), data, "a read after STANDBY IMMEDIATE")
    mode = drive.ata.power_mode()
    should.hold(
        mode == 0xFF or 0x80 <= mode <= 0x83, "a read, then CHECK POWER MODE", mode, "FFh, or 80h to 83h"
    )
