"""Who may do what to which drive. Every command and every workload is put to the guard first."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ssdgate.backends.base import Backend
from ssdgate.errors import Forbidden
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.commands import AtaCommand, Command, Effect, NvmeCommand
from ssdgate.protocol.nvme import commands as nvme

_WRITE_LOG_EXT = 0x3F
_RECOVERY = (ata_security.unlock(), ata_security.disable_password(), nvme.clear_sanitize_failure())


@dataclass(frozen=True)
class Permissions:
    """Serial numbers, as the command line gave them."""

    erase: Sequence[str] = ()
    sanitize: Sequence[str] = ()
    firmware: Sequence[str] = ()
    damaged_firmware: Sequence[str] = ()
    reformat: Sequence[str] = ()
    settings: bool = False
    """For `ssdgate recover`: features may be set without any name."""


@dataclass(frozen=True)
class Reach:
    """What else a command can touch. Until the drive has been identified, assume the worst."""

    namespaces: Sequence[int] | None = None
    format_reaches_all: bool = True
    format_layout: int | None = None


def effect_of(command: Command) -> Effect:
    if command in _RECOVERY:  # these take no data, and `ssdgate recover` has no permission to
        return Effect.HARMLESS
    return nvme.effect(command) if isinstance(command, NvmeCommand) else ata.effect(command)


def sets_password(command: Command) -> bool:
    return isinstance(command, AtaCommand) and ata.task_file(command).command == ata.Op.SECURITY_SET_PASSWORD


def _is_a_setting(command: Command) -> bool:
    """It touches no block. On ATA: also SMART on and off, and a host's own log."""
    if isinstance(command, NvmeCommand):
        return command.admin and command.opcode == nvme.Admin.SET_FEATURES and command.cdw10 & 0xFF < 0xC0
    registers = ata.task_file(command)
    if registers.command == _WRITE_LOG_EXT:
        return registers.lba & 0xFF in range(0x80, 0xA0)
    is_smart_switch = registers.command == ata.Op.SMART and registers.features in (0xD8, 0xD9, 0xD4)
    return is_smart_switch or registers.command == ata.Op.SET_FEATURES


def begins_erase(command: Command) -> bool:
    """An ATA erase begins with its PREPARE: no command may follow that but the erase."""
    if effect_of(command) == Effect.SANITIZE:
        return True
    if isinstance(command, NvmeCommand):
        return command.admin and command.opcode == nvme.Admin.FORMAT
    return ata.task_file(command).command == ata.Op.SECURITY_ERASE_PREPARE


class Guard:
    def __init__(self, backend: Backend, permissions: Permissions) -> None:
        self._backend, self._address, self._permissions = backend, backend.address, permissions
        self.reach = Reach(namespaces=None if backend.address.namespace else ())
        self.created: set[int] = set()
        """Namespaces that this run has made. They hold nobody's data."""

    def _names(self, namespace: int | None) -> list[str]:
        """The words that authorise it. With several namespaces, a bare serial number does not."""
        serial = self._address.serial
        if namespace is None:
            return [serial]
        alone = self.reach.namespaces is not None and set(self.reach.namespaces) <= {namespace, *self.created}
        return ([serial] if alone else []) + [f"{serial}:{namespace}"]

    def _require_named(self, namespace: int | None, given: Sequence[str], flag: str, why: str) -> None:
        names = self._names(namespace)
        if self._address.simulated or any(name in given for name in names):
            return
        others = f" {flag} names only {', '.join(given)}." if given else ""
        if given and not any(self._address.serial in (name, name.rpartition(":")[0]) for name in given):
            # Nothing to paste: the node that the user typed may have gone to another drive.
            raise Forbidden(
                f"{why}.{others} Node names change at boot: find the drive that you mean with "
                "`ssdgate drives`, and give its serial number to --drive."
            )
        raise Forbidden(f"{why}.{others} If that is meant, give {flag} {shlex.quote(names[0])}")

    def opted_in(self, name: str) -> bool:
        """By its field in Permissions. These act on the whole drive, so its serial number is enough."""
        names = (self._address.serial, *self._names(self._address.namespace))
        return self._address.simulated or any(each in getattr(self._permissions, name) for each in names)

    def require(self, effect: Effect, *, all_namespaces: bool = False) -> None:
        if effect == Effect.HARMLESS:
            return
        address, erase = self._address, self._permissions.erase
        why = f"this destroys the data on {address.node}, serial number {address.serial}"
        self._require_named(address.namespace, erase, "--allow-erase", why)
        if effect != Effect.DESTRUCTIVE and not self.opted_in(effect.value):
            why = f"{effect.value} commands can be neither aborted nor undone"
            if effect == Effect.REFORMAT:
                why = "this would change the LBA format, the protection or the namespaces"
            raise Forbidden(
                f"{why}. If that is meant, give --allow-{effect.value} {shlex.quote(address.serial)}"
            )
        if all_namespaces or effect not in (Effect.DESTRUCTIVE, Effect.REFORMAT):
            self._require_other_namespaces()

    def _require_other_namespaces(self) -> None:
        if self.reach.namespaces is None:
            raise Forbidden("the drive did not list its namespaces, so what this would erase is unknown.")
        for other in self.reach.namespaces:
            if other != self._address.namespace and other not in self.created:
                why = f"this also reaches namespace {other} of {self._address.serial}"
                self._require_named(other, self._permissions.erase, "--allow-erase", why)
                self._backend.claim_namespace(other)

    def changes_format(self, command: Command) -> bool:
        if not (isinstance(command, NvmeCommand) and command.admin and command.opcode == nvme.Admin.FORMAT):
            return False
        is_same = command.cdw10 & nvme.FORMAT_LAYOUT_BITS == self.reach.format_layout
        others = set(self.reach.namespaces or ()) - {self._address.namespace}
        return not is_same or command.nsid in others  # whose format may be another

    def require_for(self, command: Command) -> None:
        if self._permissions.settings and _is_a_setting(command):
            return
        effect = Effect.REFORMAT if self.changes_format(command) else effect_of(command)
        self.require(effect, all_namespaces=self._leaves_namespace(command))
        if sets_password(command) and command.payload != ata_security.set_password().payload:
            raise Forbidden(f"only the published ATA user password, {ata_security.PASSWORD!r}, may be set.")
        if effect == Effect.REFORMAT and isinstance(command, NvmeCommand):
            self._require_reversible(command)

    def _require_reversible(self, command: NvmeCommand) -> None:
        """A namespace that is made anew has other identifiers, and the run holds the drive by its own."""
        deletes = command.opcode == nvme.Admin.NAMESPACE_MANAGEMENT and command.cdw10 & 0xF
        detaches = command.opcode == nvme.Admin.NAMESPACE_ATTACHMENT and command.cdw10 & 0xF
        if deletes and command.nsid not in self.created:
            raise Forbidden("a test may delete only a namespace that it has created. Check the NSID.")
        if detaches and command.nsid in (self._address.namespace, nvme.ALL_NAMESPACES):
            raise Forbidden(
                "the namespace under test cannot be detached. Create another one, and detach that."
            )

    def _leaves_namespace(self, command: Command) -> bool:
        if not isinstance(command, NvmeCommand):
            return False
        if not command.admin:
            return command.nsid != self._address.namespace
        if command.opcode == nvme.Admin.FORMAT:
            return command.nsid != self._address.namespace or self.reach.format_reaches_all
        return True  # a feature belongs to the controller, and a vendor's command may do anything
