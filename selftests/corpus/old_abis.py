# SPDX-License-Identifier: GPL-2.0
"""Cases for what older kernels and recorders write, and the module when it acts like them."""

from collections.abc import Iterator
from typing import Any

from case import JOB, LIBRARY, PROGRAM, USUAL, VMLINUX, WORKER, Case, Task, event
from perfdata import MISC_EXEC, USER, Attr, Read, S
from values import Json

OLD_FLAGS = "mmap comm task"

# PERF_ATTR_SIZE_VERn: the size, and the sample fields and members that came with it.
VERSIONS: tuple[tuple[int, int, Json], ...] = (
    (64, S.CALLCHAIN, {}),
    (72, S.ADDR, {}),
    (80, S.BRANCH_STACK, {}),
    (96, S.REGS_USER | S.STACK_USER, {}),
    (104, S.REGS_INTR, {}),
    (112, S.CALLCHAIN, {"max_stack": 127}),
    (120, S.AUX, {}),
    (128, S.WEIGHT_STRUCT, {"sig_data": 0x1234}),
    (136, S.CODE_PAGE_SIZE, {"config3": 0x5678}),
)


def pair(fields: int, **members: Any) -> list[Attr]:
    """Two events as before Linux 3.12: one sample type, with ID, and no MMAP2."""
    members = {"flags": OLD_FLAGS} | members
    return [event(fields | S.ID, name, **members) for name in ("cpu-clock", "page-faults")]


def bare(case: Case) -> Case:
    """Without features, only an event's type and config say what it is."""
    case.main.features.clear()
    return case


def attr_sizes() -> Iterator[Case]:
    for version, (size, fields, members) in enumerate(VERSIONS):
        for name, trap in (
            ("file", "The header gives the size of an entry. Members beyond the attr's are 0."),
            ("pipe", "The ids follow the attr at its own size, and are not further members."),
        ):
            about = f"Two attrs of PERF_ATTR_SIZE_VER{version}, {size} bytes, in a {name}."
            attrs = pair(USUAL | fields, size=size, sample_id_all=size > 64, **members)
            case = Case(f"attr-ver{version}-{name}", about, trap, *attrs).start().run()
            case.piped = name == "pipe"
            yield case


def headers() -> Iterator[Case]:
    for name, order, size, header, about, trap in (
        ("attr-size-0", "<", 0, 104, "Attrs whose size is 0.", "Take that as 64."),
        ("magic-perffile", "<", 72, 104, "The magic before Linux 3.4.", "It is not PERFILE2."),
        (
            "magic-perffile-big-endian",
            ">",
            72,
            104,
            "The magic before Linux 3.4, from a big-endian recorder.",
            "It reads the same in both byte orders. Only the sizes tell them apart.",
        ),
        (
            "header-72",
            "<",
            64,
            72,
            "The header before features.",
            "Ids lie where the bitmap would.",
        ),
    ):
        attrs = pair(USUAL, size=size, sample_id_all=False)
        case = bare(Case(name, about, trap, *attrs, order=order)).start().run()
        case.header = {"magic": b"PERFFILE", "header_size": header}
        yield case


def side_band() -> Iterator[Case]:
    about = "MMAP records only, as before Linux 3.12."
    trap = "The path follows pgoff, with no inode and no protection between them."
    yield Case("mmap-only", about, trap, event(flags=OLD_FLAGS, size=96)).start().run()

    about = "An MMAP replaces an MMAP2, and the other way round."
    case = Case("mmap-and-mmap2", about, "Both kinds change one address space.").start()
    case.sample(11)
    for time, path, old in (20, "/corpus/by-mmap", True), (30, "/corpus/by-mmap2", False):
        place = PROGRAM._replace(path=path, pgoff=0x1000 * time)
        case.map(JOB, place, time, old)
        case.sample(time + 1, JOB, place)
    yield case

    about = "An exec before Linux 3.16, whose COMM has no flag to say so."
    trap = "A plain COMM may be a rename or an exec. Keep the maps, and let new ones replace them."
    case = Case("exec-without-flag", about, trap, event(flags=OLD_FLAGS, size=96)).start()
    renamed, after = JOB._replace(comm="renamed"), JOB._replace(comm="next")
    program = PROGRAM._replace(path="/corpus/next", pgoff=0)
    case.comm(renamed, 10)
    case.sample(11, renamed)
    case.comm(after, 20)
    case.map(after, program, 21)
    case.sample(23, after, program)
    yield case

    about = "Two events before Linux 3.12, so without IDENTIFIER."
    trap = "The id's place follows from the sample type, which all events share."
    yield Case("no-identifier", about, trap, *pair(USUAL | S.ADDR, size=96)).start().run()


