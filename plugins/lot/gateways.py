"""One xdist gateway for each drive, here or over SSH, and what its worker starts with."""

import contextlib
import dataclasses
import os
import pickle
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import execnet
import pytest

from ssdgate.bench import ssh as hosts
from ssdgate.bench.file import DriveSlot
from ssdgate.errors import Refused
from ssdgate.fio.job_files.lines import JobText
from ssdgate.run import options, plans
from ssdgate.run.coordinator import Coordinator

# Not /tmp, which a reboot clears: what could not be sent back stays to be fetched by hand.
_SET_UP = """
import os, pathlib, tempfile
environment, files = channel.receive()
os.environ.update(environment)
if files is not None:
    home = tempfile.mkdtemp(prefix="ssdgate-", dir=os.environ.get("TMPDIR") or "/var/tmp")
    os.mkdir(home + "/tests")
    os.chdir(home + "/tests")
    for name, content in files.items():
        pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(name).write_bytes(content)
"""


class Gateways:
    def __init__(self, config: pytest.Config, coordinator: Coordinator, slots: Sequence[DriveSlot]) -> None:
        if not hasattr(config.option, "tx"):
            raise Refused("several drives need pytest-xdist, which is switched off. Give `-p xdist`.")
        self._coordinator = coordinator
        self.slots = {f"drive{number}": slot for number, slot in enumerate(slots, 1)}
        self._words = shlex.split(os.environ.get("PYTEST_ADDOPTS", "")) + coordinator.invocation.pytest_words
        self._far_words = self._words
        self._files: dict[str, bytes] = {}
        self._tables: list[str] = []
        if any(slot.host for slot in slots):
            self._pack(config)
        # All begin as local ones, or xdist would copy this host's pytest over that of the others.
        config.option.tx = [f"popen//id={name}" for name in self.slots]
        config.option.dist, config.option.maxworkerrestart, config.option.collectonly = "each", "0", False
        # xdist cannot pass a path to another host, so the arguments go through the environment.
        config.invocation_params = dataclasses.replace(config.invocation_params, args=())

    def _pack(self, config: pytest.Config) -> None:
        own = [each.partition("::")[0] for each in config.args if Path(each.partition("::")[0]).exists()]
        own = [path for path in own if plans.is_path(path)]
        own += [path for named in own for path in self._included_by(named)]
        if config.inipath and config.inipath.is_file() and config.inipath.is_relative_to(Path.cwd()):
            own.append(str(config.inipath))
        if not config.option.noconftest and Path("conftest.py").is_file():
            own.append("conftest.py")
        own += [f"{name}.py" for name in config.option.plugins if Path(f"{name}.py").is_file()]
        self._files = hosts.files_to_send(own)
        for number, table in enumerate(self._coordinator.run_options.policy.health.attribute_tables):
            self._tables.append(f".table-{number}.toml")
            self._files[self._tables[-1]] = hosts.read_to_send(Path(table))
        self._far_words = [word.replace(f"{Path.cwd()}/", "") for word in self._words]

    def _included_by(self, named: str) -> list[str]:
        if os.path.isfile(named) and not named.endswith(".py"):
            with contextlib.suppress(Refused):  # it may be another plugin's test; its worker will say
                text = JobText(Path(named), self._coordinator.run_options.job_variables, [])
                list(text)
                return list(map(str, text.paths))
        return []

    def pytest_xdist_setupnodes(self, specs: list[execnet.XSpec]) -> None:
        for index, (name, slot) in enumerate(self.slots.items()):
            if host := slot.host:
                spec = specs[index] = execnet.XSpec(f"ssh={name}//id={name}//execmodel=main_thread_only")
                spec.ssh, spec.ssh_config = " ".join(hosts.ssh_words(host)), host.ssh_config
                spec.python = host.python

    def pytest_xdist_newgateway(self, gateway: execnet.Gateway) -> None:
        slot = self.slots[gateway.id]
        words = [*(self._far_words if slot.host else self._words), f"--drive={slot.name}"]
        environment = {"PYTEST_ADDOPTS": shlex.join(words)}
        environment |= {} if self._coordinator.invocation.autoload else {options.NO_AUTOLOAD: "1"}
        channel = gateway.remote_exec(_SET_UP)
        channel.send((environment, self._files if slot.host else None))
        channel.waitclose()

    def worker_input(self, slot: DriveSlot, channel: execnet.Channel) -> dict[str, Any]:
        run_options = pickle.dumps((self._coordinator.run_options, slot))
        return {"request": run_options, "channel": channel, "parent": os.getpid(), "tables": self._tables}
