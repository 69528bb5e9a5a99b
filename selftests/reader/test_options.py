# SPDX-License-Identifier: GPL-2.0
"""perf's less usual options and its configuration, beside stock perf."""

import json
import re
import shlex

import pytest
from compare import assert_same_text, settled
from perfdata import CONTEXT_USER, Attr, Read, Recording, S
from streams import BASE, PID, WITH_ID, job, save, two_events
from tracing import busy_schedule, write_kallsyms

FLAT = "report --stdio --no-children -g none"


@pytest.fixture
def both(lab):
    """Samples of two events at ips that count up, of which 3 and 8 are faults."""
    rec = job(*two_events(), samples=0)
    for n in range(12):
        rec.sample(int(n in (3, 8)), pid=PID, ip=BASE + n, time=1000 + n, period=n + 1)
    return save(lab, rec.file(), "perf.data")


@pytest.fixture
def schedule(lab):
    return busy_schedule("tracepoint").save(lab, "sched.data")


@pytest.mark.parametrize("command", ["script -F ip,event", f"{FLAT} -s sym"])
@pytest.mark.parametrize(
    "options",
    [
        "--switch-on faults",
        "--switch-on faults --show-on-off-events",
        "--switch-on cpu-clock --switch-off faults",
    ],
)
def test_events_that_switch(lab, both, command, options):
    lab.same(f"{command} {options}", both)


def test_switched_off_for_good(lab, both):
    """perf drops the event itself, and shows all that follows."""
    assert lab.output("script -F ip --switch-off faults", both).split() == [
        f"{BASE + n:x}" for n in range(3)
    ]


def test_an_unknown_switch_is_named(lab, both):
    result = lab.read("script --switch-on nonesuch", both)
    assert result.status and "nonesuch" in result.err


@pytest.mark.parametrize("options", ["-a", "-v", "--itrace=i10us", "--no-itrace"])
def test_script_options_that_change_nothing(lab, both, options):
    assert lab.output(f"script {options}", both) == lab.same("script", both)


def test_a_file_for_each_event(lab, both):
    names = [f"perf.data.{event}.dump" for event in ("cpu-clock", "faults")]
    theirs = lab.perf("script --per-event-dump")
    wanted = [(lab.folder / name).read_text() for name in names]
    for name in names:
        (lab.folder / name).unlink()
    # perf takes a file's size before it has written all of it.
    size = re.compile(r"[\d.]+ MB")
    assert size.sub("", lab.output("script --per-event-dump")) == size.sub("", theirs.out)
    assert [(lab.folder / name).read_text() for name in names] == wanted


def test_json_in_a_file_for_each_event(lab, both):
    whole = lab.output("script --json").splitlines()
    lab.output("script --json --per-event-dump")
    parts = [line for path in lab.folder.glob("*.dump") for line in path.read_text().splitlines()]
    assert sorted(parts) == sorted(whole)


def test_an_events_name_cannot_choose_the_folder(lab):
    save(lab, job(Attr(WITH_ID, ids=[1], name="cpu/../../x/")).file(), "deep/perf.data")
    lab.output("script --per-event-dump -i deep/perf.data")
    assert [path.parent.name for path in lab.folder.rglob("*.dump")] == ["deep"]


def test_missing_field_in_the_words_that_bolt_expects(lab, both):
    sentence = (
        "Samples for 'cpu-clock' event do not have ADDR attribute set. Cannot print 'addr' field."
    )
    for result in lab.perf("script -F addr", both), lab.read("script -F addr", both):
        assert result.status and sentence in result.err


def test_cgroups(lab):
    rec = Recording(Attr(WITH_ID | S.CGROUP, ids=[1], flags="comm cgroup namespaces"))
    for n, path in enumerate(["/", "/system.slice/web.service"], 1):
        rec.cgroup(n, path, time=1)
        rec.comm(n, f"job{n}", time=1)
        rec.namespaces(n, [(4, 0xF0000000 + n)] * 7, time=2)
        rec.sample(pid=n, ip=16, time=3, cgroup=n, period=n)
    lab.same(f"{FLAT} -s cgroup,cgroup_id", save(lab, rec.file()))


def test_counts_of_threads(lab):
    attr = Attr(WITH_ID, ids=[1], name="cpu-clock", read_format=Read.ID, flags="inherit_stat")
    rec = job(attr)
    for tid, count in (PID, 5), (PID + 1, 123456789):
        rec.read(PID, [(count, 1)], tid=tid, time=5000)
    path = save(lab, rec.file())
    lab.same(f"{FLAT} -T", path)
    raw = lab.output(f"{FLAT} -T --pretty raw", path)
    assert re.search(rf"(?m)^ +{PID} +{PID + 1} +cpu-clock +\w+ +123456789$", raw)


@pytest.mark.parametrize(
    "keys", ["next_comm", "sched_switch.prev_pid,next_pid", "trace --raw-trace", "trace_fields"]
)
def test_fields_of_tracepoints_as_keys(lab, schedule, keys):
    lab.same(f"{FLAT} -s {keys} {write_kallsyms(lab)}", schedule)


