"""Fixtures for every test of ssdgate."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import ForkServer, Project, Rig  # noqa: E402


@pytest.fixture(scope="session")
def new_project(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[[], Project]]:
    """For a run that several tests read."""
    bytecode = tmp_path_factory.mktemp("bytecode")
    with closing(ForkServer(bytecode)) as server:
        shared = None if os.environ.get("SSDGATE_TESTS_COLD") else server
        yield lambda: Project(tmp_path_factory.mktemp("project"), bytecode, shared)


@pytest.fixture
def project(new_project: Callable[[], Project]) -> Project:
    return new_project()


@pytest.fixture
def new_rig(tmp_path: Path) -> Iterator[Callable[..., Rig]]:
    """Takes what Rig takes, without the folder."""
    with ExitStack() as stack:

        def build(*arguments, **keywords) -> Rig:
            rig = Rig(tmp_path / "evidence", *arguments, **keywords)
            stack.callback(rig.channel.evidence.close)
            return rig

        yield build


@pytest.fixture(params=["nvme", "sata"])
def interface(request: pytest.FixtureRequest) -> str:
    return request.param
