"""The part of the plugin that loads into every pytest run. Without --drive it does next to nothing."""

import copy
from collections.abc import Generator

import pytest

from ssdgate.run import options

from . import hooks

MARKERS = (
    "requires(*capabilities): ssdgate: the test is unsupported on a drive that lacks one",
    "drive_state(state, erases=..., all_namespaces=..., whole_drive=..., leaves=...): ssdgate: "
    "start from a drive that is erased, filled, written, steady, aged, or in any state",
    "opt_in(name): ssdgate: leave the test out unless that opt-in is given",
    "for_each(argument, key, may_be_empty=...): ssdgate: "
    "run once for each value that the policy lists under the key",
    "cost(of): ssdgate: what the test writes and how long it takes, for --dry-run: "
    "a Cost, or `lambda keys, drive: Cost(...)`",
)
_WANTED = pytest.StashKey[bool]()


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser.getgroup("ssdgate", "ssdgate (see `ssdgate run --help`)").addoption, "--drive")


def _asks_for_a_drive(args: list[str]) -> bool:
    for word, following in zip(args, [*args[1:], ""], strict=False):
        flag, _, value = word.partition("=")
        if flag in ("--drive", "--allow-erase"):
            return True
        if flag == "--bench" and (value or following).endswith(".toml"):
            return True
    return False


@pytest.hookimpl(wrapper=True, tryfirst=True)  # before pytest captures the streams
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    # Names such as --seed belong to other projects too, so they are taken only for a run on a drive.
    if not (_asks_for_a_drive(args) or early_config.pluginmanager.has_plugin(options.COMMAND_PLUGIN)):
        return (yield)
    from ssdgate.streams import protect_streams

    protect_streams()
    early_config.stash[_WANTED] = True
    options.declare(parser.getgroup("ssdgate").addoption, *(f for f in options.OPTIONS if f != "--drive"))
    early_config.known_args_namespace = parser.parse_known_args(args, copy.copy(early_config.option))
    try:
        return (yield)
    except (SystemExit, pytest.skip.Exception) as error:
        raise pytest.UsageError(f"ssdgate: a conftest.py ended the run before it began: {error!r}") from None


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if not config.stash.get(_WANTED, False) or config.option.help or config.option.version:
        return None
    if given := getattr(config, "workerinput", {}).get("ssdgate"):
        from .lot.worker import Worker

        config.pluginmanager.register(Worker(config, given), "ssdgate-worker")
        return None
    from .supervisor import supervise

    # The run calls this hook again, for pytest's own main.
    config.stash[_WANTED] = False
    return supervise(config)


def pytest_configure(config: pytest.Config) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    error = call.excinfo and call.excinfo.value
    # pytest reports only the first fixture that is missing.
    lacks_ours = isinstance(error, pytest.FixtureLookupError) and error.argname in options.FIXTURES
    if lacks_ours and "drive" in getattr(item, "fixturenames", ()):
        pytest.exit(f"ssdgate: {options.NO_DRIVE}", returncode=2)
    return (yield)
