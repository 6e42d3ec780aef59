import pytest

from ssdgate import nvme

ALL = 0xFFFFFFFF


@pytest.mark.parametrize("name", nvme.__all__)
def test_each_name_has_a_docstring_of_its_own(name):
    words = getattr(nvme, name).__doc__
    assert words and not words.startswith((f"{name}(", "An enumeration", "Enum where"))


@pytest.mark.parametrize("name", ["commands", "logs", "ocp", "status", "missing", "logs.errors"])
def test_no_internal_module_is_offered(name):
    assert not hasattr(nvme, name)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (nvme.identify(0x1C), ("identify 0x1c", 0x06, 0, 0x1C, 0, 4096)),
        (nvme.identify(1), ("identify controller", 0x06, 0, 1, 0, 4096)),
        (nvme.get_log(0xCA, 512), ("read 0xca log", 0x02, ALL, 0x7F00CA, 0, 512)),
        (nvme.get_feature(0x04, cdw11=1 << 20), ("get feature 0x04", 0x0A, 0, 0x04, 1 << 20, 0)),
        (nvme.get_feature(0x05, nsid=1, select=2), ("get feature 0x05", 0x0A, 1, 0x205, 0, 0)),
        (nvme.get_feature(0x0C), ("get feature 0x0c", 0x0A, 0, 0x0C, 0, 256)),
        (nvme.get_feature(0x0C, select=3), ("get feature 0x0c", 0x0A, 0, 0x30C, 0, 0)),
        (nvme.get_feature(0x81, cdw11=1), ("get feature 0x81", 0x0A, 0, 0x81, 1, 16)),
        (nvme.get_feature(0xC1), ("get feature 0xc1", 0x0A, 0, 0xC1, 0, 4096)),
        (nvme.set_feature(0x05, 7, nsid=1), ("set feature 0x05", 0x09, 1, 0x05, 7, 0)),
        (nvme.set_feature(0x06, 1, save=True), ("set feature 0x06", 0x09, 0, 0x8000_0006, 1, 0)),
    ],
)
def test_words(command, expected):
    assert command.admin
    assert (
        command.name,
        command.opcode,
        command.nsid,
        command.cdw10,
        command.cdw11,
        command.read_length,
    ) == expected


def test_a_feature_may_carry_data():
    assert nvme.set_feature(0x0E, 0, data=b"12345678").payload == b"12345678"


@pytest.mark.parametrize(
    ("build", "remedy"),
    [
        (lambda: nvme.identify(0x101), "0 to 0xff"),
        (lambda: nvme.get_log(-1, 512), "0 to 0xff"),
        (lambda: nvme.get_log(2, 510), "multiple of 4"),
        (lambda: nvme.get_log(2, 0), "multiple of 4"),
        (lambda: nvme.get_feature(0x206), "0 to 0xff"),
        (lambda: nvme.set_feature(0x8000_0006, 1), "0 to 0xff"),
        (lambda: nvme.deallocate(1, []), "1 to 256 ranges"),
        (lambda: nvme.deallocate(1, [(0, 1)] * 257), "1 to 256 ranges"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(build, remedy):
    with pytest.raises(ValueError, match=remedy):
        build()
