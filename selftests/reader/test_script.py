# SPDX-License-Identifier: GPL-2.0
"""script, against perf on recordings of a real program and on exact streams."""

import os
import random
import select
import subprocess

import pytest
from compare import READ, TIME_LIMIT
from kitchen_sink import kitchen_sink
from perfdata import KERNEL, Attr, R, Recording, S
from tracing import MS, TEXT, add_kernel, address, json_lines, write_kallsyms

FLAGS = "-O1 -g -fno-omit-frame-pointer -pthread"
RECORDINGS = {
    "flat.data": "-e cpu-clock:u -e page-faults/period=20/u -F 500 -d --sample-cpu -k monotonic",
    "stacks.data": "-e cpu-clock:u -F 500 -g --switch-events --user-regs=ip,sp",
    "stacks.pipe": "-e cpu-clock:u -F 500 -g",
    "leader.data": "-e '{cpu-clock,page-faults}:Su' -F 500 -g",
}
SHOW_ALL = " ".join(
    f"--show-{kind}-events" for kind in "task mmap switch namespace cgroup lost text-poke".split()
)


@pytest.fixture(scope="module")
def recorded(shared_lab):
    program = shared_lab.compile("mix.c", "script-mix", FLAGS)
    return lambda name: shared_lab.record(f"script-{name}", f"{RECORDINGS[name]} -- {program}")


def save(lab, data, name="a.data"):
    (lab.folder / name).write_bytes(data)
    return name


def ticks(count=10, **attr):
    """Two processes, a sample each millisecond from 1 s on."""
    rec = Recording(Attr(S.IP | S.TID | S.TIME | S.CPU | S.PERIOD, name="tick", **attr))
    add_kernel(rec)
    rec.comm(1, "odd")
    rec.comm(2, "even")
    for n in range(count):
        ip = address("vfs_read") + n
        rec.sample(0, KERNEL, ip=ip, pid=2 - n % 2, cpu=n % 4, time=(1000 + n) * MS, period=n)
    return rec


def periods(text):
    return [int(word) for word in text.split()]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("flat.data", ""),
        ("flat.data", "--ns --reltime -F +pid,+misc,-period,+flags,+ipc"),
        ("flat.data", "--deltatime -L --show-task-events"),
        ("flat.data", "-F sw:tod,addr,sym,symoff,dso,dsoff,data_src"),
        ("flat.data", "-F ip,sym,srcline,srccode --dsos script-mix"),
        ("flat.data", "-F tod,ip,dsoff --ns --time 10%/2,10%/5"),
        ("flat.data", "--comms 'first,second one' -S burn,fault"),
        ("flat.data", "--time 0%-30%,60%-100% -C 0,1"),
        ("flat.data", "--switch-on page-faults/period=20/u --switch-off cpu-clock:u"),
        ("flat.data", "--header --show-round-events --show-mmap-events"),
        ("flat.data", "-D"),
        ("flat.data", "--dump-unsorted-raw-trace"),
        ("stacks.data", ""),
        ("stacks.data", "--max-stack 2 -F +srcline,+uregs -S burn"),
        ("stacks.data", "--stop-bt descend,worker -F tid,ip,sym"),
        ("stacks.data", f"-G -F +misc {SHOW_ALL}"),
        pytest.param("stacks.pipe", "--show-task-events", marks=pytest.mark.native("vdso")),
        pytest.param("stacks.pipe", "-F comm,time", marks=pytest.mark.native("vdso")),
        ("stacks.pipe", "-F -sym,-symoff --header"),
        ("leader.data", ""),
    ],
)
def test_real_recordings(shared_lab, recorded, name, options):
    assert shared_lab.same(f"script {options}", recorded(name)).count("\n") > 1


@pytest.mark.parametrize(
    "fields",
    [
        "+misc",
        "+addr,+data_src,+cgroup,+phys_addr,+data_page_size,+code_page_size",
        "brstack",
        "brstack,dso",
        "brstacksym,dso",
        "brstackoff,dso,dsoff",
    ],
)
def test_every_field_and_record(lab, fields):
    lab.same(f"script -G -F {fields} {SHOW_ALL}", save(lab, kitchen_sink().file()))


def test_memory_samples(lab):
    fields = S.IP | S.TID | S.ADDR | S.DATA_SRC | S.WEIGHT_STRUCT | S.PHYS_ADDR | S.DATA_PAGE_SIZE
    rec, dice = Recording(Attr(fields, type=4, name="loads")), random.Random(1)
    for n in range(400):
        # Few bits each, since perf overruns its buffer; and no reserved number of hops.
        source = sum({1 << dice.randrange(43) for _ in range(n % 9)}) | dice.randrange(5) << 43
        rec.sample(addr=n, data_src=source, weight_struct=(n, 2, 3), data_page_size=1 << n % 40)
    assert "|LVL Remote " in lab.same("script", save(lab, rec.file()))


