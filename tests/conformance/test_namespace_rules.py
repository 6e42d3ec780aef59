import pytest

import ssdgate.suites.conformance.test_nvme_namespaces  # noqa: F401
from tests.conformance.trying import assert_broken

BINDING = {
    "NS-1": "admin=0x15/skip",
    "NS-3": "io=2/nsid=3/flip=0:1",
    "NS-4": "admin=0x15/gives=0x11c/status=2",
}
ADVISORY = {
    "NS-1": "admin=6/cdw10=1/set=296:0:8",
    "NS-2": "admin=0x0d/gives=0x11b/status=2",
    "NS-3": "admin=0x0d/gives=0x116/status=2",
    "NS-5": "io=2/nsid=2/flip=0:1",
}


@pytest.mark.parametrize("rule", BINDING)
def test_a_binding_rule_fails(rule):
    assert_broken(rule, BINDING[rule], advisory=False)


@pytest.mark.parametrize("rule", ADVISORY)
def test_an_advisory_rule_warns(rule):
    assert_broken(rule, ADVISORY[rule], advisory=True)
