"""A plugin that is missing or broken refuses the runs that name it, and no others."""

import pytest

from ssdgate.access.open import open_backend
from ssdgate.bench.switches import SwitchSettings, open_switch
from ssdgate.errors import Refused
from ssdgate.testing import run_suite
from tests.extending.installing import install_by_hand, with_plugins
from tests.support import SMALL

TEST = "def test_it(drive): drive.read(0)"
EXIT, SKIP = "import sys; sys.exit(0)", "import pytest; pytest.skip('no', allow_module_level=True)"


def refusal(call, *arguments, **keywords):
    """A pytest.skip that gets through must fail the test, and not skip it."""
    with pytest.raises((Refused, pytest.skip.Exception)) as raised:
        call(*arguments, **keywords)
    assert raised.type is Refused
    assert len(str(raised.value)) < 300
    return str(raised.value)


def declared(arguments):
    return f"from ssdgate.extend import *\nSUITE = Suite({arguments})"


# Each has its __init__.py, its test file, and words of the message.
SUITES = {
    "lacking": ("import absent", TEST, "ModuleNotFoundError"),
    "exits": (EXIT, TEST, "SystemExit"),
    "skips": (SKIP, TEST, "Skipped"),
    "number": ("SUITE = 3", TEST, "not a Suite"),
    "misnamed": (declared("'other'"), TEST, "is named 'other'"),
    "keyless": (declared("'keyless', keys=dict"), TEST, "not a subclass of Keys"),
    "unlisted": (declared("'unlisted', plans='smoke'"), TEST, "take lists"),
    "numbered": (declared("'numbered', plans=[3]"), TEST, "take lists"),
    "unplaced": (declared("'unplaced', position='last'"), TEST, "position"),
    "empty": (declared("'empty'"), None, "test_*.py"),
    "unparsed": (declared("'unparsed'"), "def test_it(:", "SyntaxError"),
    "leaving": (declared("'leaving'"), EXIT, "SystemExit"),
    "skipping": (declared("'skipping'"), SKIP, "Skipped"),
    "twice": (declared("'twice'"), TEST, "both have a suite named 'twice'"),
    "smoke": (declared("'smoke'"), TEST, "a plan has that name"),
    "deadlines": (declared("'deadlines', keys=Keys"), TEST, "a table of ssdgate's own"),
}
FACTORIES = f"""
def raises(*_): raise OSError("no route")
def exits(*_): {EXIT}
def skips(*_): {SKIP}
def nothing(*_): pass
"""
MAKERS = {"raises": "OSError: no route", "exits": "SystemExit", "skips": "Skipped", "nothing": "None"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("broken")
    files = {f"bad_{name}/__init__.py": text for name, (text, _, _) in SUITES.items()}
    files |= {f"bad_{name}/test_it.py": text for name, (_, text, _) in SUITES.items() if text}
    suites = [f"{name} = bad_{name}:SUITE" for name in SUITES]
    # Python imports the parent to find such a module.
    suites += [f"in_{name} = bad_{name}.inner:SUITE" for name in ("lacking", "exits", "skips")]
    makers = "\n".join(f"{name} = makers:{name}" for name in MAKERS)
    groups = {"suites": "\n".join(suites), "switches": makers, "backends": makers}
    install_by_hand(folder, "bad", groups, files | {"makers.py": FACTORIES})
    install_by_hand(folder, "rival", {"suites": "twice = bad_twice:SUITE"}, {})
    return folder


@pytest.mark.parametrize("name", SUITES)
def test_a_broken_suite_is_refused_in_a_line(on_path, site, name):
    on_path(site)
    assert SUITES[name][2] in refusal(run_suite, name)


@pytest.mark.parametrize("name", ["exits", "in_skips", "skipping"])
def test_the_command_exits_with_2(project, site, name):
    run = with_plugins(project, site).gate(name)
    run.assert_refused(repr(name))
    assert len(run.stderr) < 300
    assert not run.folder.exists()


def test_a_missing_suite_is_refused(project):
    project.gate("acme").assert_refused("no suite, plan or file is named 'acme'")


def test_another_suite_is_not_disturbed(project, site):
    run = with_plugins(project, site).gate("trim", drive="sim:steady,capacity=64MB")
    run.assert_verdict("pass")
    assert run.record["plugins"] == {}


@pytest.mark.parametrize(("kind", "words"), [*MAKERS.items(), ("absent", "no power switch is named")])
def test_a_broken_switch_is_refused(on_path, site, kind, words):
    on_path(site)
    assert words in refusal(open_switch, SwitchSettings(kind, {}), "SERIAL", 1)


@pytest.mark.parametrize("kind", ["raises", "absent"])
def test_a_run_with_a_broken_switch_exits_with_2(project, site, kind):
    project.write("bench.toml", f'[[drive]]\nserial = "{SMALL}"\npower = {{ kind = "{kind}" }}')
    with_plugins(project, site).gate("trim", "--bench=bench.toml").assert_refused("power switch", repr(kind))


@pytest.mark.parametrize(("scheme", "words"), MAKERS.items())
def test_a_broken_backend_is_refused(on_path, site, scheme, words):
    on_path(site)
    assert words in refusal(open_backend, f"{scheme}:1", exclusive=False)