def no_trailers() -> Iterator[Case]:
    old: Json = {"size": 72, "flags": OLD_FLAGS, "sample_id_all": False}
    second = LIBRARY._replace(path="/corpus/libtwo.so")
    for name in "file", "pipe":
        about = f"No sample_id_all, as before Linux 2.6.38. A map is replaced, in a {name}."
        trap = "MMAP has no time. Sorting would put both maps ahead of all the samples."
        case = Case(f"no-trailers-{name}", about, trap, event(**old)).start()
        case.sample(11, JOB, LIBRARY)
        case.map(JOB, second, 20)
        case.sample(21, JOB, second)
        case.rec.round()
        case.piped = name == "pipe"
        if case.piped:
            case.perf_shows("binary", [second.path] * 2, "It sorts a pipe even without trailers.")
        yield case

    about = "No sample_id_all, and two CPUs whose times interleave."
    trap = "Apply the records in the order of the file. The samples can be sorted only afterwards."
    case = Case("no-trailers-two-cpus", about, trap, event(**old)).start()
    for time, cpu in (11, 0), (15, 0), (13, 1), (17, 1):
        case.sample(time, (JOB, WORKER)[cpu], cpu=cpu)
    case.ordered = False
    yield case


def module() -> Iterator[Case]:
    """As kmod/stream.c and kmod/attr.c have it for each older value of the parameter abi."""
    for abi, size, richest in (
        ("2.6.37", 72, S.CALLCHAIN | S.RAW),
        ("3.11", 96, S.CALLCHAIN | S.RAW | S.REGS_USER | S.STACK_USER),
    ):
        trailers = abi != "2.6.37"
        flags = "disabled freq" + " exclude_guest" * trailers
        attrs = pair(
            USUAL | S.CALLCHAIN, size=64, read_format=Read.ID, sample_id_all=trailers, flags=flags
        )
        attrs[0].flags += " " + OLD_FLAGS
        about = f"The form of the stream from /dev/perfx with abi={abi}."
        trap = "A pipe with attrs of 64 bytes and no features. The attr's period is a frequency."
        case = bare(Case(f"module-{abi}-stream", about, trap, *attrs))
        case.piped = True
        case.map_kernel("schedule")
        case.fork(JOB, Task(1, 1, "init"), None, USER | MISC_EXEC)
        case.comm(JOB, None)
        case.map(JOB, PROGRAM, None)
        case.map(JOB, LIBRARY, None)
        case.fork(WORKER, JOB, 4)
        case.comm(WORKER, 5)
        case.run().rec.round()
        case.lose(3, 200)
        case.sample(201, JOB, VMLINUX, callchain=[])
        case.exit(WORKER, 202)
        case.rec.round()
        if not trailers:
            why = "It sorts a pipe even without trailers, so the EXIT overtakes the samples."
            case.perf_shows("comm", [None, "job", None, "job", "job"], why)
        yield case

        about = f"A file with the largest attr, and every field, that the module has at abi={abi}."
        trap = "There is no IDENTIFIER and no MMAP2" + ("." if trailers else ", and no trailer.")
        fields = USUAL | S.ID | S.ADDR | S.STREAM_ID | richest
        attrs = pair(fields, size=size, sample_id_all=trailers)
        yield Case(f"module-{abi}-file", about, trap, *attrs).start().run()


def cases() -> Iterator[Case]:
    yield from attr_sizes()
    yield from headers()
    yield from side_band()
    yield from no_trailers()
    yield from module()
