"""One drive, held open for a whole run."""

import contextlib
import json
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from ssdgate.access.channel import PASSWORD_JOURNAL, Channel
from ssdgate.access.guard import Permissions
from ssdgate.access.journal import JOURNAL
from ssdgate.access.open import open_backend
from ssdgate.bench.commands import require_program
from ssdgate.bench.console import Console
from ssdgate.bench.file import DriveSlot
from ssdgate.bench.switches import Switch, open_switch
from ssdgate.drive import erasing
from ssdgate.drive.firmware import parts_of
from ssdgate.drive.host import Host
from ssdgate.drive.settings import Settings
from ssdgate.errors import BenchError, DriveFailure, Refused
from ssdgate.health import vendors
from ssdgate.health.snapshot import Health
from ssdgate.interfaces import conditions
from ssdgate.interfaces.base import Interface
from ssdgate.interfaces.open import open_interface
from ssdgate.interfaces.sata_erase import clear_password
from ssdgate.policy.cost import Rates
from ssdgate.policy.model import Policy, for_capacity
from ssdgate.policy.waivers import Waiver
from ssdgate.protocol.commands import Effect
from ssdgate.record.model import DriveResult
from ssdgate.run.flash import Firmware
from ssdgate.run.health_check import HealthWatch
from ssdgate.text import file_name
from ssdgate.verdict.outcome import waivers_for


