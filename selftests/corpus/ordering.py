# SPDX-License-Identifier: GPL-2.0
"""Cases in which the order of the file is not the order of time, or an id changes its meaning."""

from collections.abc import Iterator

from case import EPOCH, JOB, LIBRARY, NOWHERE, PROGRAM, USUAL, WORKER, Case, Map, Task, event
from perfdata import MISC_EXEC, USER, Attr, R, S

CHILD = Task(200, 200, JOB.comm)
SECOND = Map("/corpus/libtwo.so", LIBRARY.start, pgoff=0x5000)
ROUND = None


def timed(case: Case, *rings: tuple[int, list[int]] | None) -> Case:
    """Each ring is a CPU, and the times of the samples that one pass finds there."""
    for ring in rings:
        if ring is ROUND:
            case.rec.round()
            continue
        cpu, times = ring
        for time in times:
            case.sample(time, (JOB, WORKER)[cpu % 2], cpu=cpu)
    return case


def rounds() -> Iterator[Case]:
    about, trap = "Two rings in one round.", "Merge by time. Neighbours are 1 ns apart."
    case = Case("interleaved-cpus", about, trap).start()
    yield timed(case, (0, [11, 13, 14, 17]), (1, [10, 12, 15, 16]), ROUND)

    for name in "file", "pipe":
        about = f"Each round of a {name} has samples that are older than some of the one before."
        trap = "A round releases only what is no newer than the newest of the round before it."
        case = Case(f"across-rounds-{name}", about, trap).start()
        case.piped = name == "pipe"
        timed(case, (0, [11, 13]), (1, [12, 20]), ROUND, (0, [15, 22]), (1, [30]), ROUND)
        yield timed(case, (0, [25, 31]), ROUND)

    about = "A rename comes one round after a sample that it precedes."
    case = Case("comm-across-round", about, "Name a sample only once it is released.").start()
    renamed = WORKER._replace(comm="renamed")
    case.sample(11, WORKER, cpu=1)
    case.sample(21, renamed, cpu=1)
    case.rec.round()
    case.comm(renamed, 15)
    case.sample(23)
    case.rec.round()
    yield case

    about, trap = "No FINISHED_ROUND at all.", "The last record may be the oldest. Sort at the end."
    case = Case("no-rounds", about, trap).start()
    yield timed(case, (0, [20, 22]), (1, [21, 30]), (0, [40, 42]), (1, [41]), (2, [10]))

    about = "Rounds with no records, and samples after the last round."
    case = Case("empty-rounds", about, "The end of the input releases what is still queued.")
    case.rec.round()
    yield timed(case.start(), (0, [11]), ROUND, ROUND, ROUND, (0, [21, 23]), (1, [22]))

    about = "An interrupt wrote between another writer's taking the time and its reserving room."
    case = Case("unsorted-ring", about, "Even one ring is not sorted, so merging is not enough.")
    yield timed(case.start(), (0, [11, 14, 13, 15]), (1, [12]), ROUND)

    about = "A sample breaks the round guarantee, as happens now and then."
    case = Case("late-sample", about, "It cannot be put in its place any more, but must be kept.")
    case.ordered = False
    yield timed(case.start(), (0, [20]), ROUND, (0, [30]), ROUND, (1, [15]), (0, [40]), ROUND)

    about = "Two snapshots of overwritten rings, each newest first, with a rename among them."
    attr = event(flags=Attr.flags + " write_backward")
    case = Case("backward-rings", about, "Time falls within a ring.", attr)
    case.sample(31, renamed)
    case.comm(renamed, 25)
    case.sample(21, WORKER)
    first = len(case.rec.records)
    case.start()
    case.rec.records[first:] = reversed(case.rec.records[first:])
    case.sample(33, cpu=1)
    case.sample(23, cpu=1)
    yield timed(case, ROUND, (0, [55, 53, 51]), (2, [54, 52]), ROUND)


def ties() -> Iterator[Case]:
    about = "Samples of one time, on several CPUs and on both sides of a round."
    case = Case("equal-times", about, "Ties keep the order of the file. None is a duplicate.")
    yield timed(case.start(), (2, [11, 11]), (0, [11, 12]), (1, [10, 11]), ROUND, (3, [11, 12]))

    about = "A COMM and an MMAP2 have the time of the samples around them."
    case = Case("equal-times-side-band", about, "Side band does not win a tie, or lose it.").start()
    renamed = JOB._replace(comm="renamed")
    case.sample(11, JOB, LIBRARY)
    case.comm(renamed, 11)
    case.sample(11, renamed, LIBRARY)
    case.map(renamed, SECOND, 11)
    case.sample(11, renamed, SECOND)
    yield case


