"""Whatever a parser is given, it answers with a value or with its own refusal."""

import copy
import json
import math
import string
from contextlib import suppress
from io import StringIO
from xml.etree import ElementTree

import pytest
from hypothesis import strategies as st

from ssdgate import toml, units
from ssdgate.analysis.trace import Stall
from ssdgate.comparison.compare import compare
from ssdgate.errors import Refused
from ssdgate.fio.job_files.options import NAMES
from ssdgate.health.nvme import from_smart_log
from ssdgate.health.verdict import verdict
from ssdgate.policy.load import load
from ssdgate.policy.model import entries, resolved
from ssdgate.protocol import sense
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata import logs as ata_logs
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.commands import MalformedPage
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme import ocp
from ssdgate.record.stored import open_run
from ssdgate.report import junit, markdown, page, summary, table
from ssdgate.report.console import open_console
from tests import support
from tests.fuzz import samples
from tests.report import made_up

PAGES = {
    nvme_identify: "controller namespace namespace_list trim_limits max_zeroes_bytes",
    nvme_logs: "errors firmware_slots self_test sanitize",
    ocp: "smart required_smart lists_uuid",
    ata_identify: "AtaIdentity",
    ata_logs: "can_self_test has_error_log self_test errors statistics_pages",
}
PAGE_PARSERS = [
    *(getattr(module, name) for module, names in PAGES.items() for name in names.split()),
    lambda data: verdict(from_smart_log(nvme_logs.smart(data), ocp.smart(data), 343)),
    lambda data: [nvme_logs.telemetry_length(data, area) for area in (1, 2, 3)],
    lambda data: [ata_logs.statistics(number, data) for number in range(8)],
]
# Enough of an NVMe namespace, an ATA identity and an OCP log to get past their first checks.
BASE = support.page(4096, {0: b"\1", 120: b"\1", 130: b"\x09", 496: ocp.GUID})

# A text strategy over all of Unicode takes seconds to set up.
LETTERS = string.printable + "\0\x1b\u00a0\u201c\u201d\u2019\u202e\ufeffµé²٣"
texts = st.text(LETTERS, max_size=12)
numbers = st.sampled_from([0, -1, 1, 255, 2**32, 2**64, 10**50, 10**400, 0.5, 1e-320, 1e50, 1e308, math.nan])
quantities = st.builds(
    "{}{}".format,
    st.text("0123456789.,_ 'e-", min_size=1, max_size=9) | numbers,
    st.sampled_from(["", " s", "ms", "d", "%", "k", "m", " PiB", " IOPS", "MB/s"]),
)
values = st.recursive(
    st.none() | st.booleans() | numbers | texts | quantities,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)


def spliced(text: str) -> st.SearchStrategy[str]:
    def apply(edits):
        edited = text
        for at, length, new in edits:
            edited = edited[:at] + new + edited[at + length :]
        return edited

    edit = st.tuples(st.sampled_from(range(len(text))), st.integers(0, 9), texts | quantities)
    return st.lists(edit, min_size=1, max_size=3).map(apply)


def _paths(document, path=()):
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(len(document)):
            yield (*path, key)
            yield from _paths(document[key], (*path, key))


def altered(document) -> st.SearchStrategy[str]:
    """Its JSON, with one value replaced."""

    def apply(path, value):
        parent = whole = copy.deepcopy(document)
        for key in path[:-1]:
            parent = parent[key]
        parent[path[-1]] = value
        return json.dumps(whole)

    return st.builds(apply, st.sampled_from(list(_paths(document))), numbers | values)


def test_identify_and_log_pages(fuzz):
    fields = st.dictionaries(st.sampled_from(range(530)), st.binary(min_size=1, max_size=64), max_size=30)

    @fuzz(fields, st.sampled_from([4096, 512, 564]) | st.integers(0, 4096))
    def _(changes, length):
        data = support.page(4096, changes, BASE)[:length]
        for parser in PAGE_PARSERS:
            with suppress(MalformedPage):
                parser(data)


def test_sense_data(fuzz):
    @fuzz(
        st.integers(0, 255),
        st.sampled_from([b"", b"p", b"r", b"r\1\0\x1d\0\0\0\x0e\x09"]),
        st.binary(max_size=40),
    )
    def _(status, head, rest):
        reply = sense.reply(status, head + rest)
        ata_security.sanitize_error(reply.registers)
        if reply.registers:
            ata_security.sanitize_state(reply.registers)
            assert not (reply.ok and reply.registers.status & 1)


