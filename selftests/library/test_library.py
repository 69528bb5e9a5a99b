# SPDX-License-Identifier: GPL-2.0
"""libperfx under ASan, against the command and against what recordings are known to hold."""

import json
import random
import re
import subprocess

import pytest
from compare import BUILD, TOP
from kitchen_sink import kitchen_sink
from library import DAMAGED, FORMAT, OK, SYSTEM, USAGE, assert_same_samples, driver, walk
from perfdata import Attr, F, R, S, walk as spans_of
from streams import BASE, PID, WITH_ID, job, save, ticks
from tracing import busy_schedule, write_kallsyms

KINDS = {0: {OK}, 1: {FORMAT}, 3: {DAMAGED}}
RECORDINGS = {
    "lib.data": "-g ./mix",
    "lib.pipe": "-g ./mix",
    "lib-z.data": "-z -g ./mix",
    "lib-dwarf.data": "--call-graph dwarf,4096 ./mix",
}


def recorded(lab, name):
    lab.compile("mix.c", "mix", "-O1 -g -pthread")
    period = 2000000 if "dwarf" in name else 200000
    return lab.record(name, f"-e cpu-clock:u -c {period} {RECORDINGS[name]}")


def assert_as_command(lab, path, how="path"):
    printed = lab.read("script --json", path)
    samples, end = walk(lab, "samples", f"{how}={path}")
    assert end["error"] in KINDS[printed.status], (end, printed.err)
    assert_same_samples(printed.out, samples)
    if printed.status == 3:
        assert end["message"] in printed.err
    return samples, end


@pytest.mark.parametrize("how", ["path", "fd", "memory"])
@pytest.mark.parametrize("name", RECORDINGS)
def test_samples_are_the_commands(shared_lab, name, how):
    samples, _ = assert_as_command(shared_lab, recorded(shared_lab, name), how)
    assert any(
        frame.get("dso", "").endswith("/mix") and "sym" in frame
        for sample in samples
        for frame in sample["stack"]
    )


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", ["file", "pipe"])
@pytest.mark.parametrize(
    "make", [kitchen_sink, ticks, lambda o: busy_schedule("tracepoint", o).rec]
)
def test_every_field_is_the_commands(lab, make, form, order):
    assert assert_as_command(lab, save(lab, getattr(make(order), form)()))[0]


def test_a_real_pipe(lab):
    data = ticks().pipe()
    piped = walk(lab, "samples", "path=-", stdin=data)
    assert piped == walk(lab, "samples", f"path={save(lab, data)}") and piped.items


@pytest.mark.parametrize("name", ["lib.data", "lib.pipe", "lib-z.data", "tracepoints"])
def test_damaged_recordings_give_the_commands_samples(lab, shared_lab, name):
    if name in RECORDINGS:
        data = recorded(shared_lab, name).read_bytes()
    else:
        data = busy_schedule("tracepoint").rec.file()
    dice, kinds = random.Random(name), set()
    for run in range(30):
        spoiled = bytearray(data if run % 2 else data[: dice.randrange(len(data))])
        for _ in range(run % 2 * 3):
            at = dice.choice([dice.choice(list(spans_of(data))).offset, dice.randrange(len(data))])
            spoiled[at : at + 8] = dice.randbytes(8)
        kinds.add(assert_as_command(lab, save(lab, bytes(spoiled)))[1]["error"])
    assert DAMAGED in kinds


@pytest.mark.parametrize("count", [2, 50])
def test_damage_is_named_where_it_first_lies(lab, count):
    """Time runs backwards here, so the short sample that lies first is met last."""
    rec = job(Attr(WITH_ID | S.CALLCHAIN, ids=[1], name="cpu-clock"), samples=0)
    for n in range(count):
        rec.sample(pid=PID, time=1000 - n, callchain=[BASE] * (n + 1))
        rec.add(R.SAMPLE, rec.records.pop()[8:-8])
    first = next(span for span in spans_of(rec.file()) if span.kind == R.SAMPLE)
    path = save(lab, rec.file())
    _, end = assert_as_command(lab, path)
    assert end["offset"] == first.offset
    assert (
        f"offset {first.offset:#x}: a SAMPLE record of {first.end - first.offset} bytes is too "
        f"short for its event's fields (and {count - 1} more of this kind)"
    ) in lab.read("report", path).err


