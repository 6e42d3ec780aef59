"""Commands that are held to the data model, one at a time or at depth."""

import json
import platform
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from ssdgate.access.channel import Channel
from ssdgate.access.queue import MAX_DEPTH, Queue
from ssdgate.analysis.data_model import DataModel, Kind, Pending
from ssdgate.analysis.mismatch import Mismatch, WrongData
from ssdgate.drive.drive import Drive
from ssdgate.drive.power import Power
from ssdgate.errors import BenchError, Refused
from ssdgate.interfaces.base import Interface, split, trim_batches
from ssdgate.policy.model import Policy
from ssdgate.protocol.commands import Command, Range, Reply
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme.identify import controller
from ssdgate.units import Quantity
from ssdgate.workload.kinds import Region

JOURNAL_FORMAT = 2
# Enough to keep the queue full until the kernel has begun the reset.
_BEFORE_RESET = 4 * MAX_DEPTH
_LONGEST_READ_BYTES = 2**17
_EMPTIED = (
    "The queue was emptied before each reset: this controller has shadow doorbells, "
    "with which Linux before 6.10 can lose commands in a reset."
)


class CheckedDrive:
    """Sends commands, and holds every read to the data model. The `checked` fixture gives it.

    Pass `mismatches()` to the gate. Wrong data that the test never asks for fails the test too.
    """

    def __init__(self, drive: Drive, channel: Channel, interface: Interface, policy: Policy) -> None:
        self.drive = drive
        self._channel, self._interface, self._policy = channel, interface, policy
        self._queue = Queue(channel)
        self._is_sata = drive.supports("sata")
        self._wrong: list[Mismatch] = []
        self._journal: IO[str] | None = None
        self._answered_s = 0.0
        self._has_read, self._block_size = False, drive.block_size
        identity = drive.identity
        self._claims: dict[str, Any] = {
            "after_trim": identity.after_trim,
            "trim_unit": identity.trim_unit_blocks,
            "trim_claim": policy.integrity.trim_claim,
        }
        self.model = DataModel(drive.block_size, **self._claims)
        """What each block may hold now."""

    @property
    def commands(self) -> int:
        """How many it has sent."""
        return self._queue.commands

    @property
    def has_mismatches(self) -> bool:
        """Whether a read has found wrong data since the last call of `mismatches`."""
        return bool(self._wrong)

    @contextmanager
    def at_depth(self, depth: int = MAX_DEPTH) -> Iterator[None]:
        """Inside the block, a call returns as soon as fewer than `depth` commands are in flight.

        Such commands may take effect in any order. Leaving the block waits for them all.
        """
        if not (isinstance(depth, int) and 1 <= depth <= MAX_DEPTH):
            raise Refused(f"a depth of {depth!r} is out of range. Give 1 to {MAX_DEPTH}.")
        outer, self._queue.depth = self._queue.depth, depth
        try:
            yield
            self.wait()
        finally:
            self._queue.depth = outer

    @contextmanager
    def together(self) -> Iterator[None]:
        """Keeps the commands of the block until it ends, so that they are in flight at the same time."""
        outer = self._queue.holding
        self._queue.holding = outer or self._queue.depth > 1
        try:
            yield
        finally:
            self._queue.holding = outer
        self._queue.make_room()

    def wait(self) -> None:
        """Waits until no command is in flight."""
        self._queue.wait()

    def write(self, *regions: Region, fua: bool = False) -> None:
        """Writes a new stamp to each block. `fua` sets Force Unit Access."""
        if fua:
            self.drive.require("fua")
        write = self._interface.queued_write if self._queue.depth > 1 else self._interface.write
        for piece in self._pieces(regions, self.drive.limits.transfer_blocks):
            (pending,) = self._announce("write", [piece], fua=fua)
            self._channel.evidence.written_bytes += piece[1] * self.drive.block_size
            self._submit(write(piece[0], self.model.data(pending), fua), [pending])

    def read(self, *regions: Region) -> None:
        """Reads the blocks, and keeps the wrong ones for `mismatches`."""
        self._read(regions, self.drive.limits.transfer_blocks)

    def _read(self, regions: Sequence[Region], most: int) -> None:
        read = self._interface.queued_read if self._queue.depth > 1 else self._interface.read
        for piece in self._pieces(regions, most):
            self._has_read = True
            self._submit(read(*piece), [self.model.send("read", *piece)])

    def trim(self, *regions: Region) -> None:
        """Trims the regions, with as few commands as the drive allows."""
        self.drive.require("trim")
        ranges = self._pieces(regions, self.drive.identity.blocks)
        for batch in trim_batches(ranges, self.drive.limits, self.drive.identity.trim_unit_blocks):
            command, limit_s = self._interface.trim(batch), self._channel.deadlines.trim
            self._submit(command, self._announce("trim", batch), limit_s, alone=self._is_sata)

    def write_zeroes(self, *regions: Region, deallocate: bool = False) -> None:
        """Sends Write Zeroes. With `deallocate`, the drive may also unmap the blocks."""
        self.drive.require("write-zeroes")
        nsid = self.drive.identity.namespace or 1
        for piece in self._pieces(regions, self.drive.limits.zeroes_blocks):
            command = nvme.write_zeroes(nsid, *piece, deallocate=deallocate)
            self._submit(command, self._announce("zeroes", [piece]))

    def flush(self) -> None:
        """A flush covers the commands that were acknowledged before it was sent."""
        self._submit(self._interface.flush(), self._announce("flush", [(0, 0)]), alone=self._is_sata)

    def forget(self, *regions: Region) -> None:
        """Something else has changed these blocks, so they may hold anything."""
        self.wait()
        for piece in self._pieces(regions, self.drive.identity.blocks):
            self.model.forget(*piece)

    def start_afresh(self, *regions: Region) -> None:
        """Flushes, trims these regions if the drive can, and begins a new model that knows no block."""
        self.wait()
        self._wrong.clear()
        self.drive.flush()
        self._channel.fill_state.forget()
        if regions and self.drive.supports("trim"):
            self.trim(*regions)
            self.wait()
            self.drive.flush()
        self.model = DataModel(self.drive.block_size, **self._claims)

    def reset(self, during: Callable[[], object] | None = None) -> float:
        """Resets the controller or the link. Returns the seconds that it took.

        `during` sends commands. It is called until there are enough to be in flight when the reset comes.
        """
        keeps_writes, queue = self._keeps_writes(), self._queue
        try:
            queue.holding = queue.depth > 1
            for step in [during] * _BEFORE_RESET if during else ():
                step()
            if len(queue) and self._kernel_may_lose_commands():
                self.drive.note(_EMPTIED)
                queue.release()
                queue.wait()
            began_s = self.drive.now()
            with self._channel.fill_state.explaining():
                seconds = self._channel.reset(just_before=queue.release)
            self._restart(began_s, power_cut=False, keeps_writes=keeps_writes)
        finally:
            queue.end()
        self.drive.identify()
        return seconds

    def _kernel_may_lose_commands(self) -> bool:
        """Old kernels restart the queues before they set up the shadow doorbells."""
        is_old = tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (6, 10)
        return (
            is_old
            and not self._is_sata
            and controller(self._interface.pages["controller"]).has_shadow_doorbells
        )

    def cut(self, power: Power, during: Callable[[], object] | None = None, *, after: Quantity = 0) -> float:
        """As `power.cycle`. Without `during`, the switch is thrown this long `after` the last answer.

        `during` should not read: a drive that is losing its power may return anything.
        """
        keeps_writes = self._keeps_writes()
        if not during:
            self.wait()
            self.drive.sleep(after)
        began_s = self.drive.now()
        try:
            return power.cycle(during)
        except BenchError:  # the power may never have gone
            self._queue.end()
            raise
        finally:
            self._queue.abandon()
            self._restart(began_s, power_cut=True, keeps_writes=keeps_writes)

    def _keeps_writes(self) -> bool:
        return self._policy.powerloss.protected or not self.drive.write_cache()

    def _restart(self, began_s: float, *, power_cut: bool, keeps_writes: bool) -> None:
        self.model.restart(max(began_s, self._answered_s), power_cut=power_cut, keeps_writes=keeps_writes)
        self._enter(event="restart", power_cut=power_cut, keeps_writes=keeps_writes)

    def mismatches(self, *regions: Region) -> list[Mismatch]:
        """The wrong blocks that reads have found since the last call.

        If there are none so far, it first reads the regions, or else every block that it has written.
        """
        self.wait()
        if not self._wrong:
            written = [self.drive.blocks(lbas.start, len(lbas)) for lbas in self.model.written()]
            if not (regions or written or self.commands):
                raise Refused("nothing was written, so there is nothing to check. Call checked.write first.")
            most = max(1, _LONGEST_READ_BYTES // self.drive.block_size)
            if regions or written:
                self._read(regions or written, min(most, self.drive.limits.transfer_blocks))
            self.wait()
        found, self._wrong = self._wrong, []
        return sorted(found, key=lambda mismatch: mismatch.lba)

    def keep_journal(self, file: IO[str]) -> None:
        """From now on, writes a line for each command that changes data, and for each answer."""
        self._journal, identity = file, self.drive.identity
        header = {"serial": identity.serial, "run": f"{self.model.run:x}", "block_size": identity.block_size}
        self._enter(format=JOURNAL_FORMAT, **header, claims=self._claims)

    def _enter(self, **entry: object) -> None:
        if self._journal and not self._journal.closed:
            self._journal.write(json.dumps(entry) + "\n")

    def _pieces(self, regions: Sequence[Region], most: int) -> list[Range]:
        if not regions or not all(isinstance(region, Region) for region in regions):
            raise Refused("this call takes regions. Give drive.blocks(lba, count), or * before a list.")
        if self.drive.block_size != self._block_size:
            raise Refused(
                "the LBA format has changed under `checked`. Format in a fixture that comes before it."
            )
        return [piece for region in regions for piece in split(region.lba, region.blocks, most)]

    def _announce(self, kind: Kind, ranges: Sequence[Range], *, fua: bool = False) -> list[Pending]:
        announced = [self.model.send(kind, *each, fua=fua) for each in ranges]
        for it in announced if self._journal else ():
            stamps = {"generation": it.content[0], "fua": fua} if isinstance(it.content, range) else {}
            self._enter(event="sent", id=it.sent, kind=kind, lba=it.lba, blocks=it.blocks, **stamps)
        return announced

    def _submit(
        self, command: Command, pending: list[Pending], timeout_s: float | None = None, *, alone: bool = False
    ) -> None:
        limit_s = timeout_s or self._channel.deadlines.command
        self._queue.submit(command, limit_s, partial(self._answered, pending), alone=alone)

    def _answered(self, pending: list[Pending], reply: Reply | None) -> None:
        for each in pending:
            if reply is None:
                self.model.fail(each, self.drive.now())
            else:
                self._answered_s = reply.start_s + reply.duration_s
                self._wrong += self.model.acknowledge(each, self._answered_s, reply.data)
            if self._journal and each.kind != "read":
                self._enter(event="failed" if reply is None else "acknowledged", id=each.sent)

    def doubt(self) -> str:
        """:meta private:"""
        return "" if self._has_read else "nothing was read back. Pass checked.mismatches() to the gate."

    def close(self) -> None:
        """:meta private:"""
        size = self.drive.block_size
        try:
            self._queue.end()
        finally:
            self._queue.keep_log()
            touched = [(Region(lbas.start, len(lbas), size), kind) for lbas, kind in self.model.touched()]
            self._channel.fill_state.stamped(touched, self.drive.capacity)
        if self._wrong:
            raise WrongData("the test never asked for checked.mismatches()", self._wrong)
