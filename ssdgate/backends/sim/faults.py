"""Every fault that a simulated drive can be given."""

from typing import NamedTuple

from ssdgate.backends.base import InterfaceName
from ssdgate.backends.sim.bugs import BUGS
from ssdgate.backends.sim.nvme.controller import COMMAND_FAULTS


class Fault(NamedTuple):
    description: str
    only: InterfaceName | None = None


FAULTS = {
    # Data
    "lost-write": Fault("every third write command is acknowledged and dropped"),
    "misdirected-write": Fault("every third write command lands one block early"),
    "torn-write": Fault("every third write command stops in the middle of its last block"),
    "corrupt-write": Fault("every third write command has one bit flipped"),
    "address-wrap": Fault("reads and writes drop the address bits from 2^32 up"),
    "lost-at-reset": Fault("a reset loses the last write, flushed or not"),
    "reset-changes-id": Fault("a reset changes the NGUID or the world wide name"),
    "corrupt-at-depth": Fault("a workload loses blocks when several writes are in flight"),
    "zeroes-miss": Fault("Write Zeroes stops one block short", "nvme"),
    "zeroes-overrun": Fault("Write Zeroes clears one block more", "nvme"),
    "reads-past-end": Fault("a read past the last block succeeds"),
    "hang": Fault("from its first write on, the drive answers nothing"),
    # Sequences, races, wear and chance
    **{name: Fault(str(bug.__doc__)) for name, bug in BUGS.items()},
    # Erase
    "erase-does-nothing": Fault("an erase reports success and keeps all data"),
    "erase-misses-region": Fault("an erase skips the last sixteenth of the drive"),
    "erase-slow": Fault("an erase takes 15 minutes more"),
    "erase-changes-id": Fault("an erase changes the NGUID or the world wide name"),
    "erase-changes-format": Fault("an erase switches to another LBA format", "nvme"),
    "erase-refuses-writes": Fault("after an erase, every write fails"),
    "erase-drops-writes": Fault("after an erase, writes are acknowledged and dropped"),
    "erase-fails": Fault("Format and ERASE UNIT fail, which leaves the ATA password set"),
    "erase-keeps-password": Fault("a security erase succeeds and keeps the password", "sata"),
    "sanitize-never-ends": Fault("a sanitize stands still at 1 %"),
    "sanitize-fails": Fault("a sanitize ends in failure, and I/O stays refused"),
    # TRIM
    "trim-takes-neighbour": Fault("each range takes the block after it too"),
    "trim-keeps-data": Fault("TRIM does nothing, though the drive claims zeroes"),
    "trim-unstable": Fault("unmapped blocks differ at each read, though the drive claims that they do not"),
    "trim-late": Fault("a TRIM is applied again after the next write"),
    "trim-past-count": Fault("every range in the payload is trimmed, whatever the count", "nvme"),
    "discard-corrupts": Fault("a discard through the block layer also takes a workload's latest write"),
    # Stalls
    "slow-flush": Fault("under writes, a flush stops all I/O for 3 s"),
    "slc-never-recovers": Fault("the drive has an SLC cache, which idle time never empties"),
    "throttle-stalls": Fault("the drive throttles by stopping all I/O for 2 s in every 10", "nvme"),
    "throttle-sticks": Fault("once the drive has throttled, it stays slow", "nvme"),
    "slow-wake": Fault("after 10 s of idle, the next I/O command takes 800 ms more"),
    "smart-blocks-io": Fault("each read of the SMART data stops all I/O for 300 ms"),
    "trim-frees-nothing": Fault("trimmed blocks read as zeroes, but garbage collection still copies them"),
    "no-idle-cleaning": Fault("the drive does no garbage collection while it is idle"),
    # Firmware
    "chunk-rejected": Fault("the second part of a download is rejected"),
    "leaves-bus": Fault("an activation takes the drive off its bus for 5 s, which fails a running workload"),
    "never-returns": Fault("an activation takes the drive off its bus for good"),
    "keeps-old-firmware": Fault("an update reports success, and the old firmware runs on"),
    "update-loses-data": Fault("an activation loses all data"),
    "update-loses-counters": Fault("an activation clears the SMART counters"),
    "activation-slow": Fault("an activation stops I/O for 15 s, within an MTFA of 20 s"),
    "activation-past-mtfa": Fault("an activation stops I/O for 3 s, with an MTFA of 2 s", "nvme"),
    "damage-accepted": Fault("an image's padding is not checked"),
    "downgrade-refused": Fault("a revision that sorts before the last one flashed is refused"),
    # Power loss and endurance
    "no-capacitor": Fault("a cut loses what the write cache holds"),
    "flush-ignored": Fault("a flush leaves the write cache as it is, and a cut loses that"),
    "flush-ends-early": Fault("a flush is acknowledged 200 ms before its data is safe from a cut"),
    "cache-stays-on": Fault("the write cache works on when it is switched off, and a cut loses it"),
    "cut-tears-write": Fault("a write that a cut interrupts stops in the middle of a block"),
    "cut-damages-rest": Fault("a cut flips a bit in the drive's last block"),
    "cut-stays-away": Fault("after a cut, the drive never starts again"),
    "cut-slow-ready": Fault("after a cut, the drive takes 90 s to start"),
    "cut-not-counted": Fault("a cut does not count as an unsafe shutdown"),
    "cut-counted-twice": Fault("a cut counts as two unsafe shutdowns"),
    "cut-incomplete": Fault("a cut counts as an incomplete shutdown in the OCP log", "nvme"),
    "wears-fast": Fault("the flash lasts for 60 cycles, not 3,000"),
    "data-rots": Fault(
        "a bit flips in data that garbage collection moves, and at every third drive write in data at rest"
    ),
    # Health
    "counters-high": Fault("the bytes written and read count double"),
    "counters-low": Fault("the bytes written and read count half"),
    "counters-stale": Fault("the bytes written and read are updated once a day"),
    "wear-falls": Fault("a reset forgets the wear"),
    "wear-rises": Fault("each write uses 1 % of the endurance"),
    "low-spare": Fault("the spare is below the drive's threshold", "nvme"),
    "spare-falls": Fault("each write takes 1 % of the spare", "nvme"),
    "overheating": Fault("the drive runs at 90 C"),
    "throttling": Fault("each write counts a throttling event", "nvme"),
    "turns-unreliable": Fault("the first write raises a critical warning, or fails the SMART status"),
    "media-errors": Fault("each write counts a media error"),
    "uncorrectable-reads": Fault("each write counts an uncorrectable read in the OCP log", "nvme"),
    "end-to-end-errors": Fault("each write counts an uncorrected end-to-end error in the OCP log", "nvme"),
    "reallocated-sectors": Fault("each write reallocates a sector", "sata"),
    "pending-sectors": Fault("each write leaves a sector pending", "sata"),
    "crc-errors": Fault("each write counts an interface CRC error", "sata"),
    "unsafe-shutdowns": Fault("a reset counts as an unsafe shutdown", "nvme"),
    "device-errors": Fault("each write succeeds, and logs a media error in the error log"),
    "error-flood": Fault("each write logs more invalid commands than the error log holds"),
    "kernel-reset": Fault("each write times out once, and succeeds after the kernel has reset the drive"),
    "self-test-fails": Fault("a self-test ends in a read failure"),
    "self-test-ignored": Fault("a self-test is accepted, and never runs"),
    "no-active-slot": Fault("the firmware slot log is all zeroes", "nvme"),
    "log-refused": Fault(
        "the error, firmware slot, telemetry and statistics logs are advertised and refused"
    ),
    **{name: Fault(description, "nvme") for name, description in COMMAND_FAULTS.items()},
}
