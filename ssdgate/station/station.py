"""One drive, held open for a whole run."""

from collections.abc import Iterable
from pathlib import Path

from ssdgate.drive.channel import Channel
from ssdgate.drive.drive import open_side
from ssdgate.drive.guard import Permissions
from ssdgate.drive.opening import open_backend
from ssdgate.drive.side import Side
from ssdgate.errors import DriveFailure
from ssdgate.policy.model import Policy
from ssdgate.protocol.commands import Effect
from ssdgate.record.model import DriveResult


class Station:
    """Opening it writes nothing. A drive that cannot say who it is has failed, and gets a record."""

    def __init__(self, name: str, permissions: Permissions, policy: Policy, seed: int, folder: Path) -> None:
        self.policy, self.seed, self.folder = policy, seed, folder
        backend = open_backend(name, exclusive=True)
        self.channel = Channel(backend, permissions, policy.deadlines)
        self._side: Side | DriveFailure
        try:
            self.bench = backend.bench()
            self._side = open_side(self.channel)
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

    def require_permitted(self, states: Iterable[str]) -> None:
        """Refuses before the first write what the guard would refuse in mid-run."""
        needed = set(states)
        if needed and not isinstance(self._side, DriveFailure):
            self.channel.guard.require(Effect.DESTRUCTIVE)
            if needed != {"any"}:
                self._side.require_erase_permitted()

    def close(self) -> None:
        self.channel.backend.close()
