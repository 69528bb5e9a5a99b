# SPDX-License-Identifier: GPL-2.0
"""Fills the folder in which hostile input is tried: binaries, real recordings, starting inputs."""

import gzip
import lzma
import re
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

import flight
from compare import Lab
from jitdump import Jitdump, go_table
from kitchen_sink import kitchen_sink
from perfdata import CONTEXT_KERNEL, KERNEL, PIPE_HEADER_SIZE, Attr, F, R, Recording, S, walk
from streams import PID, WITH_ID, job, patched, trace_format, tracing_file

COMMANDS = re.findall(r'(?m)^\t"(.*)",$', Path(__file__).with_name("commands.h").read_text())
SEED_SIZE_MAX = 48 << 10
PAYLOAD_SIZE = 68
TEXT = 0xFFFFFFFF81000000
INLINING = """
int call(char *);
static inline int inner(char *p) { return *p ? call(p) + call(p + 1) : 0; }
static inline int outer(char *p, int n) { while (n--) p += inner(p); return call(p); }
int sized(int n) { char room[n]; _Alignas(64) char line[64]; return outer(room, n) + inner(line); }
int plain(char *p) { if (!p) __builtin_trap(); return outer(p, 9) + 1; }
"""
DEBUG_BUILDS = (
    "gcc -g",
    "gcc -gdwarf-3 -fno-asynchronous-unwind-tables",
    "gcc -g -gdwarf64 -gz",
    "gcc -g -m32",
    "clang -g -ffunction-sections",
)
KALLSYMS = (
    f"{TEXT:x} T _text\n{TEXT + 0x100:x} T schedule\r\n\n0x{TEXT + 0x200:X} t _ZN3foo3barEi\n"
    f"{TEXT + 0x300:x} T _etext\nffffffffc0000000 t probe\t[demo]"
)
JIT_MAP = (
    "400000 10 LazyCompile:*f a.js:1\r\n0x400008 0x20 Ljava/lang/String;hashCode()I\n9 1 La()I"
)
MANGLED = (
    "1000 8 _RNvCs1234_5crate4main\n2000 8 camlList__map_123\n3000 8 _ZN1a17h0123456789abcdefE"
)
EVENT_SYNTAX = (
    "cpu-clock:uk,page-faults/period=100,name='a b'/ppP",
    "named{cycles,instructions/freq=9,call-graph=dwarf,stack-size=512/}:S,r1a8:k",
    "software/config=0x2,config1=3,max-stack=9/I,L1-dcache-load-misses",
    "sched:sched_switch,syscalls:sys_enter_o*,mem:0x1000/8:rw",
    "dwarf,4096",
)
FILTERS = (
    "!(len >= 0x90 && delta != -3) || len & 017 && CPU < 2",
    "name ~ \"*[!a-c]?\\*\" && dev != 'a b' || tail == word && COMM ~ '!9*'",
    "at.ustring ~ x* || len.function == f && len & CPUS{1-3}",
)
FILTERED = "".join(
    f"\tfield:{declared};\toffset:{4 * n};\tsize:4;\tsigned:{n};\n"
    for n, declared in enumerate(
        ["u32 len", "int delta", "char dev[4]", "__data_loc char[] name"]
        + ["__rel_loc char[] tail", "char * at"]
    )
)
FILTERED_RAW = b"\x90\0\0\0\xfd\xff\xff\xffa b\0\x18\0\4\0\4\0\5\0....word\0"
REAL = {
    "stacks.data": "-g -d --sample-cpu --switch-events -e cpu-clock:u -e page-faults/period=40/u",
    "dwarf.data": "--call-graph dwarf,1024 -e cpu-clock:u",
    "zstd.data": "-z -g --buildid-mmap -e cpu-clock:u",
    "group.pipe": "-s -I -W -e '{cpu-clock:u,page-faults:u}'",
}


def jitdump(order: str) -> bytes:
    dump = Jitdump(7, order)
    dump.lines(1, 0x1000, [(0x1000, 3, b"a.js"), (0x1004, 4, b"\xff")])
    dump.unwinding(1, 16, 24)
    dump.load(1, 0x1000, 16, "first")
    dump.move(2, 0x1000, 0x2000, 16)
    dump.load(3, 0x1000, 8, "second")
    return dump.encode()