def test_damage_in_a_directory_is_named_by_member_first(lab):
    """Each member is cut at a lower offset than the one before it."""
    rec = job(samples=1)
    sample = rec.records.pop()
    rec.features[F.DIR_FORMAT] = rec.words([1])
    for n in range(25):
        save(lab, sample * (25 - n) + sample[:-3], f"threads/data.{n}")
    path = save(lab, rec.file(), "threads/data").parent
    assert assert_as_command(lab, path)[1]["offset"] == 25 * len(sample)
    for told in lab.read("report", path).err, lab.read("check", path).out:
        assert re.findall(r"data\.(\d+): offset", told) == [str(n) for n in range(20)]
        assert re.search(r"threads: .*\b5 more .*not listed", told)


def test_a_name_may_end_inside_a_character(lab):
    rec = job(samples=1)
    rec.comm(PID, b"cut\xe2\x82", time=3)
    (sample,), _ = assert_as_command(lab, save(lab, rec.file()))
    assert sample["comm"].encode("latin-1") == b"cut\xe2\x82"


def test_a_cut_has_its_offset(lab):
    data = job().pipe()
    last = list(spans_of(data))[-1]
    _, end = walk(lab, "samples", f"path={save(lab, data[:-3])}")
    assert (end["error"], end["offset"]) == (DAMAGED, last.offset)


def test_a_cut_file_is_blamed_on_the_cut(lab):
    data = job().file()
    last = list(spans_of(data))[-1]
    _, end = walk(lab, "samples", f"path={save(lab, data[: last.end - 3])}")
    assert (end["error"], end["offset"]) == (DAMAGED, last.offset)


def test_a_later_call_does_not_hide_damage(lab):
    data = busy_schedule("cs").rec.pipe()[:-3]
    assert walk(lab, "samples", f"path={save(lab, data)}", "lines=yes").end["error"] == DAMAGED


def test_losses_are_told(lab):
    rec = job()
    rec.lost(12, time=10**9)
    _, end = walk(lab, "samples", f"path={save(lab, rec.file())}")
    assert (end["error"], end["lost"]) == (OK, 12) and "lost 12 " in end["notices"][0]


@pytest.mark.parametrize(
    "words, kind, message",
    [
        ("samples path=absent", SYSTEM, "No such file"),
        ("samples fd=absent", SYSTEM, "Bad file descriptor"),
        ("samples path=/etc/passwd", FORMAT, "not a perf"),
        ("samples path=test.data colour=red", USAGE, "no option 'colour'"),
        ("samples path=test.data threads=0", USAGE, "not a number from 1"),
        ("samples path=test.data inline=maybe", USAGE, "neither yes nor no"),
        ("samples path=test.data event=absent", USAGE, "absent"),
        ("samples path=test.data time=x", USAGE, "time"),
        ("records path=test.data pid=1", USAGE, "cannot be filtered"),
        ("rows=colour path=test.data", USAGE, "colour"),
        ("rows=period path=test.data", USAGE, "not a key"),
    ],
)
def test_errors(lab, words, kind, message):
    save(lab, job().file())
    items, end = walk(lab, *words.split())
    assert (items, end["error"]) == ([], kind) and message in end["message"]


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_records_are_as_written(lab, form):
    data = getattr(kitchen_sink(), form)()
    records, end = walk(lab, "records", f"path={save(lab, data)}")
    written = [span for span in spans_of(data) if span.kind != R.AUXTRACE]
    given = {record["offset"]: record["bytes"].encode("latin-1") for record in records}
    assert [given[span.offset] for span in written] == [data[s.offset : s.end] for s in written]
    assert (end["error"], end["HOSTNAME"]) == (OK, "host")


@pytest.mark.parametrize(
    "option",
    ["comms=worker", "cpu=1", "tid=11,12", "time=1.05,1.1", "event=sched:sched_waking"]
    + ["filter=next_pid == 0", "symbols=__schedule", "max-stack=1"],
)
def test_options_are_the_commands(lab, option):
    path, symbols = busy_schedule("tracepoint").save(lab, "a.data"), write_kallsyms(lab)
    samples, _ = walk(
        lab, "samples", f"path={path}", "kallsyms=kallsyms", "symfs=/nonexistent", option
    )
    assert_same_samples(lab.output(f"script --json {symbols} '--{option}'", path), samples)
    assert samples


def test_waits_are_the_commands(lab):
    schedule = busy_schedule("tracepoint")
    schedule.rec.exit(12, time=1100 * 10**6)
    path = schedule.save(lab, "a.data")
    samples, _ = walk(lab, "samples", f"path={path}", "off-cpu=yes")
    assert_same_samples(lab.output("script --json --off-cpu", path), samples)
    assert {sample["state"] for sample in samples} == {"blocked", "preempted"}


