import json

import pytest

from ssdgate.cli.main import main


@pytest.fixture
def analyze(capsys):
    """The JSON, with the exit code, standard error and the checks by their short names."""

    def run(*words) -> dict:
        code = main(["analyze", "--json", *map(str, words)])
        out, error = capsys.readouterr()
        result = json.loads(out) if out else {"checks": []}
        passed = {check["name"].split(".")[1]: check["passed"] for check in result.get("checks", ())}
        return result | {"code": code, "error": error, "passed": passed}

    return run


@pytest.fixture
def write(tmp_path):
    def log(name: str, rows):
        (tmp_path / name).write_text("".join(", ".join(map(str, row)) + "\n" for row in rows))
        return tmp_path / name

    return log


@pytest.fixture
def summary(tmp_path):
    def document(runtime_s, ios, latency_s=0.01, version="3.33", key="jobs", options=({},)):
        interface = {
            "runtime": runtime_s * 1000,
            "total_ios": ios,
            "iops": ios / runtime_s,
            "io_kbytes": 4 * ios,
        }
        interface["lat_ns"] = {"max": latency_s * 1e9}
        jobs = [{"jobname": "run", "error": 0, "job options": each, "write": interface} for each in options]
        (tmp_path / "run.json").write_text(json.dumps({"fio version": f"fio-{version}", key: jobs}, indent=1))
        return tmp_path / "run.json"

    return document
