# SPDX-License-Identifier: GPL-2.0
"""Questions about fields: --filter, against a model, and sort keys, against stock perf."""

import fnmatch
import operator
import random
import re
import shlex

import pytest
from perfdata import KERNEL, Attr, F, Recording, S
from tracing import Format, add_kernel, address, json_lines, tracing_data, write_kallsyms

SIGNED = {"tiny": 1, "small": 2, "delta": 4, "wide": 8}
RX = Format(
    "net:rx",
    400,
    [
        ("u32 seq", 4),
        ("u16 queue", 2),
        ("short small", 2),
        ("long wide", 8),
        ("int delta", 4),
        ("char dev[8]", 8),
        ("__data_loc char[] path", 4),
        ("__rel_loc char[] tail", 4),
        ("int tiny", 1),
    ],
    '"seq=%u queue=%u delta=%d dev=%s path=\\"%s\\"", '
    "REC->seq, REC->queue, REC->delta, REC->dev, __get_str(path)",
)
IDLE = Format(
    "net:idle",
    401,
    [("u32 seq", 4), ("u32 state", 4), ("const char * why", 8), ("u32 loads[3]", 12)],
    '"seq=%u (%x)", REC->seq, REC->state',
)
DEVICES = ["eth0", "eth1", "lo", "fullname", "9p", ""]
PATHS = ["/a/b.c", "/a/a/ab", "x[1]", "a-c", "/" + "ab" * 100 + ".c", "*"]
RX_SIZE, PACKETS = 45, 120
RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&": operator.and_,
}


def signed(dice, size):
    top = 1 << 8 * size - 1
    return dice.choice([-top, -2, -1, 0, 1, top - 1, dice.randrange(-top, top)])


def packets():
    dice = random.Random(1)
    return [
        {"seq": seq, "queue": seq % 4, "dev": dice.choice(DEVICES), "cpu": seq % 3}
        | {name: signed(dice, size) for name, size in SIGNED.items()}
        | {"path": dice.choice(PATHS), "tail": dice.choice(PATHS), "comm": ["a", "bb"][seq % 2]}
        for seq in range(PACKETS)
    ]


def payload(packet, order):
    path, tail = (packet[name].encode() + b"\0" for name in ("path", "tail"))
    bits = {name: packet[name] % (1 << 8 * size) for name, size in SIGNED.items()}
    head = packet["seq"], packet["queue"], bits["small"], bits["wide"], bits["delta"]
    places = len(path) << 16 | RX_SIZE, len(tail) << 16 | 1 + len(path)
    return RX.payload(order, *head, packet["dev"], *places, bits["tiny"], path + tail)


def save(lab, name="net.data", order="<", formats=(RX, IDLE), clock=True):
    """Each packet, an idle event after each tenth, and a clock's sample after each twentieth."""
    fields = S.IDENTIFIER | S.IP | S.TID | S.TIME | S.CPU | S.PERIOD
    attrs = [Attr(fields | S.RAW, 2, one.id, 1, ids=[one.id], name=one.name) for one in formats]
    attrs += [Attr(fields, ids=[1], name="cpu-clock")] * clock
    rec = Recording(*attrs, order=order)
    rec.features[F.TRACING_DATA] = tracing_data(formats, order)
    add_kernel(rec)
    rec.comm(10, "a")
    rec.comm(11, "bb")
    for packet in packets():
        seq = packet["seq"]
        who = {"pid": 10 + seq % 2, "time": 1000 + seq, "cpu": packet["cpu"], "period": 1}
        who["ip"] = address("schedule")
        rec.sample(0, KERNEL, raw=payload(packet, order), **who)
        if IDLE in formats and seq % 10 == 0:
            rec.sample(1, KERNEL, raw=IDLE.payload(order, seq, seq % 30, 0, bytes(12)), **who)
        if clock and seq % 20 == 0:
            rec.sample(len(formats), KERNEL, **who)
    path = lab.folder / name
    path.write_bytes(rec.pipe() if name.endswith(".pipe") else rec.file())
    return path


