"""Security and Sanitize."""

from ssdgate import Drive, Policy, ata
from ssdgate.ata import Error, Op, Sanitize

from .ata_helpers import marked, read
from .rules import Due, needs, rule


def may_guess(drive: Drive) -> bool:
    if not (may := drive.ata.spend_password_attempt()):
        drive.note("No wrong password was tried: the drive's attempts are spared until its next power cycle.")
    return may


def sanitize_methods(drive: Drive) -> list[Sanitize]:
    """Those that are quick."""
    methods = [
        it for it in (Sanitize.BLOCK, Sanitize.CRYPTO) if drive.supports(f"sanitize-{it.name.lower()}")
    ]
    needs(methods, "Sanitize by block erase or crypto scramble")
    needs(
        drive.ata.sanitize_status().frozen is not None, "this rule behind its adapter, which drops the status"
    )
    needs(not drive.ata.sanitize_status().frozen, "Sanitize before its next power cycle: it is frozen")
    return methods


def wait_for_sanitize(drive: Drive, policy: Policy) -> None:
    drive.wait_until(lambda: not drive.ata.sanitize_status().running, policy["deadlines.erase"])


@rule("secure-erase", changes=True)
def test_at36_password(drive: Drive, should: Due) -> None:
    """SET PASSWORD sets w128 bit 1. DISABLE PASSWORD clears it, and is aborted with a wrong password."""
    with drive.ata.password():
        should.equal(drive.ata.identify().password_on, True, "SET PASSWORD, then w128 bit 1")
        if may_guess(drive):
            should.refuse(ata.disable_password(wrong=True), Error.ABORTED)
            should.equal(drive.ata.identify().password_on, True, "a wrong password, then w128 bit 1")
        should.succeed(ata.disable_password())
        should.equal(drive.ata.identify().password_on, False, "DISABLE PASSWORD, then w128 bit 1")


@rule("secure-erase", erases=True)
def test_at37_invalid_erase_is_aborted(drive: Drive, should: Due) -> None:
    """ERASE UNIT without ERASE PREPARE just before, or with a wrong password, is aborted. Data stays."""
    data = marked(drive, 0)
    with drive.ata.password():
        refused = not should.refuse(ata.erase_unit(enhanced=False), Error.ABORTED)
        if refused and may_guess(drive):
            drive.ata.send(ata.erase_prepare())
            should.refuse(ata.erase_unit(enhanced=False, wrong=True), Error.ABORTED)
    should.equal(drive.read(0), data, "the invalid erases, then a read")


@rule(erases=True, opt_in="sanitize")
def test_at38_sanitize_needs_its_key(drive: Drive, policy: Policy, should: Due) -> None:
    """A block erase or crypto scramble without its key in the LBA is aborted, and the data stays."""
    methods, data = sanitize_methods(drive), marked(drive, 0)
    for method in methods:
        failure_clears = 1 << 4
        if should.refuse(ata.non_data(Op.SANITIZE, method, failure_clears, extended=True), Error.ABORTED):
            wait_for_sanitize(drive, policy)
    should.equal(drive.read(0), data, "Sanitize without its key, then a read")


@rule(erases=True, opt_in="sanitize", source="hdparm, --sanitize-status", seconds=60)
def test_at39_sanitize(drive: Drive, policy: Policy, must: Due, should: Due) -> None:
    """A sanitize ends with status bit 15. Meanwhile a read should be aborted, and the progress not fall."""
    drive.ata.send(ata.sanitize(sanitize_methods(drive)[0], failure_clears=True))
    try:
        first, command = drive.ata.sanitize_status(), read(drive, 0)
        reply = drive.ata.send(command, check=False) if first.running else None
        # A fast sanitize may have ended before the read.
        if reply is not None and (then := drive.ata.sanitize_status()).running:
            should.have_status(command, reply, Error.ABORTED)
            due = f"{first.progress:.1%} or more"
            should.hold(
                then.progress >= first.progress, "a second SANITIZE STATUS", f"{then.progress:.1%}", due
            )
    finally:
        wait_for_sanitize(drive, policy)
    last = drive.ata.sanitize_status()
    must.equal((last.running, last.succeeded), (False, True), "SANITIZE STATUS at the end, bits 14 and 15")
