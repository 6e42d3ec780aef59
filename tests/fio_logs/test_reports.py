"""fio's normal and terse reports. Those in reports/ are fio 3.33's, each run in all its forms at once."""

import gzip
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from ssdgate.errors import Refused
from ssdgate.fio.logs import limits
from ssdgate.fio.logs.reports import read_summaries

CASES = Path(__file__).parent / "cases"
NORMAL, TERSE = ((CASES / f"text-and-terse-reports/{name}.txt").read_text() for name in ("normal", "terse"))
FIO_2 = """\
old: (g=0): rw=randrw, bs=4K-4K/4K-4K/4K-4K, ioengine=libaio, iodepth=32
fio-2.1.3
Starting 2 processes

old: (groupid=0, jobs=2): err= 0: pid=77: Mon Mar  3 10:00:00 2014
  read : io=1171.9MB, bw=20000KB/s, iops=5000 , runt= 60000msec
    slat (usec): min=2 , max=310 , avg= 4.10, stdev= 2.00
    clat (usec): min=90 , max=2400.5K, avg=6000.00, stdev=900.00
     lat (usec): min=95 , max=2400.6K, avg=6004.10, stdev=900.00
  write: io=600000KB, bw=10000KB/s, iops=2500 , runt= 60000msec
    clat (msec): min=1 , max=120 , avg= 9.00, stdev= 3.00
     lat (msec): min=1 , max=121 , avg= 9.00, stdev= 3.00
    lat (msec) : 2=0.01%, 10=90.00%, >=2000=0.01%
  cpu          : usr=1.00%, sys=4.00%, ctx=9, majf=0, minf=9
     issued    : total=r=300000/w=150000/d=0, short=r=0/w=0/d=0

Run status group 0 (all jobs):
   READ: io=1171.9MB, aggrb=20000KB/s, minb=20000KB/s, maxb=20000KB/s, mint=60000msec, maxt=60000msec
  WRITE: io=600000KB, aggrb=10000KB/s, minb=10000KB/s, maxb=10000KB/s, mint=60000msec, maxt=60000msec
"""


def forms(name: str) -> dict[str, str]:
    whole = gzip.decompress((Path(__file__).parent / f"reports/{name}.txt.gz").read_bytes()).decode()
    terse, document = re.compile(r"^[2-5];.*\n", re.MULTILINE), re.compile(r"(?ms)^\{$.*?^\}\n")
    normal = document.sub("", terse.sub("", whole))
    parts = {"terse": terse.findall(whole), "json": document.findall(whole)}
    return {"all": whole, "normal": normal} | {form: "".join(it) for form, it in parts.items() if it}


@pytest.fixture
def saved(tmp_path):
    def save(text: str, name: str = "fio.out") -> Path:
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def test_the_two_small_reports(analyze):
    normal, terse = (analyze(CASES / f"text-and-terse-reports/{name}.txt") for name in ("normal", "terse"))
    assert (normal["code"], normal["metrics"]["max_latency_s"]) == (1, pytest.approx(3.1))
    assert (terse["code"], terse["metrics"]["max_latency_s"]) == (0, pytest.approx(16e-6))
    assert terse["reason"].startswith("only on consistency.max_latency")