def kept(lab, recording, *expressions):
    options = " ".join(f"--filter {shlex.quote(expression)}" for expression in expressions)
    return json_lines(lab.output(f"script --json {options}", recording))


def random_pattern(dice, text):
    """Mostly one that matches `text`."""
    pattern, at = "", 0
    while at < len(text):
        plain = f"[{text[at]}]" if text[at] in "*[" else text[at]
        items = [plain, "?", "*", "[a-e]", "[!/]", "[]-]"]
        [item] = dice.choices(items, [len(text), 1, 2, 1, 1, 0.2])
        pattern += item
        at += dice.randrange(4) if item == "*" else 1
    return pattern


def random_comparison(dice):
    name = dice.choice([*SIGNED, "seq", "queue", "cpu", "dev", "path", "tail", "comm"])
    value = dice.choice(packets())[name]
    if isinstance(value, str) and dice.random() < 0.7:
        pattern = random_pattern(dice, value)
        return f"{name} ~ '{pattern}'", lambda p: fnmatch.fnmatchcase(p[name], pattern)
    if isinstance(value, str):
        relation, text = dice.choice(["==", "!="]), f'"{value}"'
    else:
        relation = dice.choice(list(RELATIONS)[: -1 if name == "cpu" else None])
        text = "-" * (value < 0) + dice.choice(["{}", "{:#x}", "0{:o}"]).format(abs(value))
    return f"{name}{relation} {text}", lambda p: bool(RELATIONS[relation](p[name], value))


def random_term(dice, depth):
    if not depth or dice.random() < 0.5:
        return random_comparison(dice)
    text, holds = random_expression(dice, depth - 1)
    return (f"!({text})", lambda p: not holds(p)) if dice.random() < 0.5 else (f"({text})", holds)


def random_expression(dice, depth):
    either = [
        [random_term(dice, depth) for _ in range(dice.randint(1, 2))]
        for _ in range(dice.randint(1, 2))
    ]
    text = " || ".join(" && ".join(text for text, _ in both) for both in either)
    return text, lambda p: any(all(holds(p) for _, holds in both) for both in either)


@pytest.mark.parametrize(
    ("name", "order"), [("net.data", "<"), ("net.data", ">"), ("net.pipe", "<")]
)
def test_random_expressions_keep_what_the_model_does(lab, name, order):
    recording = save(lab, name, order, formats=[RX], clock=False)
    dice, sizes = random.Random(name + order), set()
    for _ in range(60):
        text, holds = random_expression(dice, 2)
        found = [sample["fields"]["seq"] for sample in kept(lab, recording, text)]
        assert found == [packet["seq"] for packet in packets() if holds(packet)], text
        sizes.add(len(found))
    assert len(sizes) > 20


@pytest.mark.parametrize(
    ("expressions", "rx", "idle", "clock"),
    [
        (["queue != 3"], 90, 0, 0),
        (["!(queue == 3)"], 90, 12, 6),
        (["queue == 3 || state == 10"], 30, 4, 0),
        (["seq < 20"], 20, 2, 0),
        (["comm == a && CPU == 0"], 20, 4, 2),
        (["queue == 0 || queue == 1", "seq < 8"], 4, 0, 0),
    ],
)
def test_a_comparison_of_an_absent_field_is_false(lab, expressions, rx, idle, clock):
    events = [sample["event"] for sample in kept(lab, save(lab), *expressions)]
    assert [events.count(name) for name in ("net:rx", "net:idle", "cpu-clock")] == [rx, idle, clock]


def test_every_command_counts_only_the_matches(lab):
    recording, options = save(lab), f"--filter 'seq >= 100 && queue != 3' {write_kallsyms(lab)}"
    report = lab.output(f"report -n --sort queue {options}", recording)
    assert re.findall(r"33\.33% +5 +(\d)", report) == ["2", "1", "0"]
    folded = lab.output(f"export --format folded {options}", recording)
    assert folded.splitlines() == ["a;schedule 10", "bb;schedule 5"]
    lab.output(f"flamegraph -o out.svg {options}", recording)
    assert "66.67%" in (lab.folder / "out.svg").read_text()


