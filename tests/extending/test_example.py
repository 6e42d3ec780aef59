"""docs/example-plugin, installed with pip and used as the guide says."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ssdgate.policy import load
from ssdgate.policy.model import resolved
from ssdgate.toml import loads
from tests.extending.installing import with_plugins
from tests.report.conftest import browser, open_report  # noqa: F401
from tests.support import SMALL, broken_checks

EXAMPLE = Path(__file__).parents[2] / "docs/example-plugin"
READS, WAKE = "acme::test_random_reads", "acme::test_first_read_after_idle"
HOSTILE = "</script></td>'\"><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("acme")
    shutil.copytree(EXAMPLE, folder / "source")
    install = ["install", "-q", "--no-deps", "--no-compile", "--target", folder / "site", folder / "source"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder / "site"


@pytest.fixture
def user(project, site):
    return with_plugins(project, site)


@pytest.fixture(scope="module")
def passed(new_project, site):
    project = with_plugins(new_project(), site)
    project.write("ours.toml", '[acme]\nduration = "10 s"\nmin_read_iops = 1000')
    return project.gate("acme", "--policy=ours.toml")


def test_the_suite_runs_by_its_name_with_its_table(passed):
    passed.assert_verdict("pass")
    assert {(test["id"], test["suite"]) for test in passed.record["tests"]} == {
        (READS, "acme"),
        (WAKE, "acme"),
    }
    assert passed.record["policy"]["acme"] == {"duration": 10, "min_read_iops": 1000}
    assert passed.record["plugins"] == {"suites.acme": "ssdgate-acme 1.0"}
    reads = passed.test("test_random_reads")
    assert (reads["checks"][0]["name"], reads["checks"][0]["limit"]) == ("acme.min_read_iops", 1000)
    assert reads["workloads"][-1]["load"]["duration_s"] == 10
    assert passed.test("test_first_read_after_idle")["figures"][0]["name"] == "acme.best_wake_time"


def test_plain_pytest_runs_one_test_with_a_setting(user, site):
    path = f"{site}/acme/test_reads.py::test_random_reads"
    run = user.gate(path, "--set=acme.min_read_iops=9000000", "--set=acme.duration=5s", through="pytest")
    run.assert_verdict("fail")
    assert [(test["id"], broken_checks(test)) for test in run.record["tests"]] == [
        (READS, ["acme.min_read_iops"])
    ]


def test_one_test_runs_by_its_id_on_a_lot(user):
    run = user.gate(READS, "--set=acme.duration=5s", "--set=acme.min_read_iops=1", f"--drive={SMALL},seed=2")
    run.assert_verdict("pass")
    assert [test["id"] for test in run.record["tests"]] == [READS, READS]
    assert len({test["drive"] for test in run.record["tests"]}) == 2
    assert run.record["plugins"] == {"suites.acme": "ssdgate-acme 1.0"}


def test_a_misspelt_key_is_refused(user):
    user.gate("acme", "--set=acme.duraton=5s").assert_refused("acme.duraton", "Did you mean 'duration'?")


def test_the_dry_run_of_its_plan_has_its_costs(user):
    run = user.gate("qualification", "--dry-run", "--set=acme.duration=7h")
    lines = {name: line for line in run.stdout.splitlines() for name in (READS, WAKE) if name in line}
    assert run.code == 3, run.stderr  # a dry run gives no verdict
    assert " 7:00:" in lines[READS]
    assert "0:26 " in lines[WAKE]


def test_its_own_tests_pass(user):
    shutil.copytree(EXAMPLE / "tests", user.folder / "tests")
    run = user.pytest("tests")
    assert (run.code, "2 passed" in run.stdout) == (0, True), run.stdout


@pytest.mark.parametrize("name", sorted(load.BUILT_IN))
def test_a_printed_policy_means_the_same(on_path, site, command, tmp_path, name):
    on_path(site)
    printed = command("policy", "--policy", name).stdout
    (saved := tmp_path / "saved.toml").write_text(printed)
    assert "# of each load" in printed
    assert resolved(load.load(str(saved))) | {"name": name} == resolved(load.load(name, suites=["acme"]))


def test_a_printed_policy_keeps_the_users_own_entries(command, tmp_path):
    (ours := tmp_path / "ours.toml").write_text(
        'consistency.duration = "20 s"\npts.client.iops.4k_r0.min_iops = 5\n'
        'custom."a b" = { max = "70 C", sizes = ["4 KiB", "word"] }\n'
        'waiver = [{ model = "A  B*", test = "trim::*", reason = "b\\u00fcg\\n\\"7\\"\\u00a0\\u007f" }]\n'
    )
    (saved := tmp_path / "saved.toml").write_text(command("policy", "--policy", ours).stdout)
    assert resolved(load.load(str(saved))) | {"name": str(ours)} == resolved(load.load(str(ours)))


def test_compare_refuses_only_a_key_that_shapes_the_workload(passed, on_path, site, command, tmp_path):
    on_path(site)

    def compare(**keys):
        other = shutil.copytree(passed.folder, tmp_path / min(keys))
        record = json.loads((other / "result.json").read_text())
        record["policy"]["acme"] |= keys
        (other / "result.json").write_text(json.dumps(record))
        return command("compare", other, "--baseline", passed.folder)

    compare(duration=20).assert_refused("acme.duration is 10")
    assert compare(min_read_iops=5).code == 0


def test_calibrate_sets_its_limit(passed, on_path, site, command, tmp_path):
    on_path(site)
    run = command("calibrate", passed.folder, "--out", tmp_path / "new.toml")
    assert run.code == 0, run.stderr
    assert "min_read_iops" in loads((tmp_path / "new.toml").read_text())["acme"]
    keys, measured = load.load(str(tmp_path / "new.toml")).acme, passed.test("test_random_reads")["metrics"]
    assert measured["mean_iops"] / 2 < keys.min_read_iops < measured["mean_iops"]
    assert keys.duration == 10


def test_the_run_opens_without_the_plugin(passed, command, tmp_path):
    copy = shutil.copytree(passed.folder, tmp_path / "copy")
    (copy / "report.html").unlink()
    assert command("compare", copy, "--baseline", passed.folder).code == 0
    assert command("report", copy).code == 0
    assert "Wake time" in (copy / "report.html").read_text()
    command("policy", "--set=acme.duration=5s").assert_refused("install that plugin")


@pytest.fixture(scope="module")
def with_switch(new_project, site):
    """The outlet does not feed the simulated drive."""
    project = with_plugins(new_project(), site)
    power = 'power = { kind = "acme-pdu", outlet = 3, file = "pdu.log" }'
    project.write("bench.toml", f'[[drive]]\nserial = "{SMALL}"\n{power}')
    project.write(
        "test_own.py",
        f"""
        def test_hostile(drive, gate, record):
            text = {HOSTILE!r}
            record.table(text, [text], [[text]])
            record.curve(text, [1, 2], [3, 4], x_label=text, y_label=text)
            gate.record(text, 1, text)

        def test_cut(power):
            power.cycle()
        """,
    )
    return project.gate(WAKE, "test_own.py", "--bench=bench.toml", "--set=powerloss.switch_deadline=1s")


def test_the_bench_file_chooses_the_switch(with_switch):
    assert (with_switch.folder.parent / "pdu.log").read_text() == "3 off\n3 on\n"
    assert with_switch.record["plugins"]["switches.acme-pdu"] == "ssdgate-acme 1.0"
    assert with_switch.test("test_cut")["outcome"] == "inconclusive"


def test_the_report_draws_what_was_recorded_and_keeps_text_as_text(with_switch, open_report):  # noqa: F811
    page = open_report(with_switch.folder)
    wake, hostile = (page.locator("details.test", has_text=name) for name in (WAKE, "test_hostile"))
    wake.locator("[data-curve] .point").nth(2).wait_for(state="attached")
    assert wake.locator("[data-curve]").evaluate("plot => plot.data[0].x") == [1, 5, 20]
    assert wake.locator("table.narrow td:first-child").all_inner_texts()[:3] == ["1", "5", "20"]
    link = wake.get_by_role("link", name="latencies.json").get_attribute("href")
    assert len(json.loads((with_switch.folder / link).read_text())) == 3
    assert hostile.text_content().count(HOSTILE) == 8
    assert page.locator("img[src=x]").count() == 0