@pytest.mark.parametrize("name", ["flushes", "groups", "status", "libaio"])
def test_the_forms_of_one_run_agree(saved, name):
    read = {form: list(read_summaries(saved(text)).values()) for form, text in forms(name).items()}
    (exact,) = read.get("json") or read["terse"]
    for form, (summary,) in read.items():
        assert (summary.runtimes_ms, summary.block_sizes) == (exact.runtimes_ms, exact.block_sizes)
        assert (summary.in_turn, summary.cut) == (name == "groups", "")
        assert (summary.mean_iops, summary.ios) == pytest.approx((exact.mean_iops, exact.ios), rel=0.02)
        assert summary.longest_io.seconds == pytest.approx(exact.longest_io.seconds, abs=1e-6, rel=1e-3)
        assert summary.percentiles[90] == pytest.approx(exact.percentiles[90], abs=1e-6, rel=0.02)
        if form != "terse":
            assert summary.longest_flush.seconds == pytest.approx(exact.longest_flush.seconds, rel=1e-3)
            assert bool(summary.longest_flush.seconds) == (name in ("flushes", "libaio"))
            assert summary.jobs == exact.jobs
    assert len(exact.entries) == (2 if name in ("groups", "status") else 1)


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: f"Hi,\n{{\n$ fio job.fio\n{text}\nThanks, {{ me }}\n",
        lambda text: re.sub(r"(?m)^", "> > ", text),
        lambda text: re.sub(r"(?m)^ +", "", text).replace("\n", "\n\n"),
        lambda text: re.sub(r"(?m)^", "2026-01-05T10:00:00Z    ", text),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace(", max", ",\n> max").replace(", runt", ",\n> runt"),
    ],
)
@pytest.mark.parametrize("text", [FIO_2, NORMAL, TERSE], ids=["fio 2", "fio 3", "terse"])
def test_a_pasted_report_gives_the_same(analyze, saved, text, pasted):
    assert analyze(saved(pasted(text))) == analyze(saved(text))


def test_the_report_of_fio_2(analyze, saved):
    (summary,) = read_summaries(saved(FIO_2)).values()
    assert (summary.jobs, summary.ios, summary.mean_iops, summary.latency_unit_s) == (2, 450_000, 7500, 1e-6)
    assert (summary.block_sizes, summary.longest.seconds) == ({0: {4096}, 1: {4096}}, pytest.approx(2.4006))
    assert analyze(saved(FIO_2, "4k_iops.txt"))["code"] == 1


def test_a_terse_report_with_a_header_a_sum_or_no_percentiles(analyze, saved):
    expected = analyze(saved(TERSE))
    assert analyze(saved(f"terse_version_3;fio_version;jobname;groupid;error\n{TERSE}", "a.csv")) == expected
    fields = TERSE.split(";")
    for separator in ("\t", ",", '"; "'):
        assert analyze(saved(separator.join(fields))) == expected
    assert "damaged" in analyze(saved(TERSE.replace(";0;16;", ";0;3.016;")))["error"]
    assert analyze(saved(";".join(fields[:87] + fields[46:]))) == expected
    side = "80000;8000;10000;1;9;2.0;1.0;200;{0};300.0;9.0;201;{0};302.0;9.0;1;9;50.0%;7.0;1.0;"
    oldest = f"2;old;0;0;{side.format(900)}{side.format(3_000_000)}{';'.join(fields[87:])}"
    assert analyze(saved(oldest))["metrics"]["max_latency_s"] == 3


@pytest.mark.parametrize(
    ("written", "seconds", "passed"),
    [
        ("(nsec): min=33, max=3100.0M", 3.1, False),
        ("(nsec): min=33, max=135688k", 0.135688, True),
        ("(msec): min=3, max=2001", 2.001, False),
        ("(msec): min=3, max=1999", 1.999, True),
        ("(msec): min=3, max=2000", 2, None),
        ("(usec): min=33, max=2000.0k", 2, None),
    ],
)
def test_a_rounded_latency_is_judged_only_where_its_digits_decide(analyze, saved, written, seconds, passed):
    result = analyze(saved(re.sub(r"\(usec\): min=3\d, max=3100k", written, NORMAL)))
    assert result["metrics"]["max_latency_s"] == pytest.approx(seconds)
    assert result["passed"]["max_latency"] is passed


def test_the_total_latency_outranks_that_of_completion(analyze, saved):
    for text in (
        NORMAL.replace("min=33, max=3100k", "min=33, max=16"),
        TERSE.replace(";0;14;", ";0;6000000;"),
    ):
        assert analyze(saved(text))["metrics"]["max_latency_s"] == pytest.approx(16e-6)


def test_an_error_fails_in_each_form(analyze, saved):
    sound = NORMAL.replace("3100k", "3100")
    assert analyze(saved(sound))["code"] == 0
    for text in (
        sound.replace("err= 0:", "err= 5 (file:io_u.c:1787, func=io_u error, error=Input/output error):"),
        f"{sound}     errors    : total=3, first_error=5/<Input/output error>\n",
        TERSE.replace(";w;0;0;", ";w;0;5;"),
    ):
        assert analyze(saved(text))["passed"]["io_errors"] is False


