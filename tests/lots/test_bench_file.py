import pytest

from ssdgate.bench.file import slots_for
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
    assert (far.switch.off, far.switch.on) == (("pdu", "outlet 1", "off"), ("pdu", "outlet 1", "on"))
    assert (near.name, near.host, near.switch) == ("S2", None, None)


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
        ('"S2"', "12345", "serial must be a text"),
        ('"S2"', '"S2"\nhost = "rak"', "Did you mean 'rack'"),
        ('"S2"', '"S2"\npower_off = "off"', "needs power_on"),
        ('"S2"', '"S2"\npower_off = "echo 0 > x"\npower_on = "on"', "no shell"),
        (
            '"S2"',
            '"S2"\nhost = "rack"\npower_off = ["pdu", "outlet 1", "off"]\npower_on = "on"',
            "own outlet",
        ),
        ("1' off", "1 off", "Check its quotes"),
        ("root@rack", "-oProxyCommand=x", "is not USER@HOST"),
        ('"root@rack"', '"rack"\nport = "22"', "is not a port"),
        ('"root@rack"', '"rack"\nssh_config = "absent"', "there is no file"),
        ("[[drive]]", "[[drives]]", "Did you mean 'drive'"),
        ('labels = { lot = "7A" }', "format = 2", "Upgrade ssdgate"),
        ("slot = 3", "slot = [3]", "a label is one text"),
        (BENCH, "", "lists no drives"),
    ],
)
def test_a_wrong_bench_file_is_refused_with_its_cause(slots, old, new, words):
    with pytest.raises(Refused, match=words):
        slots(BENCH.replace(old, new))


def test_a_switch_whose_program_is_missing_is_refused_before_the_run(project):
    project.write("bench.toml", '[[drive]]\nserial = "sim:steady"\npower_off = "absent 0"\npower_on = "true"')
    project.pytest("powerloss", "--bench", "bench.toml").assert_refused("needs 'absent'")
