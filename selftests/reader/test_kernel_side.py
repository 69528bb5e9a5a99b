# SPDX-License-Identifier: GPL-2.0
"""Deferred callchains, the samples of guests, and what "perf kvm" lists in the header."""

import random

import pytest
from binaries import BASE, KERNEL_TEXT, MODULE_TEXT, PID, addresses, put, save, tool
from compare import assert_same_text, stock_perf
from perfdata import (
    CONTEXT_DEFERRED,
    CONTEXT_KERNEL,
    CONTEXT_USER,
    GUEST_KERNEL,
    GUEST_USER,
    KERNEL,
    USER,
    Attr,
    Recording,
    S,
)

CHAINS = S.IP | S.TID | S.TIME | S.PERIOD | S.CALLCHAIN
DEFERRING = "mmap comm task mmap2 comm_exec defer_callchain defer_output"
MODULE = "/lib/modules/6.1.0/kernel/demo.ko"
QEMU = 4242


def deferring(order="<", **attr):
    rec = Recording(Attr(**{"sample_type": CHAINS, "flags": DEFERRING, **attr}), order=order)
    rec.comm(PID, "job", time=1)
    return rec


def in_syscall(rec, pid, cookie, time):
    chain = [CONTEXT_KERNEL, KERNEL_TEXT + time, CONTEXT_DEFERRED, cookie]
    rec.sample(misc=KERNEL, pid=pid, ip=KERNEL_TEXT + time, time=time, callchain=chain)


def chains(lab, recording):
    samples = lab.output("script -F ip", recording).strip("\n").split("\n\n")
    return [[int(x.split()[0], 16) & 0xFFF for x in sample.splitlines() if x] for sample in samples]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_deferred_halves_are_joined_as_by_the_latest_perf(lab, order, mode):
    rec = deferring(order)
    in_syscall(rec, PID, 1, time=10)
    in_syscall(rec, 8, 2, time=11)
    in_syscall(rec, PID, 1, time=12)
    rec.round()
    rec.sample(pid=9, ip=BASE + 5, time=13, callchain=[CONTEXT_USER, BASE + 5])
    rec.deferred(2, [BASE + 200], pid=8, time=14)
    rec.round()
    rec.deferred(1, [BASE + 100, BASE + 101], pid=PID, time=15)
    recording = put(lab.folder / "made.data", getattr(rec, mode)())
    assert chains(lab, recording) == [[5], [11, 200], [10, 100, 101], [12, 100, 101]]
    result = lab.read("script", recording)
    assert "unknown attr" not in result.err and "unknown rec" not in result.err
    if order == "<":
        theirs = lab.run(stock_perf("latest"), "script", "-i", recording).out
        assert_same_text(theirs, result.out.replace(":HG:", ":"))
    assert "CALLCHAIN_DEFERRED events:          2" in lab.output("report -D", recording)


def test_half_that_never_comes_is_counted(lab):
    rec = deferring()
    in_syscall(rec, PID, 1, time=10)
    in_syscall(rec, PID, 2, time=11)
    rec.deferred(2, [BASE + 100], pid=PID, time=12)
    in_syscall(rec, PID, 3, time=13)
    rec.exit(PID, time=14)
    in_syscall(rec, 8, 4, time=15)
    assert chains(lab, save(lab, rec)) == [[10], [11, 100], [13], [15]]
    advice = lab.output("explain", "made.data")
    assert "Stacks: 3 of 4" in advice and "cause:  deferred" in advice


def test_time_off_the_cpu_has_whole_stacks(lab):
    rec = deferring(
        sample_type=CHAINS | S.CPU, config=3, period=1, flags=DEFERRING + " context_switch"
    )
    in_syscall(rec, PID, 1, time=10)
    rec.switch(True, pid=PID, time=11)
    rec.switch(False, pid=PID, time=1011)
    rec.deferred(1, [BASE + 100], pid=PID, time=1012)
    assert f"{BASE + 100:x}" in lab.output("script --off-cpu -F ip", save(lab, rec))


def test_module_listed_as_a_user_s_binary(lab):
    rec = Recording()
    rec.build_id(MODULE, b"Z" * 20, USER)
    rec.mmap(-1, KERNEL_TEXT, 0x1000, "[kernel.kallsyms]_text", pgoff=KERNEL_TEXT, time=1)
    rec.mmap(-1, MODULE_TEXT, 0x4000, MODULE, time=1)
    rec.sample(misc=KERNEL, pid=PID, ip=MODULE_TEXT + 16, time=2)
    assert "([demo])" in lab.same("script -F ip,dso", save(lab, rec))
    for command in ("report --stdio", "buildid-list", "buildid-list -H"):
        lab.same(command, "made.data")


@pytest.mark.parametrize("seed", range(12))
def test_repeated_entries_are_listed_as_by_perf(lab, seed):
    choose = random.Random(seed).choice
    rec = Recording()
    kinds = [("/bin/a", USER), ("/bin/b", USER), (MODULE, KERNEL), (MODULE, USER)]
    kinds += [("[kernel.kallsyms]", KERNEL), ("[vdso]", USER)]
    for _ in range(9):
        path, mode = choose(kinds)
        pid = choose([-1, -1, 0, QEMU])
        rec.build_id(path, choose([b"a", b"b"]) * 20, mode + 3 * (pid != -1), pid)
    rec.sample(pid=PID, ip=BASE, time=1)
    lab.same("buildid-list", save(lab, rec))


