"""The doctor's second of random reads."""

import json

from ssdgate.cli.main import main
from ssdgate.errors import DriveFailure


def test_a_block_that_cannot_be_read_hides_no_other_condition(monkeypatch, capsys):
    def trial(*_):
        raise DriveFailure("wrong data or protection information")

    monkeypatch.setattr("ssdgate.drive.host.Host.trial", trial)
    assert main(["doctor", "--json", "--drive=sim:steady,interface=sata,quirk=frozen"]) == 0
    found = {each["name"] for each in json.loads(capsys.readouterr().out)["conditions"]}
    assert found >= {"frozen", "unreadable"}
