"""Whatever the files hold, analyze gives a verdict or a refusal, and passes only what it measured."""

import contextlib
import gzip
import io
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from ssdgate.cli.main import main

NUMBERS = st.sampled_from([0, 1, 2, 3, 50, 999, 1000, 4096, 90_000, 10**6, 10**12, 10**18 - 1, 2**63 - 1])
SCRAPS = st.binary(max_size=4) | st.sampled_from(
    [*(bytes([byte]) for byte in b'\n\r\t ",;|.-09{}[]'), b"E+9", b"\xff\xfe", b"\x1f\x8b", b"time\n"]
)
VALUES = NUMBERS | st.floats() | st.text(max_size=3) | st.sampled_from([None, True, -1, 10**400, [], {}, [1]])


@st.composite
def saved(draw, text: str) -> bytes:
    data = text.encode(draw(st.sampled_from(["utf-8"] * 4 + ["utf-8-sig", "utf-16"])))
    if draw(st.integers(0, 7)) == 7:
        data = gzip.compress(data, mtime=0)
    for _ in range(draw(st.sampled_from([0, 0, 0, 1, 1, 3]))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(SCRAPS) + data[at + draw(st.sampled_from([0, 1, 5, len(data)])) :]
    return data


@st.composite
def logs(draw) -> bytes:
    time, step = (
        draw(st.sampled_from([0, 1_700_000_000_000])),
        draw(st.sampled_from([1000, 1, 40, 250, 5000])),
    )
    model = draw(
        st.sampled_from([[5000, 1, 0], [90_000, 0, 4096, 0], [1, 2, 512], [5000, 9000, 1, 0, 0], [7, 1]])
    )
    rows = [[time + step * (at + 1), *model] for at in range(draw(st.integers(1, 40)))]
    for row in draw(st.lists(st.sampled_from(rows), max_size=2)):
        row[draw(st.integers(0, len(model)))] = draw(NUMBERS)
    separator = draw(st.sampled_from([", ", ";", "\t", " "]))
    return draw(saved("".join(separator.join(map(str, row)) + "\n" for row in rows)))


@st.composite
def summaries(draw) -> bytes:
    latency = {"max": 10**7}
    interface = {"runtime": draw(st.sampled_from([10_000, 1000, 0])), "iops": 5000, "total_ios": 40}
    interface |= {"io_kbytes": 160, "lat_ns": latency}
    options = {"numjobs": "2", "group_reporting": "", "log_avg_msec": draw(st.sampled_from(["0", "1000"]))}
    job = {"jobname": "run", "error": 0, "job options": options, "write": interface}
    document = {"fio version": "fio-3.33", "global options": {}, "jobs": [job] * draw(st.integers(1, 2))}
    places = [(part, key) for part in (latency, interface, options, job, document) for key in part]
    for part, key in draw(st.lists(st.sampled_from(places), max_size=2)):
        part[key] = draw(VALUES)
        if draw(st.integers(0, 3)) == 3:
            del part[key]
    return draw(saved(json.dumps(document, indent=1)))


@st.composite
def runs(draw) -> dict[str, bytes]:
    jobs = draw(st.sampled_from([[".1"], [""], [".1", ".2"]]))
    kinds = draw(st.lists(st.sampled_from(["iops", "bw", "lat", "clat"]), max_size=2))
    files = {f"run_{kind}{job}.log": draw(logs()) for kind in kinds for job in jobs}
    return files | ({"run.json": draw(summaries())} if not files or draw(st.booleans()) else {})


def analyze(*words: str) -> tuple[int, str]:
    with contextlib.redirect_stdout(io.StringIO()) as said, contextlib.redirect_stderr(said):
        return main(["analyze", *words]), said.getvalue()


@pytest.mark.parametrize("examples", [80, pytest.param(3000, marks=pytest.mark.sweep)])
def test_any_files_give_a_verdict_or_a_refusal(examples):
    @seed(examples)
    @settings(max_examples=examples, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(runs())
    def check(files):
        with tempfile.TemporaryDirectory() as folder:
            for name, data in files.items():
                Path(folder, name).write_bytes(data)
            code, said = analyze(folder, "--json")
            if code == 2:
                assert folder in said
                return
            assert analyze(folder)[0] == code
        result = json.loads(said, parse_constant=pytest.fail)
        assert result["verdict"] == {0: "pass", 1: "fail", 3: "inconclusive"}[code]
        for host in result.get("hosts", [result]) if code == 0 else ():
            assert any(each["passed"] and each["value"] is not None for each in host["checks"])
            assert all(each["passed"] or each["name"] in result["reason"] for each in host["checks"])

    check()
