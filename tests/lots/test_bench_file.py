import pickle

import pytest

from ssdgate.bench.file import slots_for
from ssdgate.bench.switches import SwitchSettings
from ssdgate.errors import Refused

BENCH = """
labels = { lot = "7A" }
[hosts.rack]
ssh = "root@rack"
[[drive]]
serial = "S1"
host = "rack"
power_off = "pdu 'outlet 1' off"
power_on = ["pdu", "outlet 1", "on"]
labels = { slot = 3 }
[[drive]]
serial = "S2"
"""


@pytest.fixture
def slots(tmp_path):
    def read(text, *names, encoding="utf-8"):
        path = tmp_path / "my bénch.toml"
        path.write_text(text, encoding=encoding, newline="\r\n")
        return slots_for(names, str(path))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bench_file_gives_each_drive_its_host_switch_and_labels(slots, encoding):
    far, near = slots(BENCH, encoding=encoding)
    assert (far.host.ssh, far.labels) == ("root@rack", {"lot": "7A", "slot": "3"})
    commands = {"off": ("pdu", "outlet 1", "off"), "on": ("pdu", "outlet 1", "on")}
    assert far.switch == SwitchSettings("commands", commands)
    assert (near.name, near.host, near.switch) == ("S2", None, None)


def test_the_commands_may_be_written_under_power(slots):
    old = BENCH[BENCH.index("power_off") : BENCH.index("labels = { slot")]
    new = 'power.kind = "commands"\n' + old.replace("power_", "power.")
    assert slots(BENCH.replace(old, new)) == slots(BENCH)


def test_another_kind_of_switch_gets_its_keys_and_may_be_shared(slots):
    power = 'power = { kind = "acme-pdu", outlet = 3, copy = ["a"] }\n'
    lot = slots(f'{BENCH}{power}[[drive]]\nserial = "S3"\n{power}')
    assert lot[1].switch == lot[2].switch == SwitchSettings("acme-pdu", {"outlet": 3, "copy": ["a"]})
    assert pickle.loads(pickle.dumps(lot)) == lot


def test_drive_chooses_among_them(slots):
    assert [slot.name for slot in slots(BENCH, "S2")] == ["S2"]
    with pytest.raises(Refused, match="does not list 'S9'"):
        slots(BENCH, "S9")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"S2"', '"S2"\nallow_erase = true', "permissions stay on the command line"),
        ('"S2"', '"S1"', "named twice"),
        ('"S2"', '"/dev/sda"', "Give the serial number"),
        ('"S2"', "12345", "drive, entry 2: serial is 12345. Write a string"),
        ('"S2"', '"S2"\nhost = "rak"', "Did you mean 'rack'"),
        ('"S2"', '"S2"\npower_off = "off"', "needs power_on"),
        ('"S2"', '"S2"\npower_off = "echo 0 > x"\npower_on = "on"', "no shell"),
        (
            '"S2"',
            '"S2"\nhost = "rack"\npower_off = ["pdu", "outlet 1", "off"]\npower_on = "on"',
            "own outlet",
        ),
        ("1' off", "1 off", "Check its quotes"),
        ("root@rack", "-oProxyCommand=x", "hosts: rack: ssh is .*USER@HOST"),
        ('"root@rack"', '"rack"\nport = "22"', "port is '22'. Write it like port = 22"),
        ('"root@rack"', '"rack"\nssh_config = "absent"', "there is no file"),
        ("[[drive]]", "[[drives]]", "Did you mean 'drive'"),
        ('labels = { lot = "7A" }', "format = 2", "Upgrade ssdgate"),
        ("slot = 3", "slot = [3]", "A label is one string"),
        (BENCH, "", "drive is missing. Begin each"),
        ('"S2"', '" "', "serial is ' '. Write a string"),
        ('serial = "S2"', "", "serial is missing"),
        ('serial = "S2"', 'serail = "S2"', "Did you mean 'serial'"),
        ('"S2"', '"S2"\npower = "acme"', "power is 'acme'. Write a table"),
        ('"S2"', '"S2"\npower = { outlet = 3 }', "power: kind is missing"),
        ('"S2"', '"S2"\npower = { kind = "commands", off = "a" }', "power: on is missing"),
        ('"S2"', '"S2"\npower = { kind = "commands", of = "a" }', "Did you mean 'off'"),
        ('"S2"', '"S2"\npower_off = []\npower_on = "on"', "power_off is .*needs a command"),
        ("slot = 3 }", 'slot = 3 }\npower.kind = "acme"', "two switches"),
        (
            '"S2"',
            '"S2"\nhost = "rack"\npower = { kind = "commands", off = "pdu \'outlet 1\' off", on = "on" }',
            "own outlet",
        ),
    ],
)
def test_a_wrong_bench_file_is_refused_with_its_cause(slots, old, new, words):
    with pytest.raises(Refused, match=words):
        slots(BENCH.replace(old, new))


def test_a_switch_whose_program_is_missing_is_refused_before_the_run(project):
    project.write("bench.toml", '[[drive]]\nserial = "sim:steady"\npower_off = "absent 0"\npower_on = "true"')
    project.pytest("powerloss", "--bench", "bench.toml").assert_refused("needs 'absent'")