@pytest.mark.parametrize("arch", ["x86_64", "aarch64", "ppc64le"])
def test_registers(lab, arch):
    rec = Recording(Attr(S.IP | S.REGS_USER | S.REGS_INTR, regs_user=0x103, regs_intr=6), arch=arch)
    rec.sample(regs_user=[1, 2, 2**64 - 1], regs_intr=[4, 5])
    rec.sample(regs_intr=[6, 7], regs_abi=1)
    assert lab.same("script -F iregs,uregs", save(lab, rec.file())).count("ABI") == 3


def test_bpf_output_and_branch_tracing(lab):
    rec = Recording(Attr(S.IP | S.TID | S.RAW, config=10, name="bpf-output"))
    for raw in (b"hello", b"\1\2\3 not a string", b"full"):
        rec.sample(raw=raw)
    assert 'BPF string: "hello"' in lab.same("script", save(lab, rec.file()))
    rec = Recording(Attr(S.IP | S.TID | S.ADDR, type=0, config=4, period=1, name="branches"))
    add_kernel(rec)
    rec.sample(0, KERNEL, ip=address("vfs_read"), addr=address("pipe_read"))
    assert " => " in lab.same(f"script {write_kallsyms(lab)}", save(lab, rec.file()))


def test_new_kernel_symbols_replace_the_text_of_old_addresses(lab):
    rec, program = ticks(0), TEXT + 0x100000
    for n, name in enumerate(["first", "second"]):
        rec.ksymbol(program, 64, name, time=10 * n + 1)
        rec.sample(0, KERNEL, ip=program + 4, time=10 * n + 2)
        rec.ksymbol(program, 64, name, flags=1, time=10 * n + 3)
    text = lab.same(f"script --show-bpf-events {write_kallsyms(lab)}", save(lab, rec.file()))
    assert "first+0x4" in text and "second+0x4" in text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--time 1.002,1.004", [2, 3, 4]),
        ("--time ',1.001 1.008,'", [0, 1, 8, 9]),
        ("--time 50%", [0, 1, 2, 3, 4]),
        ("--time 25%/4", [7, 8, 9]),
        ("--reltime --time 0.008,", [8, 9]),
        ("--reltime --time 0%-20%", [0, 1]),
        ("--pid 1 -C 1-2", [1, 5, 9]),
        ("--tid 2 --dsos [kernel.kallsyms] -S vfs_read", [0, 2, 4, 6, 8]),
        ("--comms file://names", [1, 3, 5, 7, 9]),
        (f"-S {address('vfs_read') + 3:#x} --addr-range 2", [3, 4]),
        ("-S pipe_read", []),
    ],
)
def test_filters(lab, options, expected):
    (lab.folder / "names").write_text("none\nodd\n")
    text = lab.output(
        f"script -F period {options} {write_kallsyms(lab)}", save(lab, ticks().file())
    )
    assert periods(text) == expected


def test_a_symbol_that_reads_as_hex_is_still_a_name(lab):
    options = write_kallsyms(lab)
    kallsyms = lab.folder / "kallsyms"
    kallsyms.write_text(kallsyms.read_text().replace("vfs_read", "add"))
    assert periods(
        lab.output(f"script -F period -S add {options}", save(lab, ticks(2).file()))
    ) == [0, 1]


def test_a_pipe_of_another_pmu_prints_as_its_file_does(lab):
    rec = ticks(type=9)
    assert lab.output("script", save(lab, rec.pipe(), "a.pipe")) == lab.same(
        "script", save(lab, rec.file())
    )


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("-F nothing", 2, "unknown field 'nothing'"),
        ("-F +brstackdisasm", 2, "'brstackdisasm' is not supported"),
        ("-F comm,+pid", 2, "+ or -"),
        ("-F hw:trace", 2, "no field 'trace'"),
        ("--insn-trace", 2, "insn-trace"),
        ("-s x.py", 1, "x.py: No such file"),
        ("--reltime --deltatime", 2, "exclude"),
        ("--json -D", 2, "--json excludes"),
        ("-F +addr", 1, "record with -d"),
        ("-F trace:", 1, "no trace events"),
        ("-F tod", 1, "-k monotonic"),
        ("-F symoff", 1, "needs 'sym'"),
        ("--time 2,1", 1, "bad --time"),
        ("--time 90%/2", 1, "bad --time"),
        ("-C 4", 1, "CPUs 0 to 3"),
        ("--pid one", 1, "bad --pid"),
        ("-e tock", 1, "no event 'tock'"),
    ],
)
def test_refusals(lab, options, status, words):
    result = lab.read(f"script {options}", save(lab, ticks().file()))
    assert (result.status, result.out) == (status, "")
    assert words in result.err and result.err.count("\n") == 1


