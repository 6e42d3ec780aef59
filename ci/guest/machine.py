"""The guest: its life, its commands and its drives."""

import os
import socket
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from shlex import quote

from ci.guest import qemu
from ci.guest.boot import boot_script
from ci.guest.bytecode import compile_for_guest
from ci.guest.channel import Channel, Completed, Process
from ci.guest.current import current_image
from ci.guest.drives import Drive
from ci.guest.errors import GuestError, GuestTimeout
from ci.guest.host import SYSTEM_PATH, Daemon, tail
from ci.guest.image import cached_image
from ci.guest.slots import Slot, plug
from ci.guest.storage import Storage

BOOT_TIMEOUT_S = 120
NODE_TIMEOUT_S = 60


class Guest:
    """Boots on entering the `with` block. Name a drive by its serial, or by its object where serials repeat.

    `shared` is a temporary folder that goes with the guest. `writable` names more host folders to write to.
    `current`, or SSDGATE_GUEST=current, boots Debian 13 in place of the host's own distribution.
    """

    shared: Path

    def __init__(
        self, drives: Sequence[Drive], *, writable: Sequence[Path] = (), current: bool = False
    ) -> None:
        self.current = current or os.environ.get("SSDGATE_GUEST") == "current"
        self._slots = plug(drives)
        self._writable = sorted(folder.resolve() for folder in writable)
        self._storage: dict[str, Storage] = {}

    def __enter__(self) -> "Guest":
        with ExitStack() as stack:
            self._boot(stack)
            self._wait_for_nodes()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start(self, command: str) -> Process:
        """Starts a bash command as root, in `shared`."""
        env = {
            "PATH": f"{Path(self._image.python).parent}:{SYSTEM_PATH}",
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
        }
        return self._channel.start(command, f"cd {quote(str(self.shared))} || exit; {command}", env)

    def run(self, command: str, timeout: float = 120) -> Completed:
        return self.start(command).wait(timeout)

    def modprobe(self, *modules: str) -> None:
        """Loads modules of `image.ON_DEMAND`, each given as `name` or as `name parameter=value ...`.

        A module that is loaded already keeps its parameters. `configfs` is mounted as well.
        """
        for module in modules:
            self._must(f"modprobe -C /dev/null -d {quote(str(self._image.folder))} {module}")
        folder = "/sys/kernel/config"
        self._must(f"[ ! -d {folder} ] || mountpoint -q {folder} || mount -t configfs configfs {folder}")

    def set_property(self, drive: str | Drive, name: str, value: int) -> None:
        """Sets a property of QEMU's device, such as `smart_critical_warning` of an NVMe controller."""
        path = f"/machine/peripheral/{self._slot(drive).name}"
        self._monitor.execute("qom-set", path=path, property=name, value=value)

    def console(self) -> str:
        """The last lines from the kernel's console and from QEMU."""
        return tail(self._log) if self._log.exists() else ""

    def node(self, drive: str | Drive, namespace: int = 1) -> str:
        """The drive's block node now."""
        slot = self._slot(drive, namespace)
        node = self._find_node(slot, namespace)
        if node is None:
            raise GuestError(f"{slot.drive.serial} has no block node in the guest")
        return node

    def storage(self, drive: str | Drive, namespace: int = 1) -> Storage:
        return self._storage[self._slot(drive, namespace).backends[namespace - 1]]

    def remove(self, drive: str | Drive) -> None:
        """The drive vanishes until `rescan`."""
        self._must(self._slot(drive).remove_command())

    def rescan(self) -> None:
        """Removed drives come back, perhaps under other names."""
        self._must(" && ".join(dict.fromkeys(slot.rescan_command() for slot in self._slots)))
        self._wait_for_nodes()

    def silence(self, drive: str | Drive) -> None:
        """The NVMe drive stays listed and never answers again."""
        self._must(self._slot(drive).silence_command())

    def _boot(self, stack: ExitStack) -> None:
        image = self._image = current_image() if self.current else cached_image()
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ssdgate-guest-"))).resolve()
        self._log = folder / "console.log"
        self.shared = folder / "shared"
        self.shared.mkdir()
        writable = [*self._writable, self.shared]
        script = folder / "boot.sh"
        script.write_text(boot_script(image, writable))

        channel, far_channel = map(stack.enter_context, socket.socketpair())
        control, far_control = map(stack.enter_context, socket.socketpair())
        monitor = self._monitor = qemu.Monitor(control)
        stack.callback(monitor.close)
        for slot in self._slots:
            for name in slot.backends:
                self._storage[name] = Storage(name, slot.drive, folder, monitor)
                stack.callback(self._storage[name].close)
                self._storage[name].wait_until_ready()

        backends = {name: storage.socket for name, storage in self._storage.items()}
        devices = [device for slot in self._slots for device in slot.devices()]
        with far_channel, far_control:
            fds = far_channel.fileno(), far_control.fileno()
            arguments = qemu.arguments(image, script, writable, backends, devices, *fds)
            program, *leading = image.host_qemu
            stack.callback(Daemon(program, [*leading, *arguments], self._log, fds).close)
        self._channel = Channel(channel, self.console)
        compile_for_guest(image, folder)  # while the kernel boots
        self._channel.wait_for_agent(BOOT_TIMEOUT_S)

    def _slot(self, drive: str | Drive, namespace: int = 1) -> Slot:
        found = [slot for slot in self._slots if drive in (slot.drive, slot.drive.serial)]
        if len(found) != 1:
            raise GuestError(f"{len(found)} drives match {drive!r}; where serials repeat, pass the object")
        if not 1 <= namespace <= found[0].drive.namespaces:
            raise GuestError(f"{drive!r} has no namespace {namespace}")
        return found[0]

    def _find_node(self, slot: Slot, namespace: int) -> str | None:
        find = slot.name_command(namespace)
        # The node appears before its sysfs folder is complete.
        done = self.run(f"{find}; [[ -b /dev/$name && -d /sys/block/$name/queue ]] && echo /dev/$name")
        return done.output.split()[-1] if done.returncode == 0 else None

    def _wait_for_nodes(self) -> None:
        deadline = time.monotonic() + NODE_TIMEOUT_S
        for slot in self._slots:
            for namespace in range(1, slot.drive.namespaces + 1):
                while self._find_node(slot, namespace) is None:
                    if time.monotonic() > deadline:
                        raise GuestTimeout(f"{slot.drive} did not appear. The console:\n{self.console()}")
                    time.sleep(0.05)

    def _must(self, command: str) -> None:
        done = self.run(command)
        if done.returncode:
            raise GuestError(f"`{command}` exited {done.returncode}:\n{done.output}")
