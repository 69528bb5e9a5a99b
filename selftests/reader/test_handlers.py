# SPDX-License-Identifier: GPL-2.0
"""perf's Python scripts and its dlfilters, under both tools."""

import re
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from compare import READ, WORKLOADS, assert_same_text, stock_perf
from kitchen_sink import kitchen_sink
from perfdata import KERNEL, Attr, F, R, Recording, S
from streams import job, save
from tracing import Format, add_kernel, busy_schedule, tracing_data, write_kallsyms

pytestmark = pytest.mark.native("preload")

ECHO = WORKLOADS / "echo-handlers.py"


@pytest.fixture(scope="module")
def stock():
    return Path(stock_perf()).parent / "root/usr"


@pytest.fixture
def lab(lab, stock):
    lab.env["PERF_EXEC_PATH"] = str(stock / "lib/perf-core")
    return lab


@pytest.fixture(scope="module")
def recorded(shared_lab):
    shared_lab.compile("spin.c", "spin-for-scripts", "-DNAME=spin -O1 -g -fno-omit-frame-pointer")
    options = "-g -d -e cpu-clock/period=2000000/u,page-faults/period=1/u --switch-events"
    return shared_lab.record("scripts.data", f"{options} ./spin-for-scripts")


def same(lab, options, words=""):
    theirs, ours = lab.perf(f"script {options} {words}"), lab.read(f"script {options} {words}")
    assert (theirs.status, ours.status) == (0, 0), (theirs.err, ours.err)
    assert_same_text(theirs.out, ours.out)
    return ours.out


def script(lab, text, recording=None, options="", **env):
    (lab.folder / "own.py").write_text(text)
    return lab.read(f"script -i {recording or save(lab, job().file())} -s own.py {options}", **env)


@pytest.mark.parametrize("words", ["", "-G", "--max-stack 2", "-c spin-for-script", "tables"])
def test_handlers_get_what_perf_passes(lab, recorded, words):
    out = same(lab, f"-i {recorded} --dsos spin-for-scripts -s {ECHO}", words)
    assert (
        out.startswith("trace_begin ()\n") and out.endswith("trace_end ()\n") and "spin-for" in out
    )


@pytest.mark.parametrize("name, cpus", [("a.data", "-C 0,1"), ("a.pipe", "")])
@pytest.mark.parametrize("source", ["tracepoint", "cs+wide", "cs+task"])
def test_tracepoints_and_switches(lab, source, name, cpus):
    path = busy_schedule(source).save(lab, name)
    out = same(lab, f"-i {path} {write_kallsyms(lab)} {cpus} -s {ECHO}")
    assert (
        "sched__sched_switch.next_comm 'worker'" if source == "tracepoint" else "context_switch ("
    ) in out


def test_throttling(lab):
    rec = job()
    rec.throttle(time=5000, pid=100, stream_id=4)
    rec.throttle(False, time=6000, pid=100)
    assert "\nunthrottle (6000, " in same(lab, f"-i {save(lab, rec.file())} -s {ECHO}")


def test_counts(lab):
    assert lab.perf("stat record -e task-clock -I 20 -o counts.data sleep 0.1").status == 0
    assert "\nstat__interval (" in same(lab, f"-i counts.data -s {ECHO}")


@pytest.mark.parametrize("order", "<>")
def test_rare_fields_have_the_commands_values(lab, order):
    path = save(lab, kitchen_sink(order).file())
    text = "def process_event(d):\n"
    text += "    s = d['sample']; print(s['weight'], '%x' % s['phys_addr'], d['uregs'])"
    printed = lab.output("script -F weight,phys_addr,uregs", path)
    got = script(lab, text, path).out
    assert got and sorted(got.split()) == sorted(re.sub(r"ABI:\d", "", printed).split())


@pytest.mark.parametrize(
    "words",
    [
        "-s task-analyzer.py",
        "-s task-analyzer.py -- --summary-extended --ns",
        "-s python:check-perf-trace.py",
        "task-analyzer.py --summary-only",
    ],
)
def test_perfs_scripts_on_tracepoints(lab, words):
    path = busy_schedule("tracepoint").save(lab, "a.data")
    assert same(lab, f"-i {path} {write_kallsyms(lab)}", words)


def test_stackcollapse(lab, recorded):
    options = f"-i {recorded} --dsos spin-for-scripts -s stackcollapse.py"
    assert ";main;" in same(lab, options, "-- --include-tid")


