# SPDX-License-Identifier: GPL-2.0
"""One recording with every sample field and every kernel record type, all values distinct."""

from perfdata import BRANCH_HW_INDEX, CONTEXT_USER, Attr, F, Read, Recording, S

PID, TID = 0x1234, 0x1235
EVERY_FIELD = (1 << len(S)) - 1


def add_side_band(rec: Recording) -> None:
    who = {"pid": PID, "tid": TID, "cpu": 2, "stream_id": 0x77}
    rec.comm(PID, "job", exec=True, time=10, cpu=1)
    rec.mmap(PID, 0x400000, 0x2000, "/missing/old", pgoff=0x1000, time=11)
    rec.mmap2(PID, 0x500000, 0x2000, "/missing/new", inode=(8, 3, 99, 5), time=12, event=1)
    rec.mmap2(PID, 0x600000, 0x2000, "/missing/id", build_id=bytes(range(20)), time=13)
    rec.fork(PID, PID, tid=TID, time=14)
    rec.namespaces(PID, [(4, 0xF0000000 + n) for n in range(7)], time=15)
    rec.cgroup(0x42, "/user.slice", time=16, **who)
    rec.lost(5, time=17, **who)
    rec.lost_samples(6, time=18, **who)
    rec.throttle(True, time=19, **who)
    rec.throttle(False, time=20, **who)
    rec.aux(0x100, 0x200, 1, time=21, **who)
    rec.itrace_start(PID, time=22)
    rec.switch(True, None, time=23, **who)
    rec.switch(False, (7, 8), time=24, **who)
    rec.text_poke(0xFFFFFFFF81000000, b"\1\2", b"\3\4\5", time=25, **who)
    rec.aux_output_hw_id(0x99, time=26, **who)
    rec.read(PID, [(1000, 21)], event=1, time=27)


def add_samples(rec: Recording) -> None:
    for n in range(1, 4):
        common = {"pid": PID, "tid": TID, "cpu": n, "period": 100 * n, "stream_id": 0x77}
        rec.sample(
            ip=0x400100 + n,
            time=200 - n,
            addr=0x500010,
            read=[(1000 * n, 11), (30 * n, 21)],
            callchain=[CONTEXT_USER, 0x400100 + n, 0x500200, 0x600300],
            raw=bytes(range(1, 13)),
            branch_stack=[(0x400010, 0x400020, 1, 0, 0, 1, 300, 4), (0x400030, 0x500040, 0, 1)],
            hw_index=2,
            regs_user=[0x11, 0x22, 0x33],
            weight=0x1_0000_0002,
            data_src=0x68100142,
            transaction=0x5_0000_0006,
            regs_intr=[0x44, 0x55],
            phys_addr=0x12345000,
            cgroup=0x42,
            data_page_size=4096,
            code_page_size=2 << 20,
            aux=b"auxiliary bytes.",
            stack_user=bytes(range(32)),
            stack_used=16,
            **common,
        )
        rec.sample(event=1, ip=0x500100 + n, time=100 + n, weight_struct=(70000, 2, 3), **common)
        rec.round()


def kitchen_sink(order: str = "<", size: int = 136) -> Recording:
    everything = Attr(
        sample_type=EVERY_FIELD & ~S.WEIGHT_STRUCT,
        read_format=Read.ID | Read.GROUP | Read.ENABLED | Read.RUNNING | Read.LOST,
        flags="mmap comm task mmap2 comm_exec inherit_stat exclude_guest use_clockid cgroup",
        ids=(11, 12),
        name="cpu-clock",
        size=size,
        branch_sample_type=BRANCH_HW_INDEX | 8,
        regs_user=0b1011,
        regs_intr=0b110,
        stack_user=32,
        max_stack=99,
        aux_sample_size=16,
    )
    fixed = S.IDENTIFIER | S.IP | S.TID | S.TIME | S.ID | S.STREAM_ID | S.CPU | S.PERIOD
    plain = Attr(
        sample_type=fixed | S.WEIGHT_STRUCT,
        config=2,
        read_format=Read.ID | Read.ENABLED | Read.RUNNING,
        flags="exclude_kernel",
        ids=(21, 22),
        name="page-faults",
        size=size,
    )
    rec = Recording(everything, plain, order=order)
    rec.features[F.CMDLINE] = rec.strings(["perf", "record", "job"])
    rec.features[F.TOTAL_MEM] = rec.words([1 << 20])
    rec.features[F.SAMPLE_TIME] = rec.words([101, 199])
    rec.build_id("/missing/new", bytes(range(100, 120)))
    rec.time_conv(10, 500, 123456, 7, 0xFFFF)
    rec.id_index([(11, 0, 0, -1), (12, 1, 1, -1), (21, 0, 0, -1), (22, 1, 1, -1)])
    rec.thread_map({PID: "job"})
    rec.cpu_map([0, 1, 3])
    rec.event_update(0, 11, b"msec\0")
    add_side_band(rec)
    add_samples(rec)
    rec.exit(PID, tid=TID, time=300)
    return rec