def sched_tracing_data() -> bytes:
    switch = trace_format(
        "sched_switch",
        1,
        "char prev_comm[16]:16, pid_t prev_pid:4, int prev_prio:4, long prev_state:8, "
        "char next_comm[16]:16, pid_t next_pid:4, int next_prio:4",
        '"%s:%d %s%s ==> %s", REC->prev_comm, REC->prev_pid, (REC->prev_state & 0xff) ? '
        '__print_flags(REC->prev_state & 0xff, "|", { 1, "S" }, { 2, "D" }) : "R", '
        'REC->prev_state & (1 << 8) ? "+" : "", REC->next_comm',
    )
    waking = trace_format(
        "sched_waking",
        2,
        "char comm[16]:16, pid_t pid:4, int prio:4, int target_cpu:4",
        '"comm=%s pid=%d cpu=%03d", REC->comm, REC->pid / 2, REC->target_cpu',
    )
    migrate = trace_format(
        "sched_migrate_task",
        3,
        "__data_loc char[] comm:4, pid_t pid:4, int orig_cpu:4, int dest_cpu:4, void * at:8",
        '"%s %pS %s %*s %s %pI4", __get_str(comm), REC->at, __print_hex(&REC->pid, 4), '
        'REC->dest_cpu, "x", __print_symbolic(REC->orig_cpu, { 0, "A" }), REC->pid',
    )
    return tracing_file("sched", [switch, waking, migrate], strings=b'0x1000 : "constant"\n')


def sched_payloads(running: int, other: int) -> list[bytes]:
    return [
        struct.pack("<HHi16siiq16sii", 1, 0, running, b"a", running, 120, 1, b"b", other, 120),
        struct.pack("<HHi16siii", 2, 0, running, b"b", other, 120, 1),
        struct.pack("<HHiHHiiiQ2s", 3, 0, running, 32, 2, other, 0, 1, TEXT + 0x100, b"b"),
    ]


def scheduling() -> Recording:
    fields = WITH_ID | S.CPU | S.CALLCHAIN | S.RAW
    attrs = (Attr(fields, 2, n, 1, flags="use_clockid", clockid=1, ids=[n]) for n in (1, 2, 3))
    rec = job(*attrs, samples=0)
    rec.features[F.TRACING_DATA] = sched_tracing_data()
    rec.features[F.CLOCK_DATA] = rec.pack("IIQQ", 1, 1, 10**18, 1)
    rec.mmap(-1, TEXT, 0x1000, "[kernel.kallsyms]_text", pgoff=TEXT)
    rec.mmap(-1, 0xFFFFFFFFC0000000, 0x1000, "/lib/modules/6.12.0/demo.ko")
    rec.ksymbol(0xFFFFFFFFC0100000, 64, "bpf_prog_1", time=3)
    rec.fork(PID + 1, PID, time=4)
    chain = [CONTEXT_KERNEL, TEXT + 0x110, TEXT + 0x210, 0xFFFFFFFFC0000010]
    for turn in range(3):
        running, other = PID + turn % 2, PID + 1 - turn % 2
        for event, raw in reversed(list(enumerate(sched_payloads(running, other)))):
            now = 10**6 * (turn + 1) - event
            rec.sample(event, KERNEL, pid=running, ip=chain[1], time=now, callchain=chain, raw=raw)
    return rec


def thinned(data: bytes, each: int = 6) -> bytes:
    """A little-endian recording with only the first few records of each type."""
    spans = list(walk(data))
    seen = dict.fromkeys((span.kind for span in spans), 0)
    body = b""
    for kind, start, end in spans:
        seen[kind] += 1
        if seen[kind] <= each or kind in (R.ATTR, R.FEATURE):
            body += data[start:end]
    if data[8] == PIPE_HEADER_SIZE:
        return data[:PIPE_HEADER_SIZE] + body
    start, size = struct.unpack_from("<QQ", data, 40)
    tail = data[start + size :]
    for at in range(0, 16 * int.from_bytes(data[72:104], "little").bit_count(), 16):
        tail = patched(tail, at, "Q", struct.unpack_from("<Q", tail, at)[0] - size + len(body))
    return patched(data[:start], 48, "Q", len(body)) + body + tail