def test_a_report_that_lacks_its_slow_part_does_not_pass(analyze, saved):
    slow_read, slow_write = FIO_2, FIO_2.replace("max=2400.", "max=1400.").replace("max=121 ", "max=3121 ")
    rest = slow_read[slow_read.index("  write:") :]
    header = slow_read[: slow_read.index("  read :")]
    cut = [
        slow_write[: slow_write.index(mark)]
        for mark in ("  write:", "lat (msec): min=1 , max=31", "21 , avg")
    ]
    cut += [rest, header[header.index("old: (group") :] + rest, slow_read.replace("2400.", "2,400.")]
    cut += [slow_write.replace("3121", "121").replace("Starting 2", "Starting 4")]
    for text in cut:
        result = analyze(saved(text))
        assert (result["code"], "is cut off" in result["reason"]) == (3, True), text
    assert "cut off or damaged" in analyze(saved(TERSE[:700]))["error"]
    assert "no results of fio jobs" in analyze(saved(NORMAL[: NORMAL.index("case: (group")]))["error"]
    assert "is cut off" in " ".join(analyze(saved(NORMAL.replace("3100k", "3100")))["notes"])


def test_runs_in_one_file_are_each_judged(analyze, saved):
    result = analyze(saved(FIO_2 + FIO_2.replace("max=2400.", "max=1400.")))
    assert [(host["host"], host["verdict"]) for host in result["hosts"]] == [("#1", "fail"), ("#2", "pass")]
    assert analyze(saved(TERSE.replace(";0;16;", ";0;3000000;") + TERSE))["code"] == 1


def test_a_clients_text_counts_no_job_twice(saved):
    hosts = read_summaries(saved(forms("client-normal")["all"])).values()
    assert [(host.jobs, round(host.mean_iops, -2), host.cut) for host in hosts] == [(2, 6000, "")] * 2
    (both,) = read_summaries(saved(forms("client-terse")["all"])).values()
    assert (both.jobs, round(both.mean_iops, -2)) == (4, 12_000)


def test_a_text_report_serves_its_logs_as_the_json_does(analyze, write, saved, tmp_path):
    write("run_bw.1.log", [(time, 80_000, 1, 0) for time in range(1000, 60_001, 1000)])
    saved(NORMAL)
    result = analyze(tmp_path)
    assert (result["metrics"]["min_iops"], result["passed"]["max_latency"]) == (20_000, False)


@pytest.mark.parametrize(
    ("limit", "words"),
    [("TEXT_REPORT_BYTES", "of text"), ("REPORT_JOBS", "over 1 jobs"), ("HOSTS", "over 1 runs")],
)
def test_limits(analyze, saved, monkeypatch, limit, words):
    monkeypatch.setattr(limits, limit, 1)
    assert words in analyze(saved(FIO_2 + FIO_2.replace("pid=77", "pid=78")))["error"]


@pytest.mark.parametrize("examples", [100, pytest.param(3000, marks=pytest.mark.sweep)])
def test_a_cut_never_hides_the_slowest_io_and_damage_never_crashes(saved, examples):
    texts = [FIO_2, forms("groups")["normal"], forms("flushes")["normal"], TERSE]
    slowest = [next(iter(read_summaries(saved(text)).values())).longest_io.seconds for text in texts]

    @seed(examples)
    @settings(max_examples=examples, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(
        st.integers(0, 3),
        st.randoms(use_true_random=True),
        st.none() | st.text("0919;,.%=kM( \n", max_size=4),
    )
    def check(which, random, scrap):
        text = texts[which]
        at = random.randrange(len(text))
        changed = text[:at] + ("" if scrap is None else scrap + text[at + random.choice([0, 1, 9, 300]) :])
        try:
            summaries = read_summaries(saved(changed)).values()
        except Refused:
            return
        assert all(each.mean_iops >= 0 and each.longest.most_s >= each.longest.least_s for each in summaries)
        if scrap is None:
            assert all(each.cut or each.longest_io.seconds == slowest[which] for each in summaries)

    check()