GUEST_SYMBOLS = f"""{KERNEL_TEXT:x} T _text
{KERNEL_TEXT + 0x100:x} T guest_work
{KERNEL_TEXT + 0x200:x} T guest_idle
{KERNEL_TEXT + 0x300:x} T _etext
{MODULE_TEXT:x} t module_work\t[demo]
{MODULE_TEXT + 0x100:x} t module_rest\t[demo]
"""


def with_guest(lab, pid=0, modules=True):
    """As "perf kvm --host --guest record" makes it. The host's kernel has the same addresses."""
    name = f"[guest.kernel.kallsyms{f'.{pid}' if pid else ''}]"
    rec = Recording()
    rec.build_id("[kernel.kallsyms]", b"h" * 20, KERNEL)
    rec.build_id(name, b"g" * 20, GUEST_KERNEL, pid)
    rec.mmap(-1, KERNEL_TEXT, 0x1000, "[kernel.kallsyms]_text", pgoff=KERNEL_TEXT, time=1)
    rec.mmap(pid, KERNEL_TEXT, 0x1000, f"{name}_text", KERNEL_TEXT, misc=GUEST_KERNEL, time=1)
    if modules:
        rec.mmap(pid, MODULE_TEXT, 0x1000, "[demo]", misc=GUEST_KERNEL, time=1)
    rec.comm(QEMU, "qemu", time=1)
    rec.sample(pid=QEMU, ip=BASE, time=2)
    for n, ip in enumerate(
        [KERNEL_TEXT + 0x110, KERNEL_TEXT + 0x110, KERNEL_TEXT + 0x210, MODULE_TEXT + 8]
    ):
        rec.sample(misc=GUEST_KERNEL, pid=QEMU, tid=QEMU + n % 2, ip=ip, time=3 + n)
    rec.sample(misc=GUEST_USER, pid=QEMU, ip=BASE + 8, time=9)
    put(lab.folder / "kallsyms", GUEST_SYMBOLS)
    put(lab.folder / f"guests/{QEMU}/proc/kallsyms", GUEST_SYMBOLS)
    return rec


@pytest.mark.parametrize("command", ["script", "report --stdio", "report --stdio -s sym"])
def test_guests_are_left_out_unless_asked_for(lab, command):
    assert "guest" not in lab.same(command, save(lab, with_guest(lab)))
    assert "--guestkallsyms" in lab.output("explain", "made.data")


def test_guest_s_maps_do_not_hide_the_host_s(lab):
    rec = with_guest(lab)
    rec.sample(misc=KERNEL, pid=QEMU, ip=KERNEL_TEXT + 8, time=10)
    assert "([kernel.kallsyms])" in lab.output("script", save(lab, rec))


@pytest.mark.parametrize(
    ("pid", "option"), [(0, "--guestkallsyms kallsyms"), (QEMU, "--guestmount guests")]
)
def test_guest_s_kernel_is_named(lab, pid, option):
    assert "module_work" in lab.names(save(lab, with_guest(lab, pid)), option)
    recording = save(lab, with_guest(lab, pid, modules=False))
    assert lab.same(f"script {option}", recording).count("guest_work") == 2
    theirs = lab.perf(f"kvm --host --guest {option} report --stdio -q -s comm,dso,sym", recording)
    assert "[g] guest_work" in theirs.out
    assert_same_text(theirs.out, lab.output(f"report {option} -q -s comm,dso,sym", recording))


def test_guest_s_modules_from_a_list(lab):
    put(lab.folder / "modules", f"demo 4096 0 - Live {MODULE_TEXT:#x} (O)\r\n\r\n")
    recording = save(lab, with_guest(lab, modules=False))
    assert "module_work" not in lab.names(recording, "--guestkallsyms kallsyms")
    assert "module_work" in lab.names(recording, "--guestkallsyms kallsyms --guestmodules modules")


def test_guest_s_vmlinux(lab):
    put(lab.folder / "k.c", "void _text(void) {} int guest_work(int n) { return n + 1; }")
    flags = f"-nostdlib -static -mcmodel=kernel -fno-pie -Wl,-Ttext={KERNEL_TEXT:#x},-e_text"
    tool(lab, f"gcc {flags} k.c -o image")
    rec = Recording()
    rec.mmap(
        0,
        KERNEL_TEXT,
        0x1000,
        "[guest.kernel.kallsyms]_text",
        KERNEL_TEXT,
        misc=GUEST_KERNEL,
        time=1,
    )
    rec.sample(
        misc=GUEST_KERNEL, pid=QEMU, ip=addresses(lab, lab.folder / "image")["guest_work"], time=2
    )
    assert "guest_work" in lab.same("script --guestvmlinux image", save(lab, rec))


def test_guest_runs_its_host_s_code(lab):
    program = lab.compile("spin.c", "spin", "-O1 -DNAME=shared_work")
    rec = Recording()
    rec.comm(QEMU, "test", time=1)
    rec.mmap2(QEMU, BASE, 1 << 20, str(program), time=1)
    rec.sample(misc=GUEST_USER, pid=QEMU, ip=BASE + addresses(lab, program)["shared_work"], time=2)
    assert "shared_work" in lab.same("script --guest-code", save(lab, rec))


@pytest.mark.parametrize("option", ["mount", "kallsyms", "vmlinux", "modules"])
def test_missing_guest_files_are_refused(lab, option):
    result = lab.read(f"script --guest{option} none", save(lab, with_guest(lab)))
    assert result.status and f"--guest{option} none: No such file" in result.err
