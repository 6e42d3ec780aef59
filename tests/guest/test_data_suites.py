"""The four data suites and the rest of the command set, through the real kernel."""

import json

import pytest

SUITES = "integrity erase trim health"


def outcomes(run):
    return {test["id"].partition("::test_")[2]: test["outcome"] for test in run.record["tests"]}


# One test for each kind of command.
SOME = "test_erase or and_reset or agrees or unaligned or zeroes or the_end or discards or self_test"


@pytest.mark.parametrize("tests", [SOME, pytest.param("test_", marks=pytest.mark.sweep)], ids=["some", "all"])
def test_the_data_suites_pass(bench, serial, tests):
    run = bench.gate(serial, f"{SUITES} -- -k '{tests}'").wait()
    assert run.code == 0, run.output
    unsupported = {name for name, outcome in outcomes(run).items() if outcome == "unsupported"}
    erases = {"erase[crypto-erase]", "erase[enhanced-erase]"}
    assert unsupported >= erases and ("erase[secure-erase]" in unsupported) == ("SATA" in serial)
    assert outcomes(run)["flush_and_reset"] == outcomes(run)["discards_beside_verified_writes"] == "pass"
    assert (run.evidence("flush_and_reset") / "kernel.log").read_text(), "the kernel logged no reset"
    assert run.output.count("needs --allow-sanitize") == 3


@pytest.mark.parametrize(
    "tests",
    ["secure-erase or past_the_end or 4KiB or one_block", pytest.param("test_", marks=pytest.mark.sweep)],
    ids=["some", "all"],
)
def test_they_pass_through_nvme_cli_with_4_kib_blocks_under_multipath(bench, tests):
    run = bench.gate("ODDNVME", f"{SUITES} --transport nvme-cli -- -k '{tests}'").wait(900)
    assert run.code == 0, run.output
    assert "nvme-cli" in run.record["bench"]["tools"] and run.record["drives"][0]["block_size"] == 4096
    assert outcomes(run)["erase[secure-erase]"] == outcomes(run)["verified_writes_at_depth[4KiB]"] == "pass"


def test_addresses_past_2_to_the_32(bench):
    run = bench.gate("HUGESATA", "integrity -- -k 'past_2 or boundaries'").wait()
    assert (run.code, list(outcomes(run).values())) == (0, ["pass", "pass"]), run.output


def test_a_format_that_reaches_another_namespace_is_refused(bench):
    other = bench.guest.storage("TWONVME", 2)
    bench.guest.run(f"dd if=/dev/urandom of={bench.guest.node('TWONVME', 2)} bs=64k count=1 oflag=direct")
    before = other.digest()
    broadcast = bench.write_test(
        "def test_it(drive): drive.raw.nvme_admin(0x80, nsid=0xFFFFFFFF, cdw10=0x200)"
    )
    run = bench.gate("TWONVME:1", broadcast).wait()
    assert (run.code, "--allow-erase TWONVME:2" in run.output) == (2, True), run.output
    assert other.digest() == before
    assert bench.gate("TWONVME:1", f"{broadcast} --allow-erase TWONVME:2").wait().code == 0
    assert other.digest() != before


OWN_TESTS = """
def test_expected_failure(drive):
    if drive.supports("nvme"):
        assert drive.raw.nvme_admin(0x02, cdw10=0x7F00D7, read=512, check=False).status in (0x002, 0x109)
    else:
        assert drive.raw.ata(0xB4, extended=True, check=False).registers.error & 0x04
        assert drive.raw.ata(0xE5).registers.count == 0xFF

def test_write_cache(drive):
    drive.set_write_cache(False)
    assert not drive.write_cache()

def test_write_cache_was_restored(drive):
    assert drive.write_cache()

def test_unasked_reset(drive):
    drive._channel.backend.reset(60)

def test_wrong_data(drive):
    with drive.running(SequentialWrite(span="1 MiB", verify=True, queue_depth=1, rate_iops=64)):
        drive.write(0, bytes(4096))
"""


@pytest.mark.parametrize("serial", ["GUESTSATA", pytest.param("GUESTNVME", marks=pytest.mark.sweep)])
def test_raw_commands_the_write_cache_and_faults_on_the_real_path(bench, serial):
    run = bench.gate(serial, bench.write_test(OWN_TESTS)).wait()
    assert list(outcomes(run).values()) == ["pass"] * 3 + ["fail"] * 2, run.output
    assert "health.max_new_resets" in run.test("unasked_reset")["reason"]
    assert "wrong data" in run.test("wrong_data")["reason"]


@pytest.mark.parametrize("words", ["health --json --drive GUESTNVME", "health --json --drive GUESTSATA"])
def test_health_reads_a_drive_without_permission(bench, words):
    done = bench.guest.run(f"{bench.ssdgate} {words}")
    assert done.returncode == 0, done.output
    assert json.loads(done.output)["temperature_c"] > 0