@pytest.mark.parametrize("view", ["timehist -I", "timehist -I -w", "script"])
def test_views_of_the_scheduler(lab, schedule, view):
    lab.same(f"sched {view} {write_kallsyms(lab)}", schedule)


def test_idle_time_by_the_stack_that_left(lab, schedule):
    """perf prints these tables without their rows."""
    command = f"sched timehist -I -s {write_kallsyms(lab)}"
    head, tables = lab.output(command, schedule).split("Idle stats by callchain:")
    theirs = lab.perf(command, schedule).out.split("Idle stats by callchain:")[0]
    assert sorted(head.splitlines()) == sorted(theirs.splitlines())
    for table in tables.split("CPU ")[1:4]:
        total, *rows = map(float, re.findall(r"\d+\.\d{3}(?= +(?:msec|\d+  ))", table))
        assert len(rows) == 3 and sum(rows) == pytest.approx(total, abs=0.003)


def test_map_of_the_scheduler(lab, schedule):
    """perf draws as many columns as the machine that reads has CPUs."""
    pattern = r"\[(\d+)\] +([\d.]+): +sched:sched_switch: .* ==> (\S+)"
    switches = re.findall(pattern, lab.perf("script -G", schedule).out)
    letters, drawn = {".": "swapper"}, []
    for line in lab.output("sched map", schedule).splitlines():
        letters.update(re.findall(r"(\w\d) => (.*):\d+$", line))
        star, time = line.index("*"), re.search(r"([\d.]+) secs", line)[1]
        drawn.append(((star - 2) // 4, time, letters[line[star + 1 :].split()[0]]))
    assert drawn == [(int(cpu), time, name) for cpu, time, name in switches]
    assert len(drawn) > 100


def test_json_of_data_convert(lab):
    awkward = lab.folder / 'a "b"\\'
    awkward.symlink_to("/bin/sh")
    loop = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"
    lab.record(
        "perf.data", f"-e cpu-clock:u -g --sample-cpu {shlex.join([str(awkward), '-c', loop])}"
    )
    assert lab.perf("data convert --to-json theirs.json").status == 0
    lab.output("data convert --to-json ours.json")
    theirs, ours = (json.loads((lab.folder / f"{x}.json").read_text()) for x in ("theirs", "ours"))
    assert ours["samples"] == theirs["samples"] != []
    assert ours["headers"].keys() == theirs["headers"].keys()
    again = lab.read("data convert --to-json ours.json")
    assert again.status == 1 and "--force" in again.err


@pytest.fixture
def stacks(lab):
    rec = job(Attr(WITH_ID | S.CALLCHAIN, ids=[1], name="cpu-clock"), samples=0)
    for n in range(5):
        chain = [CONTEXT_USER, BASE + n, BASE + 100 + n % 2, BASE + 200]
        rec.sample(pid=PID, ip=BASE + n, time=9, period=3**n, callchain=chain)
    return save(lab, rec.file(), "perf.data")


@pytest.mark.parametrize(
    "config",
    [
        "[report]\nchildren = false",
        "[report]\n\tchildren = no ; why not\n\tsort_order = dso,sym",
        "# first\n[Report]\nChildren=0\npercent-limit = 5",
        '[report]\nchildren = off\n[call-graph]\nprint-type = "flat"\norder = callee',
        "[report]\nchildren = false\n[call-graph]\nthreshold = 10\nsort-key = address",
        "[tui]\nreport = off\n[annotate]\nhide_src_code = true\n[report]\nchildren = false",
    ],
)
def test_configuration(lab, stacks, config):
    usual = lab.output("report --stdio")
    (lab.home / ".perfconfig").write_text(config + "\n")
    configured = lab.same("report --stdio")
    assert configured != usual
    (lab.home / ".perfconfig").unlink()
    (lab.folder / "saved").write_bytes(b"\xef\xbb\xbf" + config.replace("\n", "\r\n").encode())
    assert lab.read("report --stdio", PERF_CONFIG="saved").out == configured


def test_options_win_over_the_configuration(lab, stacks):
    usual = lab.output("report --stdio -s sym")
    (lab.home / ".perfconfig").write_text("[report]\nchildren = false\nsort_order = pid\n")
    assert_same_text(settled(usual), settled(lab.output("report --stdio --children -s sym")))


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("[report]\n\nchildren = maybe", "report.children"),
        ("[call-graph]\norder=up", "call-graph.order"),
    ],
)
def test_a_wrong_setting_is_named(lab, stacks, config, complaint):
    (lab.home / ".perfconfig").write_text(config)
    result = lab.read("report --stdio")
    assert (result.status, result.out) == (2, "")
    assert f".perfconfig: {complaint}" in result.err


def test_a_malformed_line_is_skipped_aloud(lab, stacks):
    (lab.home / ".perfconfig").write_text(
        'garbage here\n[annotate]\nx = "open\n[report]\nchildren = no\n'
    )
    result = lab.read("report --stdio")
    assert (result.status, result.out) == (0, lab.output("report --stdio --no-children"))
    assert "'garbage here'" in result.err
