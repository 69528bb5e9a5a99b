# SPDX-License-Identifier: GPL-2.0
"""export --format=firefox: against our other views, the format's rules, and the profiler itself."""

import gzip
import json
import tempfile
from collections import Counter
from contextlib import contextmanager

import pytest
from compare import fetched
from perfdata import KERNEL, Attr, F, Recording, S
from streams import job, save, two_events
from tracing import MS, Format, busy_schedule, json_lines, tracing_data, write_kallsyms

# The columns of version 48, with the table that each points into; "?" allows null, and "-" -1.
COLUMNS = {
    "samples": "stack:stackTable time",
    "markers": "data name:stringArray startTime endTime phase category:categories",
    "stackTable": "frame:frameTable prefix:stackTable? category:categories subcategory",
    "frameTable": "address inlineDepth category:categories subcategory func:funcTable "
    "nativeSymbol:nativeSymbols? innerWindowID implementation line column",
    "funcTable": "name:stringArray isJS relevantForJS resource:resourceTable- "
    "fileName:stringArray? lineNumber columnNumber",
    "resourceTable": "lib:libs name:stringArray host type",
    "nativeSymbols": "libIndex:libs address name:stringArray functionSize",
}


def check_thread(profile, thread):
    lists = {"libs": profile["libs"], "categories": profile["meta"]["categories"]} | thread
    for table, columns in COLUMNS.items():
        for column, _, target in (word.partition(":") for word in columns.split()):
            values = thread[table][column]
            assert len(values) == thread[table]["length"]
            if target:
                rows = lists[target.rstrip("?-")]
                allowed = {*range(len(rows) if isinstance(rows, list) else rows["length"])}
                assert set(values) <= allowed | {"?": {None}, "-": {-1}}.get(target[-1], set())
    assert all(p is None or p < i for i, p in enumerate(thread["stackTable"]["prefix"]))
    assert thread["samples"]["time"] == sorted(thread["samples"]["time"])
    schemas = {schema["name"]: schema for schema in profile["meta"]["markerSchema"]}
    for data in thread["markers"]["data"]:
        assert data.keys() - {"type", "cause"} <= {f["key"] for f in schemas[data["type"]]["data"]}


def export(lab, path, options=""):
    profile = json.loads(lab.output(f"export --format=firefox {options}", path).encode("latin-1"))
    assert len({thread["tid"] for thread in profile["threads"]}) == len(profile["threads"])
    for thread in profile["threads"]:
        check_thread(profile, thread)
    return profile


def frames(thread, stack):
    """From the outermost."""
    found = []
    while stack is not None:
        found.append(thread["stackTable"]["frame"][stack])
        stack = thread["stackTable"]["prefix"][stack]
    return found[::-1]


def name_of(thread, frame):
    return thread["stringArray"][thread["funcTable"]["name"][thread["frameTable"]["func"][frame]]]


def markers(profile):
    for thread in profile["threads"]:
        for name, *rest in zip(
            *map(thread["markers"].get, ("name", "startTime", "endTime", "data"))
        ):
            yield thread, thread["stringArray"][name], *rest


@pytest.fixture(scope="module", params=["-g", "--call-graph dwarf,4096"])
def inlined(shared_lab, request):
    program = shared_lab.compile("inlined.c", "timeline", "-O2 -g -fno-omit-frame-pointer")
    return shared_lab.record(
        f"timeline-{len(request.param)}.data",
        f"-e cpu-clock:u -c 1000000 {request.param} {program}",
    )


def test_stacks_are_those_of_the_folded_export(shared_lab, inlined):
    (thread,) = export(shared_lab, inlined)["threads"]
    ours = Counter(
        ";".join(name_of(thread, f) for f in frames(thread, stack))
        for stack in thread["samples"]["stack"]
    )
    folded = shared_lab.output("export -n --split none", inlined).splitlines()
    assert ours == {line.rsplit(" ", 1)[0]: int(line.split()[-1]) for line in folded}
    stamps = shared_lab.perf("script -G --ns -F time", inlined).out.replace(":", "").split()
    assert thread["samples"]["time"] == pytest.approx([float(s) * 1000 for s in stamps], abs=1e-5)


def test_inlined_frames_have_their_depths_and_lines(shared_lab, inlined):
    (thread,) = export(shared_lab, inlined, "--dsos timeline")["threads"]
    table, lines = thread["frameTable"], []
    for stack in thread["samples"]["stack"]:
        calls = frames(thread, stack)
        for outer, inner in zip(calls, calls[1:]):
            if table["inlineDepth"][inner]:
                assert table["inlineDepth"][outer] == table["inlineDepth"][inner] - 1
                assert table["address"][outer] == table["address"][inner]
        if table["line"][calls[-1]]:
            file = thread["stringArray"][thread["funcTable"]["fileName"][table["func"][calls[-1]]]]
            lines.append(f"{file}:{table['line'][calls[-1]]}")
    printed = json_lines(
        shared_lab.output(
            "script --json -G -F ip,srcline --full-source-path --dsos timeline", inlined
        )
    )
    assert lines == [s["srcline"] for s in printed if str(s["srcline"]).startswith("/")]
    assert max(table["inlineDepth"]) > 0
    assert (
        max(export(shared_lab, inlined, "--no-inline")["threads"][0]["frameTable"]["inlineDepth"])
        == 0
    )