def test_json_agrees_with_perfs_text_and_the_report(shared_lab, recorded):
    def line(frame):
        where = f"{frame['sym']}+{frame['symoff']:#x}" if frame["sym"] else "[unknown]"
        return f"\t{frame['ip'][2:]:>16} {where} ({frame['dso'] or '[unknown]'})\n"

    recording = recorded("stacks.data")
    samples = json_lines(shared_lab.output("script --json", recording))
    theirs = shared_lab.same("script -F tid,period,ip,sym,symoff,dso", recording)
    ours = (f"{s['tid']:7} {s['period']:10} \n{''.join(map(line, s['stack']))}\n" for s in samples)
    assert "".join(ours) == theirs
    assert all(line(sample) == line(sample["stack"][0]) for sample in samples)
    total = sum(sample["period"] for sample in samples)
    assert f"(approx.): {total}\n" in shared_lab.output("report", recording)


def test_json_holds_every_field_and_record(lab):
    args = f"script --json -F +iregs,+brstacksym,+srcline {SHOW_ALL} --show-round-events"
    lines = json_lines(lab.output(args, save(lab, kitchen_sink().file())))
    first = next(line for line in lines if line["type"] == "SAMPLE")
    assert (first["addr"], first["cgroup"], first["weight"]) == (
        "0x500010",
        "/user.slice",
        2**32 + 2,
    )
    assert first["iregs"][0] == {"name": "BX", "value": "0x44"}
    assert first["brstack"][0]["to"] == {"ip": "0x400020", "sym": None}
    assert {"COMM", "MMAP2", "LOST", "FINISHED_ROUND"} < {line["type"] for line in lines}
    chosen = lab.output("script --json -F time -e page-faults", "a.data")
    assert json_lines(chosen)[0] == {"type": "SAMPLE", "time": 101}


def test_json_is_valid_for_any_name(lab):
    names = [b'<b>&"\\\n\x1b', "é\u2028\U0001f600".encode(), b"\xc0\x80\xed\xa0\x80", b"\xe2\x82"]
    names += [bytes([byte]) for byte in range(1, 256)]
    rec = Recording()
    for pid, name in enumerate(names, 1):
        rec.comm(pid, name)
        rec.sample(pid=pid, ip=2**64 - pid)
    samples = json_lines(lab.output("script --json", save(lab, rec.file())))
    assert [int(s["ip"], 16) for s in samples] == [2**64 - 1 - n for n in range(len(names))]
    for sample, name in zip(samples, names):
        assert sample["comm"].replace("\ufffd", "") == name.decode(errors="ignore")


def test_lines_come_out_while_the_pipe_is_open(lab):
    rec = ticks(3)
    rec.round()
    rec.round()
    command = [READ, "script", "-i", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        os.write(reader.stdin.fileno(), rec.pipe())
        assert select.select([reader.stdout], [], [], TIME_LIMIT)[0]
        lines = os.read(reader.stdout.fileno(), 4096).splitlines()
        assert len(lines) == 3 and all(line.endswith(b"])") for line in lines)


def test_a_closed_pipe_ends_the_output_quietly(lab):
    save(lab, ticks(5000).file())
    result = lab.run("bash", "-o", "pipefail", "-c", f"{READ} script -i a.data | head -1")
    assert (result.status, result.err, result.out.count("\n")) == (0, "", 1)


def test_memory_does_not_grow_with_a_pipe(lab):
    """Each lap is a new process, so that nothing which was remembered applies again."""
    rec = Recording(Attr(S.IP | S.TID | S.CALLCHAIN))
    start = rec.pipe()
    rec.mmap2(7, 0x400000, 0x100000, "/missing")
    for n in range(20):
        rec.sample(pid=7, callchain=range(0x400000 + 100 * n, 0x400000 + 100 * n + 100))
    rec.exit(7)
    rec.add(R.FINISHED_ROUND)
    lap = b"".join(rec.records)
    peaks = lab.peaks("script", start + lap * 200, lap * 1000)
    assert peaks[1] < 1.25 * peaks[0]


@pytest.mark.parametrize("options", ["", "-I 20"])
def test_counts_from_perf_stat(lab, options):
    made = lab.perf(f"stat record -o stat.data {options} -e task-clock:u,faults:u sleep 0.05")
    assert made.status == 0, made.err
    assert " faults:u\n" in lab.same("script", lab.folder / "stat.data")