def test_export_to_a_database(lab, recorded):
    text = """
import sqlite3
perf_db_export_mode = perf_db_export_callchains = True
db = sqlite3.connect("out.db")
db.executescript("create table symbols(id, name); create table samples(symbol)")
def symbol_table(id, dso, start, end, binding, name):
    db.execute("insert into symbols values(?, ?)", (id, name))
def sample_table(*row): db.execute("insert into samples values(?)", (row[6],))
def trace_end(): db.commit()
"""
    assert script(lab, text, recorded).status == 0
    query = "select name, count(*) from samples join symbols on id = symbol group by name"
    names = dict(sqlite3.connect(lab.folder / "out.db").execute(query))
    assert names.pop("unknown", 0) + sum(names.values()) == lab.names(recorded).total()
    assert names == {name: n for name, n in lab.names(recorded).items() if name != "[unknown]"}


def test_questions_about_the_sample(lab, recorded):
    (lab.folder / "own.py").write_text(
        "from perf_trace_context import *\n"
        "def process_event(d):\n"
        "    c = perf_script_context\n"
        "    print(perf_sample_insn(c), perf_sample_srcline(c), perf_sample_srccode(c))\n"
    )
    assert "spin.c', " in same(lab, f"-i {recorded} -S main,spin --dsos spin-for-scripts -s own.py")


@pytest.mark.parametrize(
    "change",
    [
        "kept.append((frame, repr(frame)))",
        "kept.append((frame['sym'], repr(frame['sym'])))",
        "frame['sym']['name'] += 'x'",
        "frame['ip'] += 1",
        "frame['sym'] = frame.pop('sym')",
        "frame.clear()",
    ],
)
def test_a_script_may_keep_or_change_its_frames(lab, change):
    path = busy_schedule("cs").save(lab, "a.data")
    (lab.folder / "own.py").write_text(
        "kept = []\n"
        "def process_event(d):\n"
        "    print(d['callchain'], len({id(frame) for frame in d['callchain']}))\n"
        "    for frame in d['callchain'][:2]:\n"
        "        assert not any(frame is old or frame['sym'] is old for old, _ in kept)\n"
        f"        {change}\n"
    )
    assert "pipe_read" in same(lab, f"-i {path} {write_kallsyms(lab)} -s own.py")


def odd_event(name="9p-x:odd"):
    fields = [
        ("int from", 4),
        ("long delta", 8),
        ("char text[8]", 8),
        ("u8 address[4]", 4),
        ("int context", 4),
    ]
    event = Format(name, 77, fields, '"%s", __print_symbolic(REC->from, { 1, "ONE" })')
    rec = Recording(Attr(S.IP | S.TID | S.TIME | S.RAW, 2, 77, 1))
    rec.features[F.TRACING_DATA] = tracing_data([event])
    add_kernel(rec)
    for text in b"caf\xc3\xa9", b"tea":
        rec.sample(0, KERNEL, pid=5, time=1000, raw=event.payload("<", 1, -2, text, b"A\0\3\0", -1))
    return rec


def test_each_value_has_its_own_type(lab):
    text = "globals()['9p-x__odd'] = lambda *a: print(ascii(a[8:]))"
    assert script(lab, text, save(lab, odd_event().file())).out.splitlines() == [
        r"(1, -2, bytearray(b'caf\xc3\xa9\x00\x00\x00'), bytearray(b'A\x00\x03\x00'), 4294967295)",
        r"(1, -2, 'tea', bytearray(b'A\x00\x03\x00'), 4294967295)",
    ]


def test_a_name_that_is_no_text_can_be_printed(lab):
    rec = job()
    rec.records.clear()
    rec.comm(1, b"a\xffb")
    rec.sample(pid=1)
    assert (
        script(lab, "def process_event(d): print(d['comm'])", save(lab, rec.file())).out
        == "a\\xffb\n"
    )


@pytest.mark.parametrize("name", ["9p-x:odd", "a()\\'\"#\n:odd"])
@pytest.mark.parametrize("form", ["file", "pipe"])
def test_a_starting_script_runs_whatever_the_names(lab, name, form):
    path = save(lab, getattr(odd_event(name), form)())
    (lab.folder / "perf-script.py").write_text("mine")
    assert "perf-script.py" in lab.read("script -g python", path).err
    assert (lab.folder / "perf-script.py.old").read_text() == "mine"
    assert "from=ONE, delta=-2, text=tea, " in lab.read(f"script -i {path} -s perf-script.py").out
    alone = lab.read(f"script -i {path} -s perf-script.py", PERF_EXEC_PATH="/nonexistent")
    assert "from=1, delta=-2, text=tea, " in alone.out