def test_tally_is_perfs(shared_lab):
    path = recorded(shared_lab, "lib.data")
    rows, _ = walk(shared_lab, "rows=comm,symbol", f"path={path}")
    report = shared_lab.perf("report -q --no-children -g none -t | -F sample,period,comm,sym", path)
    cells = [re.split(r" *\|(?:\[.\])? *", line.strip()) for line in report.out.split("\n") if line]
    named = {(int(n), int(period), comm, sym) for n, period, comm, sym in cells if sym[:2] != "0x"}
    ours = [(row["samples"], row["period"], row["first"], row.get("second")) for row in rows]
    assert named and named == {row for row in ours if row[3]}
    assert ours == sorted(ours, key=lambda row: -row[1])


def test_source_lines_are_the_commands(shared_lab):
    path = recorded(shared_lab, "lib.data")
    samples, _ = walk(shared_lab, "samples", f"path={path}", "lines=yes", "dsos=mix")
    printed = shared_lab.output("script -G -F ip,srcline --full-source-path --dsos mix", path)
    assert (
        [f"{s['file']}:{s['line']}" for s in samples if "file" in s]
        == re.findall(r"/\S+:\d+", printed)
        != []
    )


def test_readers_work_side_by_side(shared_lab):
    passes = [["samples", f"path={recorded(shared_lab, name)}", "threads=3"] for name in RECORDINGS]
    passes.append(["rows=sym", passes[0][1]])
    together = shared_lab.run(driver("walk"), *" + ".join(map(" ".join, passes)).split())
    alone = "".join(shared_lab.run(driver("walk"), *words).out for words in passes)
    assert (together.status, together.err) == (0, "") and together.out == alone


@pytest.mark.parametrize("stop", [0, 1, 100])
@pytest.mark.parametrize("what", ["samples", "records"])
def test_a_reader_is_freed_in_the_middle(shared_lab, what, stop):
    words = what, f"path={recorded(shared_lab, 'lib-z.data')}", "threads=4", f"stop={stop}"
    assert len(walk(shared_lab, *words).items) == stop


@pytest.mark.parametrize(
    "name, words",
    [
        ("lib.data", "samples threads=1 lines=yes stop=300"),
        ("lib.data", "rows=comm,sym,srcline threads=3"),
        ("lib-z.data", "samples threads=3 stop=300"),
        ("lib.pipe", "records stop=300"),
        ("lib-dwarf.data", "samples threads=2 stop=20"),
        ("tracepoints", "samples filter=prev_pid>10"),
        ("tracepoints", "rows=state,comm off-cpu=yes"),
    ],
)
def test_any_allocation_may_fail(shared_lab, name, words):
    if name in RECORDINGS:
        path = recorded(shared_lab, name)
    else:
        path = busy_schedule("tracepoint").save(shared_lab, "lib-tracepoints.data")
    what, *options = words.split()
    result = shared_lab.run(driver("starve"), "60", what, f"path={path}", *options)
    assert (result.status, result.err) == (0, ""), result.out[:200]
    assert int(re.search(r"(\d+) out of memory", result.out)[1]) > 20


def symbols(which):
    command = ["nm", "-D", which, BUILD / "libperfx.so"]
    return [line.split()[-1] for line in subprocess.check_output(command, text=True).splitlines()]


def test_it_cannot_print_exit_fork_or_catch_signals():
    used = {symbol.split("@")[0] for symbol in symbols("--undefined-only")}
    banned = re.compile(
        r"_*(v?f?printf|f?puts|putchar|perror|std(out|err)|exit|Exit|v?fork|clone|posix_spawnp?"
        r"|system|popen|exec\w+|signal|sigaction|setrlimit\d*|setenv|chdir|setlocale|mallopt"
        r"|tep_\w+)(_chk)?"
    )
    assert "pthread_create" in used and set(filter(banned.fullmatch, used)) == set()


def test_it_exports_the_header_and_nothing_else():
    declared = re.findall(r"\b(perfx_\w+)\(", (TOP / "user/api/libperfx.h").read_text())
    exported = [symbol.split("@@") for symbol in symbols("--defined-only") if "@@" in symbol]
    assert sorted(name for name, _ in exported) == sorted(declared)
    assert len(symbols("--defined-only")) == len(declared) + len({v for _, v in exported})


def test_rows_have_json(lab):
    (row,), _ = walk(lab, "rows=comm,pid", f"path={save(lab, job().file())}")
    assert json.dumps(row["json"]).count('"job"') and row["json"]["samples"] == 6
