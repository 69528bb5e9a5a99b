# SPDX-License-Identifier: GPL-2.0
"""The text and fields of tracepoints, from sound formats and from hostile ones."""

import os

import pytest
from compare import stock_perf
from perfdata import KERNEL, Attr, F, Recording, S, pack
from tracing import Format, add_kernel, address, json_lines, tracing_data, write_kallsyms

FIELDS = [
    ("unsigned long site", 8),
    ("void * object", 8),
    ("const char * label", 8),
    ("int delta", 4),
    ("unsigned int flags", 4),
    ("__data_loc char[] path", 4),
    ("__rel_loc u8[] bytes", 4),
    ("short pair[2]", 4),
]
PRINTS = (
    '"%pS %p %s %d %s %s %s", (void *)REC->site, REC->object, REC->label, REC->delta, '
    '__print_flags(REC->flags, "|", { 1, "A" }, { 4, "C" }), __get_str(path), '
    "__print_hex(__get_rel_dynamic_array(bytes), 2)"
)
LABEL = 0xFFFFFFFF82000000


def traced(prints=PRINTS, order="<", delta=-5, path_at=52, name=None):
    event = Format("demo:event", 77, FIELDS, prints)
    rec = Recording(Attr(S.IP | S.TID | S.TIME | S.RAW, 2, 77, 1, name=name), order=order)
    strings = f'{LABEL:#x} : "a label"\n'.encode()
    rec.features[F.TRACING_DATA] = tracing_data([event], order, strings)
    add_kernel(rec)
    values = [address("pipe_read"), 2**64 - 16, LABEL, delta, 5, 4 << 16 | path_at, 2 << 16 | 8]
    raw = event.payload(order, *values, pack(order, "HH", -1, 2), b'/\xff"\0\xab\xcd')
    rec.sample(0, KERNEL, pid=5, time=1000, raw=raw)
    return rec


def save(lab, data):
    (lab.folder / "a.data").write_bytes(data)
    return "a.data"


@pytest.mark.parametrize("order", "<>")
def test_text_is_perfs(lab, order):
    text = lab.same(f"script {write_kallsyms(lab)}", save(lab, traced(order=order).file()))
    assert "demo:event: pipe_read+0x10 0xfffffffffffffff0 " in text
    assert ' -5 A|C /\xff" ab cd' in text


def test_a_pipe_brings_its_own_formats(lab):
    data = traced().pipe()
    ours = lab.read("script -F trace", "-", stdin=data).out
    assert ours == lab.perf("script -F trace", "-", stdin=data).out and "a label -5 A|C" in ours
    assert " demo:event: " in lab.read("script", "-", stdin=data).out


@pytest.mark.parametrize("order", "<>")
def test_json_fields_are_typed(lab, order):
    (sample,) = json_lines(lab.output("script --json", save(lab, traced(order=order).file())))
    assert sample["fields"] == {
        "site": hex(address("pipe_read")),
        "object": "0xfffffffffffffff0",
        "label": hex(LABEL),
        "delta": -5,
        "flags": 5,
        "path": '/\ufffd"',
        "bytes": [0xAB, 0xCD],
        "pair": [-1, 2],
    }


@pytest.mark.parametrize(
    ("prints", "delta"),
    [
        ('"%d", REC->flags / REC->delta', 0),
        ('"%d", REC->flags % REC->delta', 0),
        ('"%d", REC->pair[REC->site]', 0),
        ('"%s", __print_hex(REC->pair, REC->delta)', 2**31 - 1),
        ('"%s", __print_array(REC->pair, REC->delta, 8)', 2**31 - 1),
        ('"%*d", REC->delta, REC->flags', 2**31 - 1),
        ('"%.*d", REC->delta, REC->flags', 2**31 - 1),
        ('"%2000000000d", REC->flags', 0),
        ('"%s", __print_symbolic(REC->flags, { 1 / 0, "A" })', 0),
        ('"%s", __get_str(nowhere)', 0),
        ('"%d", ' + "(" * 60000 + "1" + ")" * 60000, 0),
        ('"%d %s %n', 0),
    ],
    ids=lambda value: str(value)[:40],
)
def test_hostile_formats_neither_crash_nor_flood(lab, prints, delta):
    recording = save(lab, traced(prints, delta=delta).file())
    for args in ("script", "script --json", "report --sort trace"):
        result = lab.read(args, recording)
        assert result.status in (0, 3), result.err
        assert "demo:event" in result.out and len(result.out) < 10000


def test_data_outside_the_payload_reads_as_empty(lab):
    recording = save(lab, traced(path_at=0xFFFF).file())
    assert json_lines(lab.output("script --json", recording))[0]["fields"]["path"] == ""


def test_cut_tracing_data_is_damage(lab):
    rec = traced(name="demo:event")
    whole = rec.features[F.TRACING_DATA]
    for size in range(1, len(whole) - 8, 97):
        rec.features[F.TRACING_DATA] = whole[:size]
        result = lab.read("script", save(lab, rec.file()))
        assert result.status == 3 and "tracing data" in result.err and "demo:event" in result.out


def test_this_kernels_tracepoints(lab):
    # Where tracefs is missing, perf mounts it. A namespace keeps that from outliving the test.
    private = ["unshare", "--mount"]
    if os.access("/sys/kernel/tracing/events/kmem/kmalloc/id", os.R_OK):
        private = []
    elif lab.run(*private, "true").status:
        pytest.skip("this user may neither read tracefs nor mount it")
    events = "kmem:kmalloc,raw_syscalls:sys_enter,raw_syscalls:sys_exit,sched:sched_process_exec"
    result = lab.run(*private, stock_perf(), "record", "-o", "a.data", "-e", events, "/bin/true")
    assert result.status == 0, result.err
    text = lab.same("script", "a.data")
    assert "filename=/bin/true" in text and "call_site=" in text
