# SPDX-License-Identifier: GPL-2.0
"""report -D, --stats, --tasks, --mmaps, --header, evlist and buildid-list against perf 6.12."""

import re
import struct

import pytest
from compare import assert_same_text, settled
from kitchen_sink import kitchen_sink
from perfdata import (
    BRANCH_COUNTERS,
    CONTEXT_KERNEL,
    CONTEXT_USER,
    GUEST_KERNEL,
    HYPERVISOR,
    KERNEL,
    MISC_EXEC,
    MISC_PREEMPT,
    Attr,
    F,
    R,
    Recording,
    S,
    padded,
)

DUMP = "report -D --no-children -g none"
VIEWS = [
    DUMP,
    f"{DUMP} --disable-order",
    f"{DUMP} --header",
    "report --stats",
    "report --stats --no-skip-empty",
    "report --tasks",
    "report --mmaps",
    "report --header-only",
    "report --header-only -I",
    "evlist",
    "evlist -v",
    "evlist -F",
    "evlist -g",
    "buildid-list",
    "buildid-list -H",
]
RECORDINGS = {
    "dump-stacks.data": "-e cpu-clock,page-faults -g -s -d --sample-cpu --switch-events -k mono",
    "dump-leader.data": "-e '{cpu-clock,page-faults}:S' -I --buildid-mmap",
    "dump-zstd.data": "-e cpu-clock -z -F 200 --call-graph dwarf,512",
    "dump-stream.pipe": "-e '{cpu-clock,page-faults}' -F 500",
}
TIMED = S.IP | S.TID | S.TIME | S.PERIOD


def save(lab, data):
    (lab.folder / "made.data").write_bytes(data)
    return "made.data"


@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings_of_perf(shared_lab, name):
    program = shared_lab.compile("mix.c", "dump-mix", "-O1 -g -pthread -fno-omit-frame-pointer")
    recording = shared_lab.record(name, f"{RECORDINGS[name]} {program}")
    for view in VIEWS:
        shared_lab.same(view, recording)


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_every_field_and_record(lab, form):
    recording = save(lab, getattr(kitchen_sink(), form)())
    for view in VIEWS:
        lab.same(view, recording)


def test_dump_is_report_d_and_reads_standard_input(lab):
    data = kitchen_sink().pipe()
    ours, theirs = (run(DUMP, "-", stdin=data) for run in (lab.read, lab.perf))
    assert_same_text(settled(theirs.out), settled(ours.out))
    assert lab.read("dump", "-", stdin=data).out == ours.out


def test_tool_records(lab):
    rec = Recording(Attr(ids=[5]))
    rec.add(R.CPU_MAP, rec.pack("HHHIIIHI", 1, 3, 4, 0b1101, 1 << 31, 1, 0, 0))
    rec.add(R.CPU_MAP, rec.pack("HHHIQQHI", 1, 2, 8, 0, 1 << 63 | 6, 3, 0, 0))
    rec.add(R.CPU_MAP, rec.pack("HBBHH", 2, 1, 0, 2, 9))
    rec.cpu_map([-1])
    rec.thread_map({1: "a", 2: "b"})
    rec.event_update(1, 5, struct.pack("<d", 0.125))
    rec.event_update(2, 5, padded("renamed"))
    rec.event_update(3, 5, rec.pack("HHHH", 0, 2, 4, 6))
    rec.event_update(9, 5, b"")
    rec.add(R.ID_INDEX, rec.words([1, 5, 0, -1, 7, 0, 3]))
    rec.add(R.STAT_CONFIG, rec.words([3, 0, 2, 1, 100, 2, 1]))
    rec.add(R.STAT, rec.pack("QIIQQQ", 5, 1, -1, 10, 20, 30))
    rec.add(R.STAT_ROUND, rec.words([1, 99]))
    rec.add(R.TIME_CONV, rec.words([1, 2, 3]))
    rec.finished_init()
    rec.sample(pid=1, time=1)
    assert "renamed stats:" in lab.same(DUMP, save(lab, rec.file()))


def test_side_band_and_modes(lab):
    rec = Recording(Attr())
    rec.mmap(-1, 0xFFFF800000000000, 0x1000, "[kernel.kallsyms]_text", time=1)
    rec.ksymbol(0xFFFFFFFFC0000000, 64, "bpf_prog_0123_filter", time=2)
    rec.bpf_event(1, 17, time=3)
    rec.mmap(7, 0x1000, 0x1000, "/data", misc=2 | MISC_EXEC, time=4)
    rec.comm(7, "old", tid=8, time=5)
    rec.fork(20, 9, ptid=8, time=6)
    rec.switch(True, misc=MISC_PREEMPT, time=7)
    rec.switch(True, (-1, 123456), time=8)
    rec.lost_samples(4, misc=1 << 15, time=9)
    rec.text_poke(0x10, bytes(range(40)), b"", time=10)
    for mode in (0, KERNEL, HYPERVISOR, GUEST_KERNEL):
        rec.sample(pid=7, misc=mode, ip=0xFFFFFFFFC0000010, time=11)
    recording = save(lab, rec.file())
    dump = lab.same(DUMP, recording)
    assert "removing erroneous parent thread 7/8" in dump and "[hypervisor]" in dump
    assert "LOST_SAMPLES (BPF)" in lab.same("report --stats", recording)


