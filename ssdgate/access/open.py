"""From the DRIVE of a command line to a backend."""

import os
from typing import cast

from ssdgate import registry
from ssdgate.access.channel import Channel
from ssdgate.access.guard import Permissions
from ssdgate.backends.base import Address, Backend
from ssdgate.errors import Refused, SsdgateError
from ssdgate.policy import load
from ssdgate.text import suggest

_DEFAULT, _SIMULATED = "linux", "sim"
_TRANSPORTS = ("libnvme", "nvme-cli")


def open_backend(name: str, *, exclusive: bool, transport: str | None = None) -> Backend:
    if transport is not None and transport not in _TRANSPORTS:
        raise Refused(f"unknown transport {transport!r}. {suggest(transport, _TRANSPORTS, 'transports')}")
    scheme, _, _ = name.partition(":")
    if scheme not in registry.names("backends") or (scheme == name and name != _SIMULATED):
        scheme = _DEFAULT
    make = registry.load("backends", scheme)
    backend: Backend
    if scheme == _DEFAULT:
        backend = make(name.removeprefix(f"{_DEFAULT}:"), exclusive=exclusive, transport=transport)
    elif scheme == _SIMULATED:
        backend = make(name)
    else:
        backend = _of_plugin(scheme, name, exclusive=exclusive)
    return backend


def _of_plugin(scheme: str, name: str, *, exclusive: bool) -> Backend:
    from ssdgate.backends.linux.claims import lock_serial

    with registry.calling("backends", scheme, SsdgateError):
        backend: Backend = registry.load("backends", scheme)(name)
        address = backend.address
        simulated, serial = address.simulated, address.serial
    try:
        if simulated:  # which would waive every permission
            raise registry.broken("backends", scheme, "only sim: may call its drive simulated")
        return cast(Backend, _Locked(backend, address, lock_serial(serial) if exclusive else None))
    except Refused:
        backend.close()
        raise


class _Locked:
    """A plugin's backend, with the lock on its serial number. The drive that was opened stays the drive."""

    def __init__(self, backend: Backend, address: Address, lock: int | None) -> None:
        self._backend, self.address, self._lock = backend, address, lock

    def __getattr__(self, name: str) -> object:
        return getattr(self._backend, name)

    def close(self) -> None:
        self._backend.close()
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None


def open_channel(name: str, transport: str | None = None, permissions: Permissions | None = None) -> Channel:
    """Without a permission to erase, a drive in use will do. The caller closes its backend."""
    deadlines, permissions = load.load().deadlines, permissions or Permissions()
    backend = open_backend(name, exclusive=bool(permissions.erase), transport=transport)
    return Channel(backend, permissions, deadlines)