def test_no_sample_is_lost(lab):
    rec = job(*two_events(), samples=9)
    rec.sample(pid=100, time=2000)
    rec.exit(100, time=3000)
    rec.fork(100, 1, time=4000)
    rec.sample(pid=100, ip=5, time=5000)
    rec.lost(3, time=6000)
    profile = export(lab, save(lab, rec.file()))
    assert [(t["name"], t["samples"]["length"]) for t in profile["threads"]] == [
        ("job", 6),
        ("job (faults)", 4),
        (":100", 1),
    ]
    assert [(m[1], m[4]["count"]) for m in markers(profile)] == [("Lost records", 3)]
    assert "3 records lost" in profile["meta"]["product"]
    assert [t["samples"]["length"] for t in export(lab, "test.data", "-e faults")["threads"]] == [4]


@pytest.mark.parametrize("name", ["a.data", "a.pipe"])
def test_tracepoints_and_waits_are_markers(lab, name):
    path, symbols = busy_schedule("tracepoint").save(lab, name), write_kallsyms(lab)
    events, waits = [], []
    for thread, kind, start, end, data in markers(export(lab, path, symbols)):
        fields = {key: value for key, value in data.items() if key not in ("type", "cause")}
        if end is None:
            events.append((round(start * MS), thread["tid"], kind, sorted(fields.items())))
        else:
            leaf = name_of(thread, frames(thread, data["cause"]["stack"])[-1])
            waits.append((round(start * MS), thread["tid"], kind, round((end - start) * MS), leaf))
    printed, off = (
        json_lines(lab.output(f"script --json {symbols} {view}", path))
        for view in ("", "--off-cpu")
    )
    assert sorted(events) == sorted(
        (s["time"], s["tid"], s["event"], sorted(s["fields"].items())) for s in printed
    )
    assert (
        sorted(waits)
        == sorted(
            (s["time"], s["tid"], s["state"], s["period"], s["sym"] or "[unknown]") for s in off
        )
        != []
    )


def test_fields_cannot_take_the_formats_keys(lab):
    event = Format("drv:event", 7, [("int type", 4), ("char cause[8]", 8)], '"x"')
    rec = Recording(Attr(S.TID | S.TIME | S.RAW, 2, 7, 1))
    rec.features[F.TRACING_DATA] = tracing_data([event])
    rec.sample(0, KERNEL, pid=1, time=9, raw=event.payload("<", -3, b'"\xff\n'))
    ((*_, data),) = markers(export(lab, save(lab, rec.file())))
    assert data == {"type": "drv:event", "type_": -3, "cause_": '"\ufffd\n'}


def test_wall_time_is_weighed(lab):
    path = busy_schedule("cs+wide").save(lab, "a.data")
    stamps = [sample["time"] for sample in json_lines(lab.output("script --json", path))]
    weights = [sum(t["samples"]["weight"]) for t in export(lab, path, "--wall")["threads"]]
    assert weights == pytest.approx([(stamps[-1] - stamps[0]) / MS] * 7)
    busy = sum(sum(t["samples"]["threadCPUDelta"]) for t in export(lab, path, "--wall")["threads"])
    assert 0 < busy / 1000 < sum(weights)


def test_the_name_chooses_gzip(lab):
    path = save(lab, job(samples=30000).file())
    lab.output("export -o out.JSON.GZ", path)
    assert json.loads(gzip.decompress((lab.folder / "out.JSON.GZ").read_bytes())) == export(
        lab, path
    )


@pytest.mark.parametrize(
    "options, status",
    [("-n", 2), ("--split tid", 2), ("--wall", 1), ("-e absent", 1), ("--pid 9", 1)],
)
def test_a_refusal_leaves_no_file(lab, options, status):
    assert (
        lab.read(f"export --format=firefox -o out {options}", save(lab, job().file())).status
        == status
    )
    assert not (lab.folder / "out").exists()


@contextmanager
def profiler(lab, path, options=""):
    """Its server has a socket in the folder, whose path must be short."""
    program = fetched("get-profiler")
    lab.output(f"export --format=firefox -o profile.json.gz {options}", path)
    with tempfile.TemporaryDirectory() as folder:

        def ask(*words):
            done = lab.run(
                program, *words, PROFILER_CLI_SESSION_DIR=folder, PROFILER_CLI_NO_SYMBOLICATE="1"
            )
            assert done.status == 0, done.out + done.err
            return json.loads(done.out) if "--json" in words else done.out

        try:
            ask("load", "profile.json.gz")
            yield ask
        finally:
            ask("stop", "--all")


def test_the_profiler_counts_as_we_do(shared_lab, inlined):
    leaves = Counter()
    for line in shared_lab.output("export -n", inlined).splitlines():
        leaves[line.rsplit(" ", 1)[0].split(";")[-1]] += int(line.split()[-1])
    with profiler(shared_lab, inlined) as ask:
        seen = ask("thread", "samples", "--json")
    hottest = seen["topFunctionsBySelf"][0]
    assert seen["categoryBreakdown"]["totalSamples"] == leaves.total()
    assert hottest["selfSamples"] == leaves[hottest["name"].split("!")[1]] == max(leaves.values())


def test_the_profiler_shows_the_markers(lab):
    path, symbols = busy_schedule("tracepoint").save(lab, "a.data"), write_kallsyms(lab)
    ours = Counter(m[1] for m in markers(export(lab, path, f"{symbols} --tid 11")))
    with profiler(lab, path, f"{symbols} --tid 11") as ask:
        kinds = {kind["markerName"]: kind for kind in ask("thread", "markers", "--json")["byType"]}
        details = ask("marker", "info", kinds["sched:sched_switch"]["topMarkers"][0]["handle"])
    assert {name: kind["count"] for name, kind in kinds.items()} == ours
    assert "prev_pid: 11" in details and "__schedule" in details
