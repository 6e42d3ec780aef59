"""The templates fit their schemas, and their script runs on the simulator."""

import json
import os
import re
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
    assert 'ci/gate.sh "$PLAN"' in (PIPELINES / name).read_text()


@pytest.mark.parametrize("plan", ["nightly", "release"])
def test_the_time_limits_fit_the_plans(project, plan):
    estimate = project.ssdgate("run", plan, "--drive=sim:steady,capacity=4TB", "--dry-run").stdout
    hours = int(re.search(r"(\d+):\d\d:\d\d  in all", estimate)[1]) + 1
    gitlab = re.search(rf"timeout: (\d+)h\n.*\n +PLAN: {plan}", (PIPELINES / "gitlab.yml").read_text())
    github = re.search(r"&& (?P<nightly>\d+) \|\| (?P<release>\d+)", (PIPELINES / "github.yml").read_text())
    assert int(github[plan]) / 60 == int(gitlab[1]) >= 1.25 * hours


@pytest.fixture
def gate(tmp_path):
    def call(out, profile, *words, speed=1, **variables):
        image, revision = tmp_path / f"{out} image.bin", variables.pop("REVISION", out)
        text = f'profile = "{profile}"\nrevision = "{revision}"\nspeed = {speed}\n'
        image.write_bytes(text.encode().ljust(8192, b"\0"))
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        environment |= {"DRIVE": "sim:steady,capacity=8GB", "IMAGE": str(image), "REVISION": revision}
        environment |= {"OUT": out, "BASELINES": "base lines"}
        environment |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        line = [PIPELINES / "gate.sh", *SHORT, *words]
        done = subprocess.run(line, cwd=tmp_path, env=environment | variables, capture_output=True, text=True)
        return done.returncode, (done.stdout + done.stderr).splitlines()[-1]

    return call


def firmware_in(folder):
    records = sorted(folder.glob("[!.]*/result.json"))
    return [json.loads(record.read_text())["drives"][0]["firmware"] for record in records]


def test_the_script_promotes_compares_and_tells_its_exits_apart(gate, tmp_path):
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

    kept = [firmware_in(tmp_path / "base lines" / name) for name in ("", ".retired", ".nights")]
    assert kept == [["1.03"], ["1.00"], ["1.01"]]
    assert json.loads((tmp_path / "1.01/result.json").read_text())["comparison"]["verdict"] == "fail"
    assert all((tmp_path / "1.01" / name).exists() for name in ("junit.xml", "report.html", "trend.html"))


@pytest.mark.sweep
def test_runs_of_one_image_add_up_and_nights_roll(gate, tmp_path):
    for out in ("first", "second"):
        assert gate(out, "steady", REVISION="1.01", PROMOTE="true")[0] == 0
    for night in ("n1", "n2", "n3"):
        assert gate(night, "steady", NIGHTS="2")[0] == 0
    assert firmware_in(tmp_path / "base lines") == ["1.01", "1.01"]
    assert firmware_in(tmp_path / "base lines/.nights") == ["n2", "n3"]
    assert gate("n4", "steady", NIGHTS="all")[0] == 2


@pytest.mark.sweep
def test_promotions_that_each_lose_two_percent_are_stopped(gate, tmp_path):
    ends = [gate(f"2.0{it}", "steady", "--seed=1", speed=0.98**it, PROMOTE="true") for it in range(5)]
    assert [code for code, _ in ends[:3]] == [0, 0, 0]
    assert ends[4] == (1, "gate: the firmware FAILED. See 2.04/trend.html.")
