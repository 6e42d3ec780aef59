"""The templates fit their schemas, and their script runs on the simulator."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

PIPELINES = Path(__file__).parents[2] / "ci/pipelines"
SHORT = ("consistency", "--set=consistency.spare=0%")


@pytest.mark.parametrize(
    ("name", "schema"), [("github.yml", "github-workflows"), ("gitlab.yml", "gitlab-ci")]
)
def test_a_template_fits_its_schema_and_calls_the_script(name, schema):
    line = [
        sys.executable,
        "-m",
        "check_jsonschema",
        "--builtin-schema",
        f"vendor.{schema}",
        PIPELINES / name,
    ]
    checked = subprocess.run(line, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert "ci/gate.sh release" in (PIPELINES / name).read_text()


def test_the_script_promotes_compares_and_tells_its_exits_apart(tmp_path):
    def gate(out, profile, *words, **variables):
        image = tmp_path / f"{out} image.bin"
        image.write_bytes(f'profile = "{profile}"\nrevision = "{out}"\n'.encode().ljust(8192, b"\0"))
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        environment |= {"DRIVE": "sim:steady", "IMAGE": str(image), "REVISION": out, "OUT": out}
        environment |= {
            "BASELINES": "base lines",
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        line = [PIPELINES / "gate.sh", *SHORT, *words]
        done = subprocess.run(line, cwd=tmp_path, env=environment | variables, capture_output=True, text=True)
        return done.returncode, (done.stdout + done.stderr).splitlines()[-1]

    assert gate("1.00", "steady", REVISION="")[0] == 2
    assert gate("1.00", "steady") == (
        2,
        "gate: base lines holds no run. Run the shipped firmware once with PROMOTE=true.",
    )
    assert gate("1.00", "steady", PROMOTE="true") == (0, "gate: this run is now the baseline.")
    assert gate("1.01", "steady-slower", PROMOTE="true") == (
        1,
        "gate: the firmware FAILED. See 1.01/report.html.",
    )
    code, said = gate("1.02", "steady", "trim", PYTEST_ADDOPTS="-k sustained")
    assert code == 3 and "NO VERDICT" in said
    assert json.loads((tmp_path / "1.02/result.json").read_text())["verdict"] == "pass"
    assert gate("dry", "steady-slower", "--dry-run")[0] == 3
    assert gate("1.00", "steady", "--dry-run")[0] == 2
    assert gate("1.03", "steady", PROMOTE="true")[0] == 0

    (baseline,) = (tmp_path / "base lines").glob("[!.]*/result.json")
    assert json.loads(baseline.read_text())["drives"][0]["firmware"] == "1.03"
    assert json.loads((tmp_path / "1.01/result.json").read_text())["comparison"]["verdict"] == "fail"
    assert all((tmp_path / "1.01" / name).exists() for name in ("junit.xml", "report.html", "summary.md"))