def test_a_starting_script_prints_what_perfs_does(lab):
    options = f"-i {busy_schedule('tracepoint').save(lab, 'a.data')} {write_kallsyms(lab)}"
    texts = []
    for tool in lab.perf, lab.read:
        assert tool(f"script {options} -g python").status == 0
        texts.append(tool(f"script {options} -s perf-script.py").out.replace("<NULL>", "0"))
    assert_same_text(*texts)
    assert "prev_state=D" in texts[1]


@pytest.mark.parametrize(
    "where", ["", "def trace_begin(): ", "def process_event(d): ", "def trace_end(): "]
)
def test_an_exception_gives_its_traceback(lab, where):
    result = script(lab, f"def trace_end(): print('end')\nprint('first')\n{where}1 / 0\n")
    assert (result.status, result.out) == (1, "first\n")
    assert re.fullmatch(
        r'(?s)Traceback[^\n]*\n  File "own.py", line 3,.*\nZeroDivisionError: [^\n]*\n', result.err
    )


@pytest.mark.parametrize("code, status, err", [("", 0, ""), ("7", 7, ""), ("'why'", 1, "why\n")])
def test_a_script_may_exit(lab, code, status, err):
    assert script(lab, f"import sys\ndef process_event(d): print(1); sys.exit({code})") == (
        status,
        "1\n",
        err,
    )


def test_damage_outranks_a_scripts_success(lab):
    text = "import sys\ndef trace_end(): print('end'); sys.exit(0)"
    assert script(lab, text, save(lab, job().pipe()[:-3]))[:2] == (3, "end\n")


def test_files_that_a_script_leaves_open_are_written(lab):
    text = "out = open('out', 'w')\ndef trace_unhandled(*given): out.write('x')"
    assert script(lab, text, save(lab, odd_event().file())).status == 0
    assert (lab.folder / "out").read_text() == "xx"


def test_output_that_cannot_be_written(lab):
    script(lab, "def process_event(d): print('x' * 100000)")
    command = f"set -o pipefail; {READ} script -i test.data -s own.py"
    assert lab.run("bash", "-c", f"{command} | head -c 1") == (0, "x", "")
    script(lab, "print(1)")
    full = lab.run("bash", "-c", f"{command} >/dev/full")
    assert full.status == 1 and "No space left" in full.err


def test_records_and_prints_keep_their_order(lab):
    rec = job(samples=1)
    rec.comm(100, "later", time=10**6)
    rec.sample(pid=100, time=10**7)
    out = script(
        lab, "def process_event(d): print('S')", save(lab, rec.file()), "--show-task-events"
    ).out
    assert re.findall(r"(?m)COMM|^S", out) == ["COMM", "S", "COMM", "S"]