def test_quantities(fuzz):
    @fuzz(quantities | values, st.sampled_from(["s", "B", "B/s", "IOPS", "fraction", "C", ""]))
    def _(written, unit):
        with suppress(Refused):
            assert 0 <= units.parse(written, unit) < math.inf
        with suppress(Refused):
            units.unit_of(written)


def test_a_grouped_number_is_read_rightly_or_refused(fuzz):
    @fuzz(st.integers(0, 10**12), st.sampled_from(",. '\u00a0_"))
    def _(number, separator):
        try:
            assert units.parse(f"{number:,}".replace(",", separator), "IOPS") == number
        except Refused:
            assert separator in ",."
            assert 10**3 <= number < 10**6


def test_valid_toml_keeps_its_meaning(fuzz):
    quoted = st.builds("{0}{1}{0}".format, st.sampled_from(['"', "'", '"""', "'''"]), texts)

    @fuzz(quoted, quoted, texts)
    def _(first, second, comment):
        text = f"a = [{first}, {second}] #{comment}\nb = {first}\n"
        try:
            plain = toml.tomllib.loads(text)
        except ValueError:
            return
        assert toml.loads(text) == plain


@pytest.mark.parametrize("kind", samples.KINDS)
def test_damaged_files(fuzz, tmp_path, kind):
    @fuzz(spliced(samples.KINDS[kind][0]) | st.binary(max_size=40))
    def _(content):
        with suppress(Refused):
            samples.read(kind, tmp_path, content)


def test_settings(fuzz):
    own = ["custom.a.b", "custom", "waiver", "requirement", "pts.client.iops.4k_r0.min_iops", "consistency"]
    keys = st.sampled_from([*entries(load()), *own]) | texts
    inline = st.builds("{{id='a', check='b', limit={}}}".format, values.map(json.dumps))

    @fuzz(st.lists(st.builds("{}={}".format, keys, quantities | values.map(json.dumps) | inline), max_size=2))
    def _(settings):
        with suppress(Refused):
            json.dumps(resolved(load(None, settings)), allow_nan=False)


def test_job_options(fuzz, tmp_path):
    likely = st.from_regex(
        r"[0-9]{1,3}[k%,:/-]?[0-9]?k?|(rand)?(trim|write|rw)", fullmatch=True, alphabet=LETTERS
    )
    line = st.builds("{}={}\n".format, st.sampled_from(NAMES), likely) | st.just("[next]\n")

    @fuzz(st.lists(line, max_size=3))
    def _(lines):
        with suppress(Refused):
            samples.read("job", tmp_path, samples.JOB + "".join(lines))


def test_smart_json(fuzz, tmp_path):
    @fuzz(st.one_of(*map(altered, (samples.SMARTCTL_ATA, samples.SMARTCTL_NVME, samples.NVME_CLI))))
    def _(text):
        with suppress(Refused):
            verdict(samples.read("smartctl", tmp_path, text).health)


@pytest.mark.parametrize("name", ["result.json", "test-0/0.json"])
def test_a_stored_run_is_refused_or_reported(fuzz, tmp_path, monkeypatch, name):
    monkeypatch.setattr(page.templates, "plotly_script", lambda: "")
    writes = made_up.trace(
        [2000, 500, 2000], [Stall(1, 0.7, "write", "drive"), Stall(2.1, 0.1, "both", "host")]
    )
    test = made_up.result(tmp_path, made_up.SUSTAINED.format("0%"), {"writes": writes})
    test.workloads[0].metrics = test.metrics = test.metrics.of(writes)
    baseline = made_up.lot(tmp_path, [[test]] * 2, comparison=made_up.comparison("fail", "regressed"))
    tolerances = load().compare

    @fuzz(altered(json.loads((tmp_path / name).read_text())))
    def _(text):
        (tmp_path / name).write_text(text)
        with suppress(Refused):
            run = open_run(tmp_path)
            ElementTree.fromstring(junit.render(run.record))
            markdown.render(run.record)
            table.render(run.record)
            page.render(run)
            summary.print_summary(open_console(StringIO()), run.record, tmp_path)
            compare([baseline], run, tolerances)
