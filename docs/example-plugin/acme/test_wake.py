import json

import pytest

from ssdgate import Cost

IDLE_SECONDS = (1, 5, 20)


@pytest.mark.cost(Cost(seconds=sum(IDLE_SECONDS)))
def test_first_read_after_idle(drive, gate, record):
    latencies = []
    for idle in IDLE_SECONDS:
        drive.sleep(idle)
        began = drive.now()
        drive.read(0)
        latencies.append(drive.now() - began)

    gate.at_most("acme.wake_time", max(latencies), limit="500 ms")
    gate.record("acme.best_wake_time", min(latencies), "s", higher_is_better=False)
    record.table("First read", ["Idle (s)", "Latency (s)"], zip(IDLE_SECONDS, latencies, strict=True))
    record.curve("Wake time", IDLE_SECONDS, latencies, x_label="idle (s)", y_label="latency (s)")
    record.file("latencies.json").write_text(json.dumps(latencies))
