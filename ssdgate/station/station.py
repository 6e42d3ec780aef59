"""One drive, held open for a whole run."""

from collections.abc import Collection
from pathlib import Path

from ssdgate.drive.channel import Channel
from ssdgate.drive.drive import open_side
from ssdgate.drive.firmware import require_fits
from ssdgate.drive.guard import Permissions
from ssdgate.drive.opening import open_backend
from ssdgate.drive.side import Side
from ssdgate.drive.switch import SwitchCommands
from ssdgate.errors import BenchError, DriveFailure, Refused
from ssdgate.health import vendors
from ssdgate.policy.model import Policy
from ssdgate.policy.waivers import Waiver
from ssdgate.protocol.commands import Effect
from ssdgate.record.model import DriveResult
from ssdgate.station.flashing import Firmware
from ssdgate.station.outcome import waivers_for


class Station:
    """Opening it writes nothing. A drive that cannot say who it is has failed, and gets a record."""

    def __init__(
        self,
        name: str,
        permissions: Permissions,
        policy: Policy,
        seed: int,
        folder: Path,
        transport: str | None = None,
        firmware: Firmware | None = None,
        switch: SwitchCommands | None = None,
    ) -> None:
        self.switch = switch
        self.policy, self.seed, self.folder = policy, seed, folder
        self.firmware = firmware or Firmware()
        self.revision: str | None = None
        """The one under test, once that is settled."""
        tables = [Path(table) for table in policy.health.attribute_tables]
        vendors.load(tables)  # a broken table is refused before the first write
        backend = open_backend(name, exclusive=True, transport=transport)
        self.channel = Channel(backend, permissions, policy.deadlines)
        self._side: Side | DriveFailure
        try:
            self.bench = backend.bench()
            self._side = open_side(self.channel, tables)
        except DriveFailure as failure:
            self._side = failure
        except BaseException:
            backend.close()
            raise

    @property
    def side(self) -> Side:
        if isinstance(self._side, DriveFailure):
            raise self._side
        return self._side

    def describe(self) -> DriveResult:
        address = self.channel.backend.address
        drive = DriveResult(
            serial=address.serial,
            namespace=address.namespace,
            interface=address.interface,
            simulated=address.simulated,
        )
        if not isinstance(self._side, DriveFailure):
            identity = self._side.identity
            drive.model, drive.firmware, drive.block_size = (
                identity.model,
                identity.firmware,
                identity.block_size,
            )
            drive.capacity_bytes = identity.blocks * identity.block_size
            drive.capabilities = sorted(self._side.capabilities)
        return drive

    @property
    def waivers(self) -> list[Waiver]:
        """Those for this model and the firmware that it runs now."""
        return waivers_for(self.policy, self.describe())

    def opted_in(self, opt_in: str) -> bool:
        guard, firmware = self.channel.guard, self.firmware
        return {
            "sanitize": guard.opted_in("sanitize"),
            "firmware": bool(firmware.candidate),
            "previous-firmware": bool(firmware.previous),
            "damaged-firmware": bool(firmware.candidate) and guard.opted_in("damaged_firmware"),
        }.get(opt_in, opt_in in self.policy.plan.include)

    def require_right_firmware(self, *, flashes: bool) -> None:
        """Before the first write: the images fit the drive, or it already runs what is expected."""
        firmware = self.firmware
        if isinstance(self._side, DriveFailure):
            return
        for image in filter(None, (firmware.candidate, firmware.previous)):
            require_fits(image, self._side, self.channel.backend.max_transfer_bytes)
        if not flashes:
            self.revision = self._side.identity.firmware
            if firmware.expected not in (None, self.revision):
                raise Refused(
                    f"the drive runs {self.revision}, not {firmware.expected}. Flash it with --firmware."
                )

    def require_permitted(self, *, writes: bool, erases: bool, opt_ins: Collection[str]) -> None:
        """Refuses before the first write what the guard would refuse in mid-run."""
        if isinstance(self._side, DriveFailure):
            return
        for effect in (
            [Effect.DESTRUCTIVE] * writes
            + [Effect.SANITIZE] * ("sanitize" in opt_ins)
            + [Effect.FIRMWARE] * any("firmware" in name for name in opt_ins)
        ):
            self.channel.guard.require(effect)
        if erases:
            self._side.require_erase_permitted()

    def write_cache(self) -> bool | None:
        """None where the drive has none, or will not say: its tests find that out."""
        try:
            return self.side.write_cache() if "write-cache" in self.side.capabilities else None
        except (DriveFailure, BenchError):
            return None

    def restore_write_cache(self, on: bool | None) -> None:
        """For a run that was killed while a test had switched it."""
        if on is not None and self.write_cache() is (not on):
            self.channel.send(self.side.set_write_cache(on))

    def close(self) -> None:
        self.channel.backend.close()
