from ssdgate.testing import run_suite


def test_a_good_drive_passes():
    assert run_suite("acme", settings=["acme.duration=10s"]).verdict == "pass"


def test_a_slow_wake_fails():
    result = run_suite("acme::test_first_read_after_idle", drive="sim:steady,capacity=1GB,fault=slow-wake")
    assert result.failed_checks == {"acme.wake_time"}
