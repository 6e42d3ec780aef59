"""QEMU's command line and its monitor."""

import json
import socket
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from ci.guest.errors import GuestError
from ci.guest.image import Image

# Without the features that are slower emulated than done without.
_CPU = "max,la57=off,erms=off,fsrm=off,avx=off,avx2=off,smap=off,smep=off"
_KERNEL_OPTIONS = (
    "console=ttyS0 quiet panic=-1",
    "tsc=reliable",  # or else every clock reading goes to the emulated HPET
    "norandmaps",  # QEMU reuses translated code only at the same address
    "mitigations=off init_on_alloc=0 cryptomgr.notests",
)


def escape(value: str | Path) -> str:
    return str(value).replace(",", ",,")


def arguments(
    image: Image,
    boot_script: Path,
    writable: Sequence[Path],
    backends: Mapping[str, Path],
    devices: Sequence[str],
    channel_fd: int,
    monitor_fd: int,
) -> list[str]:
    share = "local,security_model=none,multidevs=remap"
    kernel = " ".join([*_KERNEL_OPTIONS, f'boot="{boot_script}"'])
    options = [
        ("-accel", "tcg"),
        ("-M", "q35"),
        ("-cpu", _CPU),
        ("-smp", "1,maxcpus=2"),  # with a plain 1, NVMe commands hang and SATA reports queueing errors
        ("-m", "1536"),
        ("-nic", "none"),
        ("-display", "none"),
        ("-serial", "stdio"),
        ("-kernel", str(image.folder / "kernel")),
        ("-initrd", str(image.folder / "initramfs")),
        ("-append", kernel),
        ("-chardev", f"socket,id=monitor,fd={monitor_fd}"),
        ("-mon", "chardev=monitor,mode=control"),
        ("-chardev", f"socket,id=channel,fd={channel_fd}"),
        ("-device", "virtio-serial-pci,max_ports=2"),
        ("-device", "virtserialport,chardev=channel"),
        ("-virtfs", f"{share},mount_tag=host,path=/,readonly=on"),
    ]
    for number, folder in enumerate(writable):
        options.append(("-virtfs", f"{share},mount_tag=rw{number},path={escape(folder)}"))
    for name, path in backends.items():
        server = f"file.driver=nbd,file.server.type=unix,file.server.path={escape(path)}"
        errors = "werror=report,rerror=report"
        options.append(("-drive", f"id={name},if=none,format=raw,discard=unmap,{errors},{server}"))
    options += [("-device", device) for device in devices]
    return ["-nodefaults", "-no-reboot", *(word for option in options for word in option)]


class Monitor:
    """A QMP client."""

    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(30)
        self._stream = connection.makefile("rwb")
        self._lock = threading.Lock()
        self._greeted = False

    def execute(self, command: str, **arguments: object) -> None:
        with self._lock:
            if not self._greeted:
                self._exchange("qmp_capabilities", {})
                self._greeted = True
            self._exchange(command, arguments)

    def close(self) -> None:
        self._stream.close()

    def _exchange(self, command: str, arguments: Mapping[str, object]) -> None:
        self._stream.write(json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n")
        self._stream.flush()
        for line in self._stream:
            reply = json.loads(line)
            if "error" in reply:
                raise GuestError(f"QEMU refused {command}: {reply['error']['desc']}")
            if "return" in reply:
                return
        raise GuestError(f"QEMU ended during {command}")