class OpenDrive:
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
        slot: DriveSlot | None = None,
        stops_on_failure: bool = False,
    ) -> None:
        slot = slot or DriveSlot(name)
        self.on_failure, self.stops_on_failure = slot.on_failure, stops_on_failure
        for key, command in (("on_failure", slot.on_failure), ("console", slot.console)):
            if command:
                require_program(command, f"the {key} command of {name}")
        self.plugin_switch: Callable[[str], Switch | None] = lambda _: None
        self.rates: Rates | None = None
        self.job_variables: dict[str, str] = {}
        self.last_test: str | None = None
        self.write_cache_at_first: bool | None = None
        self.policy, self.seed, self.folder = policy, seed, folder
        self.firmware = firmware or Firmware()
        self.revision: str | None = None
        """The one under test, once that is settled."""
        tables = [Path(table) for table in policy.health.attribute_tables]
        vendors.load(tables)  # a broken table is refused before the first write
        backend = open_backend(name, exclusive=True, transport=transport)
        self.channel = Channel(backend, permissions, policy.deadlines)
        self.console = Console(slot.console, backend.address.serial) if slot.console else None
        self.health = HealthWatch(self.channel, policy.health.counter_lag)
        self._interface: Interface | DriveFailure
        try:
            deadline_s = policy.powerloss.switch_deadline
            self.switch = (
                open_switch(slot.switch, backend.address.serial, deadline_s) if slot.switch else None
            )
            self.host = Host(self.channel, policy.host, slot.place)
            self.bench = backend.bench()
            self._interface = open_interface(self.channel, tables)
            identity = self._interface.identity
            self.policy = for_capacity(policy, identity.blocks * identity.block_size)
            self.channel.deadlines = self.policy.deadlines
        except DriveFailure as failure:
            self._interface = failure
        except BaseException:
            backend.close()
            raise

    @property
    def interface(self) -> Interface:
        if isinstance(self._interface, DriveFailure):
            raise self._interface
        return self._interface

    def debug_pages(self) -> Iterable[tuple[str, Callable[[], bytes]]]:
        return () if isinstance(self._interface, DriveFailure) else self._interface.debug_pages()

    def describe(self) -> DriveResult:
        address = self.channel.backend.address
        drive = DriveResult(
            serial=address.serial,
            namespace=address.namespace,
            interface=address.interface,
            simulated=address.simulated,
        )
        if not isinstance(self._interface, DriveFailure):
            identity = self._interface.identity
            drive.model, drive.firmware = identity.model, identity.firmware
            drive.block_size = identity.block_size
            drive.capacity_bytes = identity.blocks * identity.block_size
            drive.capabilities = sorted(self._interface.capabilities)
        return drive

    def survey(self, *, recovers: bool) -> DriveResult:
        """Describes the drive as the run finds it. With `recovers`, a killed run's changes are undone."""
        drive = self.describe()
        if isinstance(self._interface, DriveFailure):
            drive.conditions = self.channel.backend.conditions()
        else:
            if recovers and self._left_password_set():
                clear_password(self.channel)
                self._interface.probe()
            if recovers:
                settings = Settings(self.channel, lambda: self.interface)
                settings.take_over(self._own_folder / JOURNAL)
                with contextlib.suppress(DriveFailure):  # its first test records that
                    settings.put_back()
                drive = self.describe()
            drive.identify = {name: page.hex() for name, page in self._interface.pages.items()}
            drive.health = conditions.survey(self.channel, self._interface)
            drive.conditions = self.channel.conditions
        drive.bench = self.bench
        drive.write_cache = self.write_cache_at_first = self.write_cache()
        return drive

    @property
    def _own_folder(self) -> Path:
        return self.folder / file_name(self.channel.backend.address.serial)

    def _left_password_set(self) -> bool:
        try:
            return bool(json.loads((self._own_folder / PASSWORD_JOURNAL).read_bytes())["set"])
        except (OSError, ValueError, KeyError, TypeError):
            return False

    @property
    def waivers(self) -> list[Waiver]:
        """Those for this model and the firmware that it runs now."""
        return waivers_for(self.policy, self.describe())

    def opted_in(self, opt_in: str) -> bool:
        guard, firmware = self.channel.guard, self.firmware
        return {
            "sanitize": guard.opted_in("sanitize"),
            "reformat": guard.opted_in("reformat"),
            "flash": guard.opted_in("firmware"),
            "firmware": bool(firmware.candidate),
            "previous-firmware": bool(firmware.previous),
            "damaged-firmware": bool(firmware.candidate) and guard.opted_in("damaged_firmware"),
        }.get(opt_in, opt_in in self.policy.plan.include)

    def require_right_firmware(self, *, flashes: bool) -> None:
        """Before the first write: the images fit the drive, or it already runs what is expected."""
        firmware = self.firmware
        if isinstance(self._interface, DriveFailure):
            return
        for image in filter(None, (firmware.candidate, firmware.previous)):
            parts_of(image, self._interface, self.policy.firmware, self.channel.backend.max_transfer_bytes)
        if not flashes:
            self.revision = self._interface.identity.firmware
            if firmware.expected not in (None, self.revision):
                raise Refused(
                    f"the drive runs {self.revision}, not {firmware.expected}. Flash it with --firmware."
                )

    def require_permitted(
        self, *, writes: bool, prepares: bool, erases: bool, all_namespaces: bool, opt_ins: Collection[str]
    ) -> None:
        """Refuses before the first write what the guard would refuse in mid-run."""
        if isinstance(self._interface, DriveFailure):
            return
        if writes:
            self.channel.guard.require(Effect.DESTRUCTIVE)
        if "sanitize" in opt_ins:
            self.channel.guard.require(Effect.SANITIZE)
        if any(name in opt_ins for name in ("flash", "firmware", "previous-firmware", "damaged-firmware")):
            self.channel.guard.require(Effect.FIRMWARE)
        if "reformat" in opt_ins:
            self.channel.guard.require(Effect.REFORMAT, all_namespaces=True)
        chosen = self.policy.erase.preparation
        if (prepares or erases) and chosen != "auto":
            if chosen not in self._interface.capabilities:
                raise Refused(f"erase.preparation is {chosen!r}, which the drive lacks. Choose auto.")
            self.channel.guard.require(erasing.effect_of(chosen))
        if erases or (prepares and chosen != erasing.TRIM):
            self._interface.require_erase_permitted()
        if all_namespaces:
            self.channel.guard.require(Effect.DESTRUCTIVE, all_namespaces=True)

    def write_cache(self) -> bool | None:
        """None where the drive has none, or will not say: its tests find that out."""
        try:
            return self.interface.write_cache() if "write-cache" in self.interface.capabilities else None
        except (DriveFailure, BenchError):
            return None

    def restore_write_cache(self) -> None:
        if (on := self.write_cache_at_first) is not None and self.write_cache() is (not on):
            self.channel.send(self.interface.set_write_cache(on))
            self.channel.backend.rescan()

    def resume(self, known: DriveResult, last_health: Health | None) -> None:
        """Takes a killed run's last SMART reading and write cache setting over."""
        if not known.simulated:  # which begins each process new
            self.health.before_resume = last_health
        self.write_cache_at_first = known.write_cache
        self.restore_write_cache()

    def close(self) -> None:
        if self.console:
            self.console.close()
        self.channel.backend.close()