@pytest.mark.parametrize("branch_type", [8, 8 | BRANCH_COUNTERS, 1 << 11])
def test_branch_stacks(lab, branch_type):
    attr = Attr(sample_type=TIMED | S.CALLCHAIN | S.BRANCH_STACK, branch_sample_type=branch_type)
    rec = Recording(attr)
    caps = ["branch_counter_nr", "4", "branch_counter_width", "2"]
    rec.features[F.CPU_PMU_CAPS] = rec.pack("I", 2) + b"".join(map(rec.string, caps))
    rec.features[F.BRANCH_STACK] = b""
    branches = [(n, n + 1, n & 1, 1, n & 1, 0, 9 * n, n, n % 4, n % 8) for n in range(16)]
    rec.sample(time=1, callchain=[CONTEXT_KERNEL, 5, CONTEXT_USER, 6], branch_stack=branches)
    rec.sample(time=2)
    lab.same(DUMP, save(lab, rec.file()))


@pytest.mark.parametrize(
    "arch", ["x86_64", "i686", "aarch64", "armv7l", "ppc64le", "s390x", "mips64", "loongarch64"]
)
def test_register_names(lab, arch):
    rec = Recording(Attr(sample_type=TIMED | S.REGS_INTR, regs_intr=2**64 - 1), arch=arch)
    rec.sample(time=1, regs_intr=range(64), regs_abi=1)
    lab.same(DUMP, save(lab, rec.file()))


def test_names_of_unnamed_events(lab):
    kinds = [(0, n) for n in (0, 4, 9, 10, 4 << 32 | 1)] + [(1, n) for n in range(13)]
    kinds += [(3, c | op << 8 | r << 16) for c in range(8) for op in range(4) for r in range(3)]
    attrs = [Attr(type=kind, config=config) for kind, config in [*kinds, (77, 1)]]
    attrs.append(Attr(type=5, bp_type=3, config1=0x1000, config2=8))
    letters = "exclude_user exclude_kernel exclude_hv exclude_host exclude_guest precise_2".split()
    for bits in range(1 << len(letters)):
        attrs.append(Attr(flags=" ".join(x for n, x in enumerate(letters) if bits >> n & 1)))
    for n, attr in enumerate(attrs):
        attr.sample_type, attr.ids = S.IDENTIFIER, [n + 1]
    rec = Recording(*attrs)
    rec.round()
    lab.same("evlist -v", save(lab, rec.file()))


def bpf_program(rec, number, btf, types):
    count = len(types)
    arrays = rec.words(range(0xA000, 0xA000 + count)) + bytes(range(8 * count))
    arrays += b"".join(rec.pack("II", 0, kind) for kind in types) + rec.pack("I", 64) * count
    info = bytearray(208)
    struct.pack_into("<I", info, 4, number)
    struct.pack_into("16s", info, 64, b"short")
    struct.pack_into("<IIQQII", info, 104, count, count, 0, 24 * count, btf, 8)
    struct.pack_into("<Q", info, 136, 16 * count)
    struct.pack_into("<IQ", info, 180, count, 8 * count)
    return rec.pack("IIQ", len(info), len(arrays), 0b100111000) + info + arrays


def test_every_header_feature(lab):
    rec = Recording(Attr(sample_type=S.IDENTIFIER, ids=[1], name="first"))
    rec.round()
    string, strings, pack = rec.string, rec.strings, rec.pack
    caps = pack("I", 1) + string("max_precise") + string("0")
    prototype = pack("IIIII", 0, 13 << 24 | 1, 0, 0, 0)
    types = prototype + pack("IIIIII", 1, 12 << 24, 1, 7, 12 << 24, 1)
    btf = pack("HBBIIIII", 0xEB9F, 1, 0, 24, 0, len(types), len(types), 16)
    btf += types + b"\0outer\0inner\0\0\0\0"
    programs = [(9, 3, [2, 3]), (2, 0, [0]), (5, 0, [0, 0]), (7, 3, [3])]
    rec.features |= {
        F.VERSION: string("6.12"),
        F.CPUDESC: string("Some CPU"),
        F.CPUID: string("Some,1,2"),
        F.CMDLINE: strings(["perf", "it's", ""]),
        F.CPU_TOPOLOGY: strings(["0-3"])
        + strings(["0-1", "2-3"])
        + pack("I" * 8, 0, 0, 0, 0, 1, 0, -1, -1)
        + strings(["0-3"])
        + pack("IIII", 0, 0, 1, 1),
        F.NUMA_TOPOLOGY: pack("IIQQ", 2, 0, 9, 8)
        + string("0,1,3")
        + pack("IQQ", 1, 7, 6)
        + string(""),
        F.PMU_MAPPINGS: pack("II", 1, 11) + string("ibs_op"),
        F.STAT: b"",
        F.CACHE: pack("IIIIII", 1, 1, 2, 64, 8, 8) + b"".join(map(string, ["Data", "32K", "0-1"])),
        F.MEM_TOPOLOGY: rec.words([1, 1 << 27, 2, 0, 70, 70, 2**63 + 7, 1, 1, 128, 128])
        + rec.words([0x5555555555555555] * 2),
        F.CLOCKID: rec.words([1]),
        F.BPF_PROG_INFO: pack("I", 4) + b"".join(bpf_program(rec, *each) for each in programs),
        F.BPF_BTF: pack("III", 1, 3, len(btf)) + btf,
        F.CPU_PMU_CAPS: caps,
        F.CLOCK_DATA: pack("IIQQ", 1, 4, 1700000000123456789, 5000000007),
        F.HYBRID_TOPOLOGY: pack("I", 1) + string("cpu_core") + string("0-3"),
        F.PMU_CAPS: pack("I", 2) + caps + string("ibs_op") + pack("I", 0) + string("bare"),
    }
    recording = save(lab, rec.file())
    header = lab.same("report --header-only", recording)
    assert "sub_prog 1: bpf_prog_08090a0b0c0d0e0f_inner" in header
    lab.same("report --header-only -I", recording)


