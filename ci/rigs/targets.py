"""NVMe drives that a guest's kernel reaches over the guest's own loopback interface."""

import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from shlex import join, quote

from ci.guest import Guest, GuestError
from ci.guest.host import CHECKOUT
from ci.rigs.fabric_controller import subsystem_name
from ssdgate.backends.sim.parse import parse_spec

_KERNEL_NAME, _KERNEL_PORT = "nqn.2025-01.invalid.ssdgate:kernel", 4420
_KERNEL_FOLDERS = f"""
cd /sys/kernel/config
disk=nullb/nvmet subsystem=nvmet/subsystems/{_KERNEL_NAME} port=nvmet/ports/1 file=/run/nvmet.img
"""
_KERNEL_SETUP = """
mkdir $disk $subsystem $subsystem/namespaces/1 $port
cd $disk
echo 128 > size; echo 1 > memory_backed; echo 1 > discard; echo 1 > power
node=/dev/nullb$(< index); [ -b $node ] || node=/dev/nvmet  # later kernels name it after its folder
cd ../../$subsystem
printf %s {serial} > attr_serial; echo 1 > attr_allow_any_host
if (({buffered_file:d})); then node=$file; truncate -s 128M $file; echo 1 > namespaces/1/buffered_io; fi
printf %s $node > namespaces/1/device_path; echo 1 > namespaces/1/enable
cd ../../../$port
echo tcp > addr_trtype; echo ipv4 > addr_adrfam; echo 127.0.0.1 > addr_traddr; echo {port} > addr_trsvcid
ln -s /sys/kernel/config/$subsystem subsystems/
"""
_KERNEL_TEARDOWN = "rm -f $file $port/subsystems/*; rmdir $port $subsystem/namespaces/1 $subsystem $disk"
_FIND_NODE = """
for _ in {{1..600}}; do
    for disk in /sys/block/nvme*; do
        read -r name < $disk/device/subsysnqn && read -r hidden < $disk/hidden || continue
        [[ $name = {name} && $hidden = 0 && -d $disk/queue && -b /dev/${{disk##*/}} ]] || continue
        echo /dev/${{disk##*/}}; exit
    done
    sleep 0.1
done
exit 1
"""


def _must(guest: Guest, script: str) -> str:
    done = guest.run(f"set -e; {script}")
    if done.returncode:
        raise GuestError(f"`{script}` exited {done.returncode}:\n{done.output}\n{guest.console()}")
    return done.output


@contextmanager
def _connected(guest: Guest, connect: str, name: str) -> Iterator[str]:
    try:
        yield _must(guest, connect + _FIND_NODE.format(name=name)).split()[-1]
    finally:
        _must(guest, f"nvme disconnect -n {name}")


class SimulatedTarget:
    def __init__(self, guest: Guest, commands: dict[str, str]) -> None:
        self._guest, self._commands = guest, commands

    @contextmanager
    def connected(self, spec: str) -> Iterator[str]:
        """Gives the block node. The drive keeps its state from one connection to the next."""
        name = subsystem_name(parse_spec(spec))
        with _connected(self._guest, self._commands[name], name) as node:
            yield node


@contextmanager
def simulated_target(guest: Guest, specs: Sequence[str], *options: str) -> Iterator[SimulatedTarget]:
    """One process serves all these drives, because its imports take the emulated CPU several seconds."""
    words = join(["python", "-m", "ci.rigs.nvme_tcp", *options, *specs])
    process = guest.start(f"PYTHONPATH={quote(str(CHECKOUT))} exec {words}")
    try:
        guest.modprobe("nvme-tcp")
        names = [subsystem_name(parse_spec(spec)) for spec in specs]
        yield SimulatedTarget(
            guest, {name: process.wait_for(f"^nvme connect .* {re.escape(name)}$")[0] for name in names}
        )
    finally:
        process.signal(signal.SIGKILL)
    if "Traceback" in (output := process.wait().output):
        raise GuestError(f"the target has crashed:\n{output}")


@contextmanager
def kernel_target(guest: Guest, serial: str, *, buffered_file: bool = False) -> Iterator[str]:
    """Linux's own target over a disk or a file in memory. Gives the block node."""
    guest.modprobe("configfs", "null_blk nr_devices=0", "nvmet-tcp", "nvme-tcp")
    setup = _KERNEL_SETUP.format(serial=quote(serial), buffered_file=buffered_file, port=_KERNEL_PORT)
    _must(guest, _KERNEL_FOLDERS + setup)
    connect = f"nvme connect -t tcp -a 127.0.0.1 -s {_KERNEL_PORT} -n {_KERNEL_NAME}"
    try:
        with _connected(guest, connect, _KERNEL_NAME) as node:
            yield node
    finally:
        _must(guest, _KERNEL_FOLDERS + _KERNEL_TEARDOWN)