def after_their_samples() -> Iterator[Case]:
    """CPU 0's ring is copied first, so what happened on CPU 1 comes after all its samples."""
    trap = "The record applies from its time on, wherever it is in the file."

    case = Case("comm-after-samples", "A thread's rename follows its samples.", trap).start()
    renamed = WORKER._replace(comm="renamed")
    case.sample(11, WORKER)
    case.sample(21, renamed)
    case.sample(23, JOB)
    case.comm(renamed, 15, cpu=1)
    yield case

    case = Case("mmap-after-samples", "A map follows the samples in it.", trap).start()
    plugin = Map("/corpus/plugin.so", 0x7F0000050000, pgoff=0x2000)
    case.sample(11, JOB, NOWHERE._replace(start=plugin.start))
    case.sample(21, JOB, plugin)
    case.map(WORKER, plugin, 15, cpu=1)
    yield case

    case = Case("exec-after-samples", "An exec and its map follow their samples.", trap).start()
    after, program = JOB._replace(comm="next"), Map("/corpus/next", PROGRAM.start)
    case.sample(11)
    case.sample(21, after, program)
    case.exit(WORKER, 14, cpu=1)
    case.comm(after, 15, exec=True, cpu=1)
    case.map(after, program, 16, cpu=1)
    yield case

    about = "The FORK of a process and that of a thread follow their samples."
    case = Case("fork-after-samples", about, "Each inherits the name of the thread that made it.")
    thread = WORKER._replace(tid=102)
    case.start().sample(21, CHILD, LIBRARY)
    case.sample(23, thread)
    case.fork(CHILD, JOB, 15, cpu=1)
    case.fork(thread, WORKER, 16, cpu=1)
    yield case

    about = "The time in a FORK's body is later than that in its trailer, and than a sample."
    case = Case("fork-two-times", about, "Sort by the trailer's time.").start()
    case.sample(21, CHILD)
    body = case.rec.pack("IIIIQ", CHILD.pid, JOB.pid, CHILD.tid, JOB.tid, EPOCH + 30)
    case.rec.side_band(R.FORK, body, pid=JOB.pid, **case.trailer(20, cpu=1))
    yield case


def maps() -> Iterator[Case]:
    about = "A library takes the place of another. Both maps precede all samples in the file."
    case = Case("replaced-map", about, "There is no unmap record. Go by the sample's time.").start()
    case.map(JOB, SECOND, 15)
    case.sample(11, WORKER, LIBRARY, 0x101, cpu=1)
    case.sample(21, WORKER, SECOND, 0x101, cpu=1)
    yield case

    about = "A map lands in the middle of an older one."
    case = Case("split-map", about, "Both ends remain, and the upper keeps its offsets.").start()
    middle = SECOND._replace(start=LIBRARY.start + 0x1000, size=0x1000)
    case.sample(11, JOB, LIBRARY, 0x1000)
    case.sample(21, JOB, LIBRARY, 0xFFF)
    case.sample(22, JOB, middle, 0)
    case.sample(23, JOB, middle, 0xFFF)
    case.sample(24, JOB, LIBRARY, 0x2000)
    case.sample(25, JOB, NOWHERE._replace(start=LIBRARY.start), LIBRARY.size)
    case.map(WORKER, middle, 15, cpu=1)
    yield case

    about = "A parent replaces a map after a fork, whose record comes last."
    case = Case("fork-copies-maps", about, "A process has a copy as of then; a thread shares.")
    case.start().map(JOB, SECOND, 20)
    case.sample(21, CHILD, LIBRARY)
    case.sample(23, WORKER, SECOND)
    case.fork(CHILD, JOB, 15, cpu=1)
    yield case