def test_task_tree(lab):
    rec = Recording(Attr())
    rec.comm(500, "no parent", time=1)
    for time, (pid, parent) in enumerate([(2, 0), (40, 2), (30, 2), (9, 40), (600, 500), (1, 0)]):
        rec.fork(pid, parent, time=time + 2)
    rec.fork(30, 30, tid=31, time=10)
    rec.exit(40, time=11)
    lab.same("report --tasks", save(lab, rec.file()))


def test_a_ring_of_parents_is_listed_once(lab):
    """A reused tid can make a task its own ancestor, and perf overflows its stack."""
    rec = Recording(Attr())
    rec.fork(11, 10, time=1)
    rec.fork(10, 11, time=2)
    tasks = lab.output("report --tasks", save(lab, rec.file()))
    assert re.findall(r"(?m)^ +(\d+) ", tasks) == ["0", "11", "10"]


def test_features_after_an_empty_one_are_shown(lab):
    rec = Recording(Attr())
    rec.round()
    rec.features |= {F.CPUDESC: b"", F.TOTAL_MEM: rec.words([4096])}
    assert "# total memory : 4096 kB" in lab.output("report --header-only", save(lab, rec.file()))


def test_a_malformed_feature_is_damage(lab):
    rec = Recording(Attr())
    rec.round()
    rec.features |= {F.CMDLINE: rec.pack("I", 1 << 30), F.CLOCKID: rec.words([1])}
    result = lab.read("report --header-only", save(lab, rec.file()))
    assert result.status == 3 and "CMDLINE" in result.err
    assert "# clockid frequency" in result.out and "# cmdline" not in result.out


def test_ids_in_a_pipe_are_not_part_of_a_short_attr(lab):
    rec = Recording(Attr(size=80, ids=[29, 30]))
    assert "sample_regs_user" not in lab.output("evlist -v", save(lab, rec.pipe()))


def test_features_numbered_as_record_types(lab):
    rec = Recording(Attr(), arch=None)
    rec.sample(time=1)
    data = rec.pipe()
    old = b"".join(rec.encode(69 + n, rec.string(text)) for n, text in enumerate("abcd"))
    assert "SAMPLE events:          1" in lab.output(
        "report --stats", save(lab, data[:16] + old + data[16:])
    )


def test_build_id_of_a_binary_and_of_the_kernel(lab):
    program = lab.compile("mix.c", "mix", "-pthread -Wl,--build-id=0x" + "ab" * 20)
    assert lab.same("buildid-list", program) == "ab" * 20 + "\n"
    assert lab.read("buildid-list -k").out == lab.perf("buildid-list -k").out


def test_evlist_refuses_what_a_group_line_cannot_show(lab):
    result = lab.read("evlist -g -v", save(lab, kitchen_sink().file()))
    assert result.status == 2 and "--group" in result.err


def on_two_cpus(lab):
    rec = Recording(Attr(sample_type=S.IP | S.TID | S.TIME | S.CPU | S.PERIOD))
    for n in range(4):
        rec.sample(time=(n + 1) * 10**9, cpu=n % 2)
    return save(lab, rec.file())


@pytest.mark.parametrize("selection, placed", [("-C 1", 4), ("--time 2.5,", 2)])
def test_dump_of_selected_samples(lab, selection, placed):
    text = lab.same(f"{DUMP} {selection}", on_two_cpus(lab))
    assert text.count("... thread:") == placed and text.endswith("SAMPLE events:          2\n")


def test_options_without_effect_are_named(lab):
    recording = on_two_cpus(lab)
    result = lab.read("report --stats --sort pid -C 1", recording)
    assert result.status == 0 and result.out == lab.output("report --stats", recording)
    assert re.findall(r"(\S+) has no effect", result.err) == ["--cpu", "--sort"]
    assert "--comms has no effect" in lab.read("dump --comms sh", recording).err
    assert not lab.read(f"{DUMP} -C 1", recording).err
    assert lab.read("report -D --tasks", recording).status == 2