def real_recordings(lab: Lab, folders: list[Path]) -> list[bytes]:
    """Stock perf's, of a program under root/, and any little-endian ones in `folders`."""
    program = lab.compile("mix.c", "mix", "-O1 -g -pthread")
    copy = lab.folder / "root" / program.relative_to("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(program, copy)
    paths = [lab.record(name, f"-F 200 {flags} ./mix") for name, flags in REAL.items()]
    paths += [path for folder in folders for path in sorted(folder.glob("*.data"))]
    found = (path.read_bytes() for path in paths if path.is_file())
    return [data for data in found if data.startswith(b"PERFILE2")]


def made_recordings() -> Iterator[bytes]:
    packed, old = job(samples=9), job(Attr(size=72, sample_id_all=False))
    packed.compress(first=2, chunk=90, kind=R.COMPRESSED2)
    old.auxtrace(b"some trace bytes")
    for rec in kitchen_sink("<"), kitchen_sink(">"), scheduling(), packed, old:
        yield rec.file()
        yield rec.pipe()
    yield gzip.compress(job().file(), mtime=0)
    yield lzma.compress(job().pipe(), preset=0)


def flight_log() -> list[str]:
    samples = [flight.sample(9 + n, n or None, cpu=n % 2, name=f"job{n}") for n in range(4)]
    gone = [flight.code(name, TEXT + 4096, 64, 5, 11) for name in ("[old]", "old_poll [old]", "")]
    return flight.log_lines(flight.about() + flight.names() + gone + samples)


def flight_core() -> bytes:
    memory = flight.machine_memory(pages=9)
    memory.add_ring(1, [flight.sample(n, n, cpu=1) for n in range(90)], open_one=88, lost=1)
    memory.add_atlas(0)
    return memory.core()


def with_commands(inputs: list[bytes], step: int = 1) -> list[bytes]:
    """Each input with every `step`-th command, in such a way that all commands get some."""
    return [
        data + bytes([choice])
        for n, data in enumerate(inputs)
        for choice in range(n % step, len(COMMANDS), step)
    ]


def with_debug_data(lab: Lab, build: str) -> bytes:
    """As small a file as has inlined calls."""
    small = "-O2 -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro,--build-id=none"
    (lab.folder / "seed.c").write_text(INLINING)
    result = lab.run(*f"{build} {small} -fPIC seed.c -o seed.so".split())
    assert result.status == 0, result.err
    return (lab.folder / "seed.so").read_bytes()


def prepare(lab: Lab, folders: list[Path]) -> list[bytes]:
    """Writes seeds/TARGET/ and all that the commands name. Returns the real recordings."""
    real = real_recordings(lab, folders)
    (lab.folder / "kallsyms").write_text(KALLSYMS)
    (lab.folder / "other.data").write_bytes(job().file())
    small = [data for data in map(thinned, real) if len(data) <= SEED_SIZE_MAX]
    recordings = with_commands(list(made_recordings())) + with_commands(small, step=4)
    payloads = b"".join(raw.ljust(PAYLOAD_SIZE, b"\0") for raw in sched_payloads(PID, PID + 1))
    seeds = {
        "file": [data for data in recordings if data[8] != PIPE_HEADER_SIZE]
        + with_commands([flight_core(), "\r\n".join(flight_log()).encode()], step=3),
        "flight": with_commands(["".join(line[:-9] + "\n" for line in flight_log()).encode()]),
        "pipe": [data for data in recordings if PIPE_HEADER_SIZE in (data[8], data[15])],
        "tracing": with_commands([sched_tracing_data() + payloads]),
        "symbols": [text.encode() for text in (KALLSYMS, JIT_MAP, MANGLED)],
        "jitdump": [jitdump(order) for order in "<>"],
        "dwarf": [with_debug_data(lab, build) for build in DEBUG_BUILDS],
        "go": [go_table(0xFFFFFFF0 + n) for n in (0, 1, 10, 11)],
        "filter": [f"{text}\0{FILTERED}\0".encode() + FILTERED_RAW for text in FILTERS],
        "syntax": [text.encode() for text in EVENT_SYNTAX],
    }
    for target, inputs in seeds.items():
        folder = lab.folder / "seeds" / target
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for n, data in enumerate(inputs):
            (folder / str(n)).write_bytes(data)
    return real