def test_an_interrupt_ends_a_live_stream_with_its_summary(lab):
    script(lab, "def process_event(d): print('sample')\ndef trace_end(): print('end')")
    rec = job(samples=1)
    rec.round()
    rec.round()
    command = ["timeout", "--foreground", "60", READ, "script", "-i", "-", "-s", "own.py"]
    with subprocess.Popen(
        command,
        cwd=lab.folder,
        env=lab.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as reader:
        reader.stdin.write(rec.pipe())
        assert reader.stdout.readline() == b"sample\n"
        reader.send_signal(signal.SIGINT)
        with pytest.raises(BrokenPipeError):
            while True:
                reader.stdin.write(rec.records[-1])
        assert reader.stdout.read() == b"end\n"
    assert reader.returncode == 0


def test_listed_scripts_run_by_name(lab):
    listed = lab.output("script -l").splitlines()
    assert set(listed) <= set(
        lab.perf("script -l").out.splitlines()
    ) and "  stackcollapse " in "".join(listed)
    path = busy_schedule("tracepoint").save(lab, "it's a.data")
    by_name = lab.run(READ, "script", "-i", path, "report", "task-analyzer", "--ms")
    assert by_name == lab.run(READ, "script", "-i", path, "-s", "task-analyzer.py", "--", "--ms")
    assert by_name.status == 0 and "worker" in by_name.out


def test_helpers_are_found_beside_the_installed_perf(lab, stock):
    del lab.env["PERF_EXEC_PATH"]
    found = script(lab, "import Core; print(Core.__file__)", PATH=f"{stock}/bin:/usr/bin")
    assert found.out.startswith(str(stock.resolve()))
    missing = script(lab, "import Core", PERF_EXEC_PATH="/nonexistent")
    assert missing.status == 1 and "linux-perf" in missing.err


def test_python_is_loaded_only_for_a_script(lab):
    assert "python" not in lab.read("script", save(lab, job().file()), LD_DEBUG="files").err
    result = script(lab, "", PERFX_LIBPYTHON="libabsent.so")
    assert result.status == 2 and "libabsent.so" in result.err and "install" in result.err


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("-s a.pl", 2, "Perl"),
        ("-s Perl:a", 2, "Perl"),
        ("-g perl", 2, "Perl"),
        ("report rw-by-pid", 2, "Perl"),
        ("-g ruby", 2, "use python"),
        ("-s a.txt", 2, "python:a.txt"),
        ("-s absent.py", 1, "absent.py: No such file"),
        ("report absent", 2, "-l lists"),
        ("--json -s stackcollapse.py", 2, "excludes"),
        ("--ns -s stackcollapse.py", 0, "--ns has no effect"),
        ("--dlarg x", 2, "needs --dlfilter"),
        ("--dlfilter absent.so", 1, "absent.so"),
        ("--dlfilter libz.so.1", 1, "no function filter_event"),
    ],
)
def test_refusals(lab, words, status, message):
    result = lab.read(f"script -i {save(lab, job().file())} {words}")
    assert result.status == status and message in result.err


def test_aux_trace_is_left_to_perf(lab):
    rec = job()
    rec.features[F.AUXTRACE] = rec.words([0])
    result = script(lab, "print(1)", save(lab, rec.file()))
    assert result[:2] == (2, "") and "only perf decodes" in result.err
    rec = job()
    rec.add(R.AUXTRACE_INFO, bytes(8))
    result = script(lab, "def trace_end(): print(1)", save(lab, rec.pipe()))
    assert result[:2] == (1, "") and "only perf decodes" in result.err


def test_a_script_may_change_its_folder_and_its_signals(lab):
    text = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
os.chdir("/")
def process_event(d): print(d["symbol"], sys.executable)
"""
    out = script(lab, text, busy_schedule("cs").save(lab, "a.data"), write_kallsyms(lab)).out
    assert set(out.splitlines()) == {"__schedule /usr/bin/python3"}


@pytest.fixture
def dlfilter(lab, stock):
    return lab.compile("filter.cpp", "filter.so", f"-shared -fPIC -I {stock}/include").name


@pytest.mark.parametrize(
    "words", ["-F time,ip,sym -G", "--dlarg a --dlarg b -F tid -S main,spin", "--dlarg exit -G"]
)
def test_a_filter_gets_what_perf_passes(lab, recorded, dlfilter, words):
    out = same(lab, f"-i {recorded} --dlfilter {dlfilter} --dsos spin-for-scripts", words)
    assert re.search(r"(?m)^early \d+ \S+ 1$", out) and re.search(r"(?m)^code 4 ", out)


def test_a_filter_comes_before_a_script(lab, dlfilter):
    out = script(lab, "def process_event(d): print('kept')", options=f"--dlfilter {dlfilter}").out
    assert re.findall(r"(?m)^(code|kept|stop)", out) == ["code", "kept", "code"] * 3 + ["stop"]


@pytest.mark.parametrize(
    "word, message",
    [("start", "start() has failed"), ("event", "returned -5"), ("early", "returned -6")],
)
def test_a_filter_may_fail(lab, dlfilter, word, message):
    result = lab.read(f"script --dlfilter {dlfilter} --dlarg {word}", save(lab, job().file()))
    assert result.status == 1 and message in result.err and result.out.count("\nearly") <= 1


def test_filters_are_listed(lab, dlfilter):
    assert sorted(lab.output("script --list-dlfilters").splitlines()) == sorted(
        lab.perf("script --list-dlfilters").out.splitlines()
    )
    assert " at length\n" in lab.output("script -v --list-dlfilters")