@pytest.mark.parametrize("name", ["net.data", "net.pipe"])
@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("seq > 1 && qeue == 3", r"column 12 .* no field qeue; .* are seq queue .* state why"),
        ("seq = 1", r"column 5 .* expected one of =="),
        ("seq > 1 &&", r"column 11 .* expected a field"),
        ("seq > 1) || (seq < 1", r"column 8 .* closes nothing"),
        ('dev == "eth', r"column 8 .* never closed"),
        ("queue == 65536", r"column 10 .* 16 bits of queue; the fields of net:rx are seq "),
        ("tiny < -129", r"8 bits of tiny"),
        ("queue == -1", r"queue is unsigned"),
        ("queue == 08", r"needs a number"),
        ("queue ~ 1", r"column 7 .* is a number"),
        ("dev < a", r"is a string"),
        ("dev == 9p", r"needs quotes"),
        ("loads == 1", r"neither a number nor a string"),
        ("seq.ustring == 1", r"column 4 .* only \.ustring"),
        ("why == x", r"only the kernel can test a string behind a pointer"),
        ("why.ustring == x", r"only the kernel can test \.ustring"),
        ("wide.function == schedule", r"only the kernel can test \.function"),
        ("queue & CPUS{1-2}", r"only the kernel can test CPUS\{\}"),
        ("(" * 100 + "seq > 1", r"nested more than"),
        ("||".join(["seq>1"] * 129), r"more than 128 comparisons"),
        ("||".join(["dev~a*"] * 17), r"too many patterns"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_are_explained(lab, name, expression, words):
    result = lab.read(f"script --filter {shlex.quote(expression)}", save(lab, name))
    assert (result.status, result.out) == (1, "")
    assert re.search(words, result.err), result.err


def test_off_cpu_is_refused(lab):
    result = lab.read("report --off-cpu --filter 'seq > 1'", save(lab))
    assert result.status == 2 and "--filter cannot be used with --off-cpu" in result.err


def test_fields_keeps_its_shortest_abbreviation(lab):
    lab.same("script --fi comm", save(lab))


@pytest.mark.parametrize(
    "options",
    [
        "--sort queue,delta",
        "--sort dev,common_pid",
        "--sort small",
        "--sort path",
        "--sort path/raw",
        "--sort +queue",
        "--sort %1.queue",
        "--sort r.queue",
        "--sort queue,dev --hierarchy",
    ],
)
def test_fields_are_keys_as_in_perf(lab, options):
    recording = save(lab, formats=[RX], clock=False)
    lab.same(f"report --stdio {options} {write_kallsyms(lab)}", recording)


@pytest.mark.parametrize("keys", ["state", "idle.*", "net:idle.seq,queue", "trace_fields"])
def test_each_table_has_the_fields_of_its_event(lab, keys):
    text = lab.output(f"report --sort {keys} {write_kallsyms(lab)}", save(lab))
    titles = [line.split() for line in re.findall(r"# Overhead(.*)", text)]
    rx = {"net:idle.seq,queue": "queue"}.get(keys, "")
    if keys == "trace_fields":
        rx = "seq queue small wide delta dev path tail tiny"
    idle = {"state": "state", "net:idle.seq,queue": "seq"}.get(keys, "seq state why loads")
    assert titles == [rx.split(), idle.split(), []]


def test_raw_trace_sorts_by_every_field(lab):
    recording = save(lab, clock=False)
    assert lab.output("report --raw-trace", recording) == lab.output(
        "report --sort trace_fields/raw", recording
    )


def test_each_hierarchy_has_the_levels_of_its_event(lab):
    text = lab.output("report --hierarchy --sort queue,comm,state", save(lab))
    assert re.findall(r"Overhead +(.*)", text) == ["queue / Command", "Command / state", "Command"]
