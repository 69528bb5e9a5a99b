# SPDX-License-Identifier: GPL-2.0
"""export and flamegraph's picture: totals against perf's report, and pprof in pprof."""

import gzip
import re
import shutil
import xml.etree.ElementTree as xml

import pytest
from compare import WORKLOADS
from perfdata import CONTEXT_KERNEL, CONTEXT_USER, KERNEL, MISC_PREEMPT, Attr, Recording, S

HOSTILE = "<b>&\"'</script><!-- ;\x01"
FUNCTIONS = ["main", "parse", "emit", HOSTILE, "bad\udcffbytes"]
SELECTIONS = ["", "--dsos export-job", "-S outer,main", "--time 20%-70%", "--comms export-job"]
MS = 1000000
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def job(shared_lab):
    flags = "-O1 -g -fno-omit-frame-pointer -Wl,--build-id=0x" + "5a" * 20
    program = shared_lab.compile("inlined.c", "export-job", flags)
    events = "-e cpu-clock/freq=2000/ -e page-faults/period=7/"
    return shared_lab.record("export.data", f"{events} --call-graph dwarf,2048 {program}")


def reported(lab, recording, selection=""):
    """For each event, the samples and the period of all rows of perf's report."""
    args = f"report --stdio --no-children -g none -F sample,period,comm,dso,sym {selection}"
    tables = lab.perf(args, recording).out.split("# Samples: ")[1:]
    rows = [re.findall(r"(?m)^ +(\d+) +(\d+) ", table) for table in tables]
    return [tuple(sum(int(row[n]) for row in table) for n in (0, 1)) for table in rows]


def folded(lab, args, recording):
    lines = lab.output(f"export {args}", recording).encode("latin-1").decode().splitlines()
    stacks = {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines)
    return stacks


def pprof(lab, args):
    if not (go := shutil.which("go")):
        pytest.skip("needs 'go tool pprof', from Debian's golang-go")
    result = lab.run(go, "tool", "pprof", *args.split())
    assert result.status == 0, result.err
    return result.out


def made(lab, name="made.data", parse=30, emit=10):
    """A recording with known milliseconds: 100 in all by default, 20 of them in the kernel."""
    (lab.folder / "tmp").mkdir(exist_ok=True)
    listing = "".join(f"{n + 1}000 100 {function}\n" for n, function in enumerate(FUNCTIONS))
    (lab.folder / "tmp/perf-7.map").write_bytes(listing.encode(errors="surrogateescape"))
    (lab.folder / "kallsyms").write_text("ffff800000000000 T _text\nffff800000000100 T sys_read\n")
    rec = Recording(Attr(sample_type=S.IP | S.TID | S.TIME | S.PERIOD | S.CALLCHAIN))
    rec.mmap(-1, 0xFFFF800000000000, 0x1000, "[kernel.kallsyms]_text", 0xFFFF800000000000)
    rec.comm(7, "job")
    rec.mmap2(7, 0x1000, 0x8000, "//anon")
    for tid, ip, time in [(7, 0x2010, parse), (7, 0x3010, emit), (7, 0x4010, 35), (8, 0x5010, 5)]:
        chain = [CONTEXT_USER, ip, 0x1010]
        rec.sample(pid=7, tid=tid, ip=ip, callchain=chain, period=time * MS)
    chain = [CONTEXT_KERNEL, 0xFFFF800000000110, CONTEXT_USER, 0x2010, 0x1100]
    rec.sample(pid=7, misc=KERNEL, ip=chain[1], callchain=chain, period=20 * MS)
    (lab.folder / name).write_bytes(rec.file())
    return f"-i {name} --symfs . --kallsyms kallsyms"


@pytest.mark.parametrize("selection", SELECTIONS)
def test_totals_equal_the_report(shared_lab, job, selection):
    samples, period = reported(shared_lab, job, selection)[0]
    assert samples and sum(folded(shared_lab, selection, job).values()) == period
    assert sum(folded(shared_lab, f"-n {selection}", job).values()) == samples
    picture = shared_lab.output(f"flamegraph -n -o - --format svg {selection}", job)
    assert f"<title>all\n{samples} samples (100.00%)" in picture


def test_choice_of_event(shared_lab, job):
    _, faults = reported(shared_lab, job)[1]
    assert sum(folded(shared_lab, "-e page-faults", job).values()) == faults
    assert "-e chooses another event" in shared_lab.read("export", job).err
    result = shared_lab.read("export -e page", job)
    assert result.status == 1 and "page-faults" in result.err and not result.out


def test_inlined_functions(shared_lab, job):
    for args, ending in [("", ";main;outer;spin"), ("--no-inline", ";main;outer")]:
        stacks = folded(shared_lab, args, job)
        assert max(stacks, key=stacks.get).endswith(ending)


def test_folded_lines(lab):
    """The last stack's caller returns to the byte after main, and is still main."""
    assert folded(lab, f"{made(lab)} --split tid", None) == {
        ":8-7/8;main;bad\ufffdbytes": 5 * MS,
        "job-7/7;main;<b>&\"'</script><!-- :?": 35 * MS,
        "job-7/7;main;emit": 10 * MS,
        "job-7/7;main;parse": 30 * MS,
        "job-7/7;main;parse;sys_read": 20 * MS,
    }
    assert folded(lab, f"{made(lab)} --split none --max-stack 1", None)["parse"] == 30 * MS


def test_samples_without_stacks(lab):
    rec = Recording(Attr())
    rec.mmap2(7, 0x1000, 0x1000, "/missing/libx.so")
    rec.sample(pid=7, ip=0x1010)
    rec.sample(pid=7, ip=0x1020)
    rec.sample(pid=7, ip=0x9000)
    result = lab.read("export --split none", "-", stdin=rec.pipe())
    assert result.out == "[libx.so] 2000\n[unknown] 1000\n"


