"""Variables, includes and targets of a job file."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssdgate import FioJob, Region
from ssdgate.errors import Refused


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, files=(), **variables):
        for name, content in {"job.fio": text, **dict(files)}.items():
            Path("jobs", name).parent.mkdir(parents=True, exist_ok=True)
            Path("jobs", name).write_text(content + "\n")
        job = FioJob("jobs/job.fio", variables)
        return job.resolve(Region(0, 2**21, 512), 1, open_ended=False).fio_job

    return read


def test_variables_are_filled_and_never_from_the_environment(written, monkeypatch):
    assert written("[a]\nbs=${N}k\nfilename=${UNSET}", N=8) == written("[a]\nbs=8k")
    monkeypatch.setenv("N", "8")
    with pytest.raises(Refused, match=r"line 2: \$\{N\} has no value. Give --job-var N=VALUE"):
        written("[a]\nbs=${N}k")


@pytest.mark.parametrize("value", ["", "4k\nexec_prerun=true", "4k\n[b]", "4k;x", "${N}", "`true`"])
def test_a_value_is_only_a_value(written, value):
    with pytest.raises(Refused):
        written("[a]\nbs=${N}", N=value)


def test_no_value_adds_a_line(written):
    usual = [line.partition("=")[0] for line in written("[a]\nbuffer_pattern=1").split("\n")]

    @settings(max_examples=60, derandomize=True, database=None, deadline=None)
    @given(
        st.lists(st.sampled_from([*"\"'\n\r;#=[]$ a1", "0x1", "%o", '"a"', "${V}"]), max_size=4).map("".join)
    )
    def holds(value):
        try:
            job = written("[a]\nbuffer_pattern=${V}", V=value)
        except Refused:
            return
        assert [line.partition("=")[0] for line in job.split("\n")] == usual and not set("$';#") & set(job)

    holds()


def test_includes_are_read_from_beside_the_file_that_names_them(written):
    files = {
        "in/one.inc": "bs=8k\ninclude ${NEXT}.inc",
        "in/two.inc": "rw=write\ninclude ../top",
        "top": "loops=2",
    }
    same = written("[a]\nbs=8k\nrw=write\nloops=2\n[b]")
    assert written("[a]\ninclude in/one.inc\n[b]", files, NEXT="two") == same


@pytest.mark.parametrize(
    ("included", "cause"),
    [
        ("bs=4k\nexec_prerun=true", r"jobs/one, line 2: .*runs a program"),
        ("size=9t", r"jobs/one, line 1: .*does not fit"),
        ("include job.fio", "includes itself"),
        ("include ../elsewhere", "leaves the folder"),
        ("include /elsewhere", "leaves the folder"),
        ("include .", "no file"),
        ("[b]", "no section in an included file"),
        ("include 1", "8 levels"),
        ("include 12\n" * 300, "256 includes"),
        ("include large\n" * 2, "1 MiB"),
    ],
    ids=range(10),
)
def test_includes_that_are_refused(written, included, cause):
    files = {str(n): f"include {n + 1}" for n in range(12)} | {"12": "bs=4k", "large": ";" * 600_000}
    with pytest.raises(Refused, match=cause):
        written("[a]\ninclude one", files | {"one": included})


@pytest.mark.parametrize(
    "text",
    [
        "[a]\nfilename=one\n[b]\nfilename=other",
        "[global]\nfilename=one\n[b]\nfilename=other",
        "[a]\ndirectory=one\n[b]\ndirectory=other",
        "[a]\nfilename=${A}\n[b]\nfilename=${B}",
        "[a]\nfilename=${LIST}",
    ],
)
def test_different_targets_are_refused(written, text):
    with pytest.raises(Refused, match="targets"):
        written(text, LIST="one:other")


@pytest.mark.parametrize(
    "name", ["one", r"pci-0000\:01\:00.0", "${UNSET}", "trtype=PCIe traddr=0000.04.00.0"]
)
def test_one_target_is_dropped(written, name):
    assert written(f"[a]\nfilename={name}\n[b]\nfilename={name}") == written("[a]\n[b]")


@pytest.mark.parametrize(
    "text", ["", "[1, 2]", "[stalls]\nmax_stall = '1 s'", "Some notes.\n", "0, 4, 1, 0\n"]
)
def test_a_file_that_is_no_job_is_told_so(tmp_path, text):
    (tmp_path / "other.txt").write_text(text)
    with pytest.raises(Refused, match=r"other\.txt is neither a Python test nor a fio job file"):
        FioJob(tmp_path / "other.txt")