def lifetimes() -> Iterator[Case]:
    about = "A thread exits, and another process's new thread gets its tid."
    case = Case("reused-tid", about, "FORK starts afresh: another name, and other maps.").start()
    other, program = Task(300, 300, "other"), Map("/corpus/other", PROGRAM.start)
    heir = other._replace(tid=WORKER.tid)
    case.comm(other, 6)
    case.map(other, program, 7)
    case.sample(11, WORKER)
    case.sample(21, heir, program)
    case.exit(WORKER, 15, cpu=1)
    case.fork(heir, other, 16, cpu=1)
    yield case

    about = "A process that has run another program exits, and a new child gets its pid."
    case = Case("reused-pid", about, "Nothing of the first process may survive the FORK.").start()
    first = CHILD._replace(comm="first")
    case.sample(15, first, SECOND)
    case.sample(21, CHILD, LIBRARY)
    case.fork(CHILD, JOB, 10, cpu=1)
    case.comm(first, 11, exec=True, cpu=1)
    case.map(first, SECOND, 12, cpu=1)
    case.exit(first, 16, cpu=1)
    case.fork(CHILD, JOB, 17, cpu=1)
    yield case

    about = "A process's EXIT precedes its last sample in the file, but not in time."
    case = Case("exit-before-samples", about, "Forget nothing when the EXIT is read.").start()
    case.exit(WORKER, 20)
    case.exit(JOB, 21)
    yield timed(case, (1, [11]), (2, [13]))

    about = "A thread is sampled after its EXIT, as CPU-wide events do while it winds down."
    case = Case("samples-after-exit", about, "It keeps its name until the tid is reused.").start()
    case.sample(11, WORKER)
    case.exit(WORKER, 15)
    case.sample(17, WORKER)
    case.perf_shows("comm", ["worker", None], "script forgets a thread at its EXIT.")
    yield case

    about = "A process's first thread exits, and another one runs on."
    case = Case("leader-exits-first", about, "The maps live as long as any thread.").start()
    case.exit(JOB, 10)
    case.sample(11, WORKER, LIBRARY)
    yield case


def made_up() -> Iterator[Case]:
    def running(case: Case) -> None:
        case.fork(JOB, Task(1, 1, "init"), None, USER | MISC_EXEC)
        case.comm(JOB, None)
        case.map(JOB, PROGRAM, None)

    case = Case(
        "time-zero",
        "The recorder describes a running process, with trailers of zeros.",
        "Id 0 is in no list and means the first event. Time 0 means at once.",
        event(USUAL | S.IDENTIFIER),
        event(USUAL | S.IDENTIFIER | S.STREAM_ID, "page-faults"),
    )
    running(case)
    case.sample(11, event=1)
    case.sample(13)
    yield case

    about = "The description comes after the samples, as with --tail-synthesize."
    case = Case("time-zero-at-end", about, "A record of time 0 goes ahead of all that is queued.")
    timed(case, (0, [11, 13]), ROUND)
    running(case)
    yield case

    about = "A made-up FORK of a process that has long run another program."
    case = Case("time-zero-fork", about, "With FORK_EXEC in misc, the maps are not inherited.")
    child = CHILD._replace(comm="child")
    running(case)
    case.fork(child, JOB, None, USER | MISC_EXEC)
    case.comm(child, None)
    case.map(child, LIBRARY, None)
    case.sample(11, child, LIBRARY)
    case.sample(13, child, NOWHERE._replace(start=PROGRAM.start))
    yield case


def losses() -> Iterator[Case]:
    about = "Two rings overflow, and the recorder ends with the count of lost samples."
    case = Case("lost-records", about, "They are not samples, and the two counts overlap.").start()
    case.sample(11)
    case.lose(5, 30)
    case.sample(31)
    case.lose(2**32 + 1, 20, cpu=1)
    case.sample(21, WORKER, cpu=1)
    case.rec.round()
    case.lose_samples(4, 40)
    yield case

    about = "The FORK of a thread and the MMAP2 of a library are among the lost records."
    trap = "Keep the samples. The thread has no name, but has its process's maps by its pid."
    case = Case("lost-side-band", about, trap).start()
    case.lose(2, 10)
    case.sample(11, WORKER._replace(tid=102))["comm"] = None
    case.sample(13, JOB, NOWHERE)
    yield case


def cases() -> Iterator[Case]:
    yield from rounds()
    yield from ties()
    yield from after_their_samples()
    yield from maps()
    yield from lifetimes()
    yield from made_up()
    yield from losses()
