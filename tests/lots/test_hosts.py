"""Two hosts for real: two sshd processes on loopback."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from ci.sshd import Sshd
from ssdgate.backends.sim.parse import parse_spec
from ssdgate.bench import ssh as hosts
from ssdgate.bench.file import Host
from ssdgate.errors import Refused
from tests.lots.plan import drive, outcomes_by_drive, ran, release, verdicts, wait_until, waiting, write_plan


@pytest.fixture
def sshd(tmp_path):
    started = []

    def start():
        started.append(Sshd(tmp_path / f"host-{len(started)}"))
        return started[-1]

    yield start
    for server in started:
        server.kill()


def write_bench(project, *servers):
    text = 'labels = { lot = "7A" }\n'
    for number, server in enumerate(servers):
        text += f'[hosts.rack{number}]\nssh = "127.0.0.1"\nport = {server.port}\n'
        text += f"ssh_config = {json.dumps(str(server.config))}\npython = {json.dumps(sys.executable)}\n"
        text += (
            f'[[drive]]\nserial = "{drive(number)}"\nhost = "rack{number}"\nlabels = {{ slot = {number} }}\n'
        )
    project.write("bench.toml", text)


def test_one_host_dies_the_other_finishes_and_a_resume_completes_the_rest(project, sshd):
    doomed, healthy = sshd(), sshd()
    write_bench(project, doomed, healthy)
    write_plan(project, waiting=True)
    process = project.start("ssdgate", "run", "test_plan.py", "--bench=bench.toml", "--out=out")
    waiting(project, process, 2)
    doomed.kill()
    release(project)
    run = project.finish(process)
    assert run.code == 3 and "Traceback" not in run.stdout + run.stderr, run.stdout + run.stderr
    assert outcomes_by_drive(run) == [["pass", "inconclusive", "not-run"], ["pass"] * 3]
    assert verdicts(run) == ["inconclusive", "pass"], run.stdout + run.stderr
    assert "rack0 was lost" in run.record["tests"][2]["reason"]
    assert not list(healthy.scratch.glob("ssdgate-*"))

    doomed.start()
    healthy.kill()  # it has nothing left to do
    run = project.ssdgate("run", "--resume=out")
    run.assert_verdict("pass")
    assert sorted(ran(project)) == ["first"] * 2 + ["second"] * 3 + ["third"] * 2
    assert [(each["host"], each["labels"]["slot"]) for each in run.record["drives"]] == [
        ("rack0", "0"),
        ("rack1", "1"),
    ]
    assert [list(each["during"]) for each in run.record["interruptions"]] == [[parse_spec(drive(0)).serial]]
    for test in run.record["tests"]:
        assert "write" in (run.folder / test["evidence"] / "commands.jsonl").read_text()
    subprocess.run(["sha256sum", "--quiet", "-c", "manifest.sha256"], cwd=run.folder, check=True)


def test_a_worker_that_loses_its_connection_lets_go_of_its_drive(project, sshd):
    server = sshd()
    write_bench(project, server)
    write_plan(project, waiting=True)
    process = project.start("ssdgate", "run", "test_plan.py", "--bench=bench.toml", "--out=out")
    (pid,) = waiting(project, process).values()
    server.kill(workers_too=False)
    project.finish(process).assert_verdict("inconclusive")
    wait_until(lambda: not Path(f"/proc/{pid}/cwd").exists())
    assert ran(project) == ["first", "second"]
    assert list(server.scratch.glob("ssdgate-*/evidence/*/*test_second*/commands.jsonl"))


def test_a_host_is_refused_that_is_down_lacks_ssdgate_or_has_another_build(sshd, monkeypatch):
    server = sshd()

    def refusal(python):
        with pytest.raises(Refused) as caught:
            hosts.require_ready(Host("rack", "127.0.0.1", python, server.port, str(server.config)))
        return str(caught.value)

    assert "cannot load ssdgate" in refusal(f"{sys.executable} -S")
    assert "prints 'Welcome'" in refusal(f"echo Welcome; {sys.executable}")
    monkeypatch.setattr(hosts, "fingerprint", lambda: "another")
    assert "another build" in refusal(sys.executable)
    server.kill()
    assert "cannot reach rack" in refusal(sys.executable)


def test_only_tests_and_what_lies_beside_them_are_sent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wanted = ["a/test_a.py", "a/helper.py", "a/job.fio", "conftest.py", "b/data.bin"]
    for name in [*wanted, "a/secret.txt", "c/other.py", "b/.git/config", "b/run/result.json"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert sorted(hosts.files_to_send(["a/test_a.py", "b"])) == sorted(wanted)
    with pytest.raises(Refused, match="outside this folder"):
        hosts.files_to_send(["../test_far.py"])


@pytest.mark.sweep
def test_a_job_file_travels_with_its_includes_and_variables(project, sshd):
    write_bench(project, sshd())
    project.write("job.ini", "[a]\ninclude ${PART}\n")
    project.write("size.inc", "size=1m\n")
    run = project.ssdgate("run", "job.ini", "--job-var=PART=size.inc", "--bench=bench.toml", "--out=out")
    run.assert_verdict("pass")
    assert run.test("test_job")["workloads"][0]["read_bytes"] == 2**20
