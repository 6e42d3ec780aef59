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

_RECOVERY = (ata_security.unlock(), ata_security.disable_password(), nvme.clear_sanitize_failure())


@dataclass(frozen=True)
class Permissions:
    """Serial numbers, as the command line gave them."""

    erase: Sequence[str] = ()
    sanitize: Sequence[str] = ()
    firmware: Sequence[str] = ()
    damaged_firmware: Sequence[str] = ()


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

    def _names(self, namespace: int | None) -> list[str]:
        """The words that authorise it. With several namespaces, a bare serial number does not."""
        serial = self._address.serial
        if namespace is None:
            return [serial]
        alone = self.reach.namespaces is not None and set(self.reach.namespaces) <= {namespace}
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
            raise Forbidden(
                f"{effect.value} commands can be neither aborted nor undone. "
                f"If that is meant, give --allow-{effect.value} {shlex.quote(address.serial)}"
            )
        if all_namespaces or effect != Effect.DESTRUCTIVE:
            self._require_other_namespaces()

    def _require_other_namespaces(self) -> None:
        if self.reach.namespaces is None:
            raise Forbidden("the drive did not list its namespaces, so what this would erase is unknown.")
        for other in self.reach.namespaces:
            if other != self._address.namespace:
                why = f"this also reaches namespace {other} of {self._address.serial}"
                self._require_named(other, self._permissions.erase, "--allow-erase", why)
                self._backend.claim_namespace(other)

    def require_for(self, command: Command) -> None:
        self.require(effect_of(command), all_namespaces=self._leaves_namespace(command))
        if sets_password(command) and command.payload != ata_security.set_password().payload:
            raise Forbidden(f"only the published ATA user password, {ata_security.PASSWORD!r}, may be set.")
        if (
            isinstance(command, NvmeCommand)
            and command.admin
            and command.opcode == nvme.Admin.FORMAT
            and command.cdw10 & nvme.FORMAT_LAYOUT_BITS != self.reach.format_layout
        ):
            raise Forbidden(
                "this Format would change the LBA format or the protection. Do that outside a run."
            )

    def _leaves_namespace(self, command: Command) -> bool:
        if not isinstance(command, NvmeCommand):
            return False
        if not command.admin:
            return command.nsid != self._address.namespace
        if command.opcode == nvme.Admin.FORMAT:
            return command.nsid != self._address.namespace or self.reach.format_reaches_all
        return True  # a feature belongs to the controller, and a vendor's command may do anything