def test_off_cpu(lab):
    fields = S.IP | S.TID | S.TIME | S.CPU | S.PERIOD | S.CALLCHAIN
    args = made(lab)
    rec = Recording(Attr(sample_type=fields, config=3, period=1, flags="comm context_switch"))
    rec.comm(7, "job")
    rec.mmap2(7, 0x1000, 0x8000, "//anon")
    for ip, left, back, why in [(0x2010, 1, 4, 0), (0x3010, 5, 12, MISC_PREEMPT)]:
        rec.sample(pid=7, ip=ip, callchain=[CONTEXT_USER, ip, 0x1010], time=left * MS - 1)
        rec.switch(True, pid=7, time=left * MS, misc=why)
        rec.switch(False, pid=7, time=back * MS)
    (lab.folder / "made.data").write_bytes(rec.file())
    stacks = folded(lab, f"{args} --off-cpu", None)
    assert {stack: round(time / MS) for stack, time in stacks.items()} == {
        "job;blocked;main;parse": 3,
        "job;preempted;main;emit": 7,
    }
    assert f"(approx.): {sum(stacks.values())}\n" in lab.output(f"report {args} --off-cpu")
    assert "all\n10.000 ms" in lab.output(f"flamegraph {args} --off-cpu --format svg -o -")
    lab.output(f"export {args} --off-cpu -o waits.pb.gz")
    assert re.search(r"7(\.0)?ms .*: preempted", pprof(lab, "-tags waits.pb.gz"))


def test_pprof_reads_the_profile(shared_lab, job):
    shared_lab.output("export -o job.pb.gz --split tid", job)
    raw = pprof(shared_lab, "-raw -symbolize=none job.pb.gz")
    values = re.findall(r"(?m)^ +(\d+) +(\d+): ", raw.split("Locations")[0])
    assert tuple(sum(int(v[n]) for v in values) for n in (0, 1)) == reported(shared_lab, job)[0]
    assert re.search(rf"(?m)^1: \S+ \S+/export-job {'5a' * 20} \[FN\]\[FL\]\[LN\]\[IN\]", raw)
    assert "comm:[export-job]" in raw and "tid:[" in raw
    top = pprof(shared_lab, "-top -lines job.pb.gz")
    assert re.search(rf"spin {WORKLOADS}/inlined.c:1[01] \(inline\)", top), top


def test_pprof_finds_the_same_code_at_the_addresses(shared_lab, job):
    (shared_lab.folder / "no-binaries").mkdir()
    shared_lab.output("export -o bare.pb.gz --symfs no-binaries", job)
    assert b"outer" not in gzip.decompress((shared_lab.folder / "bare.pb.gz").read_bytes())
    top = pprof(shared_lab, "-top -symbolize=local -nodecount=1 bare.pb.gz")
    assert re.search(r"%  (outer|spin)", top), top


def test_pprof_merges_profiles_with_any_names(lab):
    lab.output(f"export {made(lab)} --format=pprof -o made.out")
    assert "bad\ufffdbytes".encode() in gzip.decompress((lab.folder / "made.out").read_bytes())
    top = pprof(lab, "-top -symbolize=none made.out made.out")
    assert "of 200ms total" in top and re.search(r"60ms .* 100ms .* parse", top)


def boxes(lab, args):
    """Maps a name to its box's width, colour and top."""
    lab.output(f"flamegraph {args} -o out.svg")
    found = {}
    for group in xml.parse(lab.folder / "out.svg").iter(f"{SVG}g"):
        rect = group.find(f"{SVG}rect")
        name = group.find(f"{SVG}title").text.split("\n")[0]
        found[name] = (float(rect.get("width")) + 1, rect.get("fill"), int(rect.get("y")))
    return found


def redness(colour):
    return int(colour[1:3], 16) - int(colour[5:7], 16)


def test_picture(lab):
    shown = boxes(lab, made(lab))
    assert shown["parse"][0] == shown["all"][0] / 2
    assert HOSTILE.replace("\x01", "\ufffd") in shown and "bad\ufffdbytes" in shown
    assert redness(shown["parse"][1]) > 0 > redness(shown["sys_read"][1])
    assert shown["sys_read"][2] < shown["main"][2] < shown["all"][2]
    shown = boxes(lab, f"{made(lab)} --inverted")
    assert shown["all"][2] < shown["sys_read"][2] < shown["main"][2]


def test_difference_is_in_time_and_not_in_shares(lab):
    """The share of sys_read halves, although it takes as long as before."""
    made(lab, "old.data")
    shown = boxes(lab, f"{made(lab, parse=139, emit=1)} --diff old.data")
    assert redness(shown["parse"][1]) > redness(shown["sys_read"][1]) > redness(shown["emit"][1])
    assert shown["sys_read"][1] == "#eceef1"


def test_failure_leaves_files_alone(lab):
    args = made(lab)
    (lab.folder / "out.html").write_text("earlier")
    for command, status, words in [
        ("flamegraph -o out.html -S absent", 1, "pass the filters"),
        ("flamegraph -o out.html --diff absent.data", 1, "absent.data"),
        ("flamegraph -o made.data", 2, "is a recording"),
        ("flamegraph -o absent/out.html", 1, "cannot write absent/out.html"),
        ("export -o /dev/full", 1, "free some space"),
        ("export --format=json", 2, "folded, pprof or firefox"),
        ("export --max-stack 0", 2, "above 0"),
    ]:
        result = lab.read(f"{command} {args}")
        assert result.status == status and words in result.err, command
    assert (lab.folder / "out.html").read_text() == "earlier"
    assert not list(lab.folder.glob("*.part"))
