# SPDX-License-Identifier: GPL-2.0
"""Cases for each way in which today's recorders lay samples out."""

from collections.abc import Iterator

from case import BASIC, JOB, LIBRARY, NOWHERE, PROGRAM, USUAL, VMLINUX, WORKER
from case import Case, Map, Task, event
from perfdata import BRANCH_COUNTERS, BRANCH_HW_INDEX, CONTEXT_KERNEL, CONTEXT_USER
from perfdata import Attr, F, R, Read, S
from tracing import Format, tracing_data
from values import BIG

EVERY_FIELD = (1 << len(S)) - 1
EVERY_READ = Read.ENABLED | Read.RUNNING | Read.ID | Read.LOST
TICK = Format("demo:tick", 77, [("u32 count", 4)], '"count=%u", REC->count')

TRAPS = {
    S.IP: "An address is a full u64.",
    S.TID: "The pid comes before the tid. Names go by the tid, and maps by the pid.",
    S.TIME: "Times are above 2**53, and so do not fit a double.",
    S.ADDR: "It lies between TIME and ID, and may be 0.",
    S.READ: "The period is the difference from the previous value of the same id.",
    S.CALLCHAIN: "The count includes context markers, and may be 0.",
    S.ID: "Each CPU has its own id. It comes before CPU and after ADDR.",
    S.CPU: "It is a u32 and 4 reserved bytes, and comes before PERIOD.",
    S.PERIOD: "It overrides the attr's period.",
    S.STREAM_ID: "It comes before CPU and PERIOD although its bit is higher, and names no event.",
    S.RAW: "The size is a u32, and includes the padding that aligns the whole field.",
    S.BRANCH_STACK: "An entry has three words, the last of bit-fields. There may be none.",
    S.REGS_USER: "The attr's mask gives the count. After an abi of 0 there are no registers.",
    S.STACK_USER: "A second size says how much is valid. It is absent if the first is 0.",
    S.WEIGHT: "It is one u64, unlike WEIGHT_STRUCT.",
    S.DATA_SRC: "It has bits above the first 32.",
    S.IDENTIFIER: "It is the first word of a sample, and the last of a trailer.",
    S.TRANSACTION: "The abort code is in the upper half.",
    S.REGS_INTR: "It has its own mask in the attr. After an abi of 0 there are no registers.",
    S.PHYS_ADDR: "It may be 0, and may exceed 32 bits.",
    S.AUX: "The size is a u64, unlike that of RAW, and may be 0.",
    S.CGROUP: "It is an id, whose path is in a CGROUP record.",
    S.DATA_PAGE_SIZE: "It is in bytes, and 0 if unknown.",
    S.CODE_PAGE_SIZE: "It is in bytes, and 0 if unknown.",
    S.WEIGHT_STRUCT: "One u64 holds 32, 16 and 16 bits, from its low end.",
}


def slug(name: str | None) -> str:
    return str(name).lower().replace("_", "-")


def single_fields() -> Iterator[Case]:
    for bit in S:
        name = "bpf-output" if bit == S.RAW else "cpu-clock"
        about = f"sample_type is {bit.name} and nothing else."
        trap = f"No field can be taken for granted. {TRAPS[bit]}"
        yield Case(f"only-{slug(bit.name)}", about, trap, event(bit, name)).start().run()
        if not bit & BASIC:
            about, attr = f"{bit.name} beside IP, TID, TIME and PERIOD.", event(BASIC | bit, name)
            yield Case(f"with-{slug(bit.name)}", about, TRAPS[bit], attr).start().run()


def all_fields() -> Iterator[Case]:
    trap = "Fields are not in the order of their bits, and an empty one moves all that follow."
    for name, other, order in (
        ("all-fields", S.WEIGHT_STRUCT, "<"),
        ("all-fields-weight-struct", S.WEIGHT, "<"),
        ("all-fields-big-endian", S.WEIGHT, ">"),
    ):
        branches = 1 << 3 | BRANCH_HW_INDEX
        attr = event(
            EVERY_FIELD & ~other, "bpf-output", read_format=EVERY_READ, branch_sample_type=branches
        )
        about = f"Every field but {other.name}, which shares its place with the other weight."
        case = Case(name, about, trap, attr, order=order).start().run()
        if order == ">":
            case.trap = "Bit-fields start at the top of their word. Raw, stack and AUX are bytes."
            dumps = [bytes.fromhex(sample["stack_user"]) for sample in case.samples()]
            words = [b"".join(d[at : at + 8][::-1] for at in range(0, len(d), 8)) for d in dumps]
            why = "It swaps the dump as if it held only 64-bit words."
            case.perf_shows("stack_user", [dump.hex() for dump in words], why)
        yield case


def field_variants() -> Iterator[Case]:
    for name, bit, trap in (
        ("hw-index", BRANCH_HW_INDEX, "One more word lies between the count and the entries."),
        ("counters", BRANCH_COUNTERS, "One more word for each entry follows all the entries."),
    ):
        attr = event(BASIC | S.BRANCH_STACK | S.WEIGHT, branch_sample_type=1 << 3 | bit)
        about = "branch_sample_type changes the layout of BRANCH_STACK. WEIGHT follows it."
        case = Case(f"branch-{name}", about, trap, attr).start().run()
        if bit == BRANCH_COUNTERS:
            # perf crashes on counters that the header does not describe.
            caps = map(case.rec.string, ("branch_counter_nr", "4", "branch_counter_width", "2"))
            case.rec.features[F.CPU_PMU_CAPS] = case.rec.pack("I", 2) + b"".join(caps)
        yield case

    case = Case(
        "kernel-and-user",
        "Samples in the kernel, in a program, and outside every map.",
        "The kernel's map has pid -1 and a symbol after its name. Markers are not frames.",
        event(USUAL | S.CALLCHAIN),
    )
    case.map_kernel()
    case.start()
    kernel = [CONTEXT_KERNEL, VMLINUX.start + 0x1235, VMLINUX.start + 0x2001]
    case.sample(101, JOB, VMLINUX, 0x1235, callchain=[*kernel, CONTEXT_USER, LIBRARY.start + 0x51])
    case.sample(103, WORKER, VMLINUX, 0x1235, callchain=kernel)
    case.sample(105)
    case.sample(107, JOB, NOWHERE)
    yield case

    case = Case(
        "large-values",
        "Ids that differ only in their upper halves, and periods above 2**53.",
        "Ids and periods are u64.",
        event(USUAL | S.ID, ids=[BIG + cpu for cpu in range(4)]),
        event(USUAL | S.ID, "task-clock", ids=[BIG + 2**32 + cpu for cpu in range(4)]),
    ).start()
    case.sample(101, event=1, period=BIG)
    case.sample(103, event=0, period=2**63 - 1)
    yield case

    case = Case(
        "string-padding",
        "Names and paths of 7, 8 and 15 bytes, some with spaces.",
        "A string of 8 bytes takes 16. The trailer starts after the padding.",
    )
    for n, name in enumerate(("seven77", "eight888", "fifteen (b) tes")):
        task, place = Task(200 + n, 200 + n, name), Map("/" + name[1:], 0x400000)
        case.comm(task, 10 * n + 1)
        case.map(task, place, 10 * n + 2)
        case.sample(10 * n + 3, task, place)
    yield case


def read_formats() -> Iterator[Case]:
    options = Read.ENABLED, Read.RUNNING, Read.LOST, Read.GROUP
    for choice in range(1 << len(options)):
        bits = [bit for n, bit in enumerate(options) if choice >> n & 1]
        form, fields = Read.ID | sum(bits), USUAL | S.ID | S.READ | S.CALLCHAIN
        attrs = [event(fields, read_format=form)]
        trap = "The value comes first, then the times, then the id."
        if form & Read.GROUP:
            attrs.append(event(fields, "page-faults", read_format=form, period=0, flags=""))
            trap = "The times come once, ahead of the values. Each value is a sample of its event."
        names = ["ID", *(str(bit.name) for bit in bits)]
        about = f"read_format is {' | '.join(names)}. A callchain follows the values."
        case = Case(slug("_".join(["read", *names])), about, trap, *attrs).start()
        for n in range(3):
            case.sample(101 + 2 * n)
        yield case

    fields, form = USUAL | S.ID | S.READ, Read.ID | Read.GROUP
    case = Case(
        "read-group-differences",
        "A leader samples for a group of three, on two CPUs.",
        "Differences are kept for each id and taken in time order. One of 0 gives no sample.",
        event(fields, read_format=form),
        *(event(fields, n, read_format=form, period=0) for n in ("task-clock", "page-faults")),
    )
    case.rec.features[F.GROUP_DESC] = (
        case.rec.pack("I", 1) + case.rec.string("{anon_group}") + case.rec.pack("II", 0, 3)
    )
    case.start()
    case.sample(101, cpu=0, counted={0: 1000, 1: 900, 2: 0})
    case.sample(105, WORKER, cpu=0, counted={0: 1001, 1: 0, 2: 5})
    case.sample(103, WORKER, cpu=1, counted={0: 1002, 1: BIG, 2: 7})
    case.sample(107, cpu=1, counted={0: 1003, 1: 800, 2: 0})
    yield case


def several_events() -> Iterator[Case]:
    for name, fields, trap in (
        ("id", USUAL | S.ID, "The id is a sample's 4th word, and a trailer's last but one."),
        (
            "id-after-addr",
            USUAL | S.ID | S.ADDR | S.STREAM_ID,
            "ADDR moves the id in a sample, and STREAM_ID moves it in a trailer.",
        ),
        ("identifier", USUAL | S.IDENTIFIER, "The id is a sample's first word, a trailer's last."),
        ("id-and-identifier", USUAL | S.ID | S.IDENTIFIER, "The id is there twice."),
    ):
        for trailers in True, False:
            attrs = (event(fields, n, sample_id_all=trailers) for n in ("cpu-clock", "page-faults"))
            yield Case(
                f"events-{name}" + ("" if trailers else "-no-trailers"),
                f"Two events of one layout, {'with' if trailers else 'without'} sample_id_all.",
                trap if trailers else "Only samples have an id. Other records end at their body.",
                *attrs,
            ).start().run()

    yield Case(
        "events-id-different-tails",
        "Two events that agree up to ID, and differ after it.",
        "Layouts can differ without IDENTIFIER, as long as the id stays in its place.",
        event(USUAL | S.ID | S.CALLCHAIN),
        event(USUAL & ~S.PERIOD | S.ID | S.WEIGHT, "page-faults", period=17),
    ).start().run()

    case = Case(
        "events-dummy",
        "A dummy event carries the side band, and another one the samples.",
        "The first event has no samples, and its layout is not theirs.",
        event(USUAL | S.IDENTIFIER, "dummy"),
        event(USUAL | S.IDENTIFIER | S.ADDR, "page-faults", flags=""),
    ).start()
    case.sample(101, event=1)
    case.sample(103, WORKER, LIBRARY, event=1)
    yield case


def mixed(name: str, about: str, trap: str, order: str = "<", size: int = 136) -> Case:
    """The scene that every container holds, so that all have the same samples."""
    common = S.IDENTIFIER | S.IP | S.TID | S.TIME
    case = Case(
        name,
        about,
        trap,
        event(common | S.CPU | S.PERIOD | S.CALLCHAIN, size=size),
        event(common | S.ADDR, "page-faults", period=17, flags="comm", size=size),
        order=order,
    )
    return case.start()


def play(case: Case, threads: bool = False) -> Case:
    """Two CPUs, of which the second renames a thread that the first has sampled."""
    renamed = WORKER._replace(comm="renamed")
    if threads:
        case.thread()
    case.sample(101, WORKER)
    case.sample(105, JOB, LIBRARY, event=1)
    case.sample(111, renamed, LIBRARY)
    if threads:
        case.thread()
    case.sample(103, cpu=1)
    case.comm(renamed, 107, cpu=1, event=1)
    case.sample(109, renamed, cpu=1, event=1)
    return case


def containers() -> Iterator[Case]:
    for order, suffix in ("<", ""), (">", "-big-endian"):
        swap = " Every integer is big-endian, and is swapped by its own width." * (order == ">")
        about = "Two events of different layouts, in "
        trap = "Find the event before the layout, of a trailer too."
        yield play(mixed(f"file{suffix}", about + "a file.", trap + swap, order))

        trap = "The header has 16 bytes. Attrs and features are records."
        case = play(mixed(f"pipe{suffix}", about + "a pipe.", trap + swap, order))
        case.piped = True
        if order == ">":
            why = "In a pipe, it swaps two u32 as one u64: pid and tid, and cpu and its padding."
            case.perf_shows("pid", [101, 100, 100, 101, 101], why)
            case.perf_shows("tid", [100] * 5, why)
            case.perf_shows("comm", ["job"] * 5, why)
            case.perf_shows("cpu", [0, 0, None, None, 0], why)
        yield case

        trap = "The samples are in data.N, which have no header and no rounds, and must be merged."
        about += "a directory, as from --threads."
        yield play(mixed(f"directory{suffix}", about, trap + swap, order), threads=True)

    case = play(
        mixed(
            "file-big-endian-32-bit",
            "A file from a big-endian recorder whose long has 32 bits.",
            "The halves of each word of the feature bitmap are exchanged.",
            ">",
        )
    )
    case.header = {"long_size": 4}
    yield case


def compressed() -> Iterator[Case]:
    stream = "The zstd frame never ends, and the records after a COMPRESSED one are not aligned."
    split = "Keep one zstd stream, and carry what is left of a record over to the next payload."
    for name, about, trap, chunk in (
        ("zstd", "One COMPRESSED record holds all the records.", stream, 4096),
        ("zstd-split", "A sample is split over two COMPRESSED records.", split, 0),
        ("zstd-pieces", "Payloads of 13 bytes, which split headers too.", split, 13),
        ("zstd-pipe", "A pipe with a sample that is split over two payloads.", split, 0),
        ("zstd-compressed2", "COMPRESSED2, from perf 6.16 on.", "Padding is not zstd data.", 0),
    ):
        case = play(mixed(name, about, trap))
        kind = R.COMPRESSED2 if name == "zstd-compressed2" else R.COMPRESSED
        case.rec.compress(chunk=chunk or sum(map(len, case.rec.records)) - 20, kind=kind)
        case.rec.round()
        case.piped = name == "zstd-pipe"
        if kind == R.COMPRESSED2:
            case.perf_refuses("failed to process type: 83", "file", "The type is newer than it.")
        yield case

    case = mixed("zstd-directory", "A compressed directory.", "Each data.N is a stream of its own.")
    for rec in play(case, threads=True).threads:
        rec.compress(chunk=100)
        case.main.features[F.COMPRESSED] = rec.features[F.COMPRESSED]
    yield case


def other_records() -> Iterator[Case]:
    case = mixed("other-records", "Records that bear on no sample.", "Skip each by its size.")
    ids = case.trailer(50) | {"pid": JOB.pid}
    case.rec.id_index([(id_, cpu, cpu, -1) for a in case.attrs for cpu, id_ in enumerate(a.ids)])
    case.rec.thread_map({JOB.pid: JOB.comm})
    case.rec.cpu_map([0, 1, 2, 3])
    case.rec.time_conv(10, 500, 123456)
    case.rec.finished_init()
    case.rec.throttle(True, **ids)
    case.rec.throttle(False, **ids)
    case.rec.switch(True, None, **ids)
    case.rec.namespaces(links=[(4, 0xF0000000 + n) for n in range(7)], **ids)
    yield play(case)

    for name, kind in ("kernel", 60), ("tool", 200):
        about = f"A record of type {kind}, which is not assigned, in the {name}'s range."
        case = mixed(f"unknown-{name}-record", about, "Skip it by its size, and go on.")
        if kind < R.ATTR:
            case.rec.side_band(kind, bytes(range(16)), **case.trailer(50))
        else:
            case.rec.add(kind, bytes(range(16)))
        says = "Found 1 unknown events" if kind < R.ATTR else f"failed to process type: {kind}"
        case.perf_refuses(says, "file", "It stops at a record of unknown type.")
        yield play(case)

    about, trap = "Feature 100, which is not assigned.", "It is no reason to refuse the file."
    case = play(mixed("unknown-feature", about, trap))
    case.main.features[100] = bytes(range(24))
    yield case

    for name in "file", "pipe":
        about = f"Attrs of 160 bytes, as from a later kernel, in a {name}."
        trap = "Find what follows an attr by its own size, not by that of your struct."
        case = play(mixed(f"larger-attr-{name}", about, trap, size=160))
        case.piped = name == "pipe"
        if not case.piped:
            why = "It refuses an attr that is larger than its own."
            case.perf_refuses("incompatible file format", "file", why)
        yield case


def tracepoints() -> Iterator[Case]:
    for name, order, trap in (
        ("file", "<", "The format is in the TRACING_DATA feature, under the attr's config."),
        ("pipe", "<", "The tracing data follows its record, whose size does not cover it."),
        ("big-endian", ">", "The payload starts 4 bytes into a word, and has its own widths."),
    ):
        attr = Attr(
            USUAL | S.RAW, type=2, config=TICK.id, period=1, ids=range(1, 5), name=TICK.name
        )
        about = "A tracepoint with one field of its own."
        case = Case(f"tracepoint-{name}", about, trap, attr, order=order).start()
        case.main.features[F.TRACING_DATA] = tracing_data([TICK], order)
        case.piped = name == "pipe"
        for n in range(1001, 1004):
            case.sample(n, period=1, raw=TICK.payload(order, n))["trace"] = f"count={n}"
        yield case


def build_ids() -> Iterator[Case]:
    places = (
        PROGRAM._replace(build_id=bytes(range(0x10, 0x24))),
        LIBRARY._replace(build_id=bytes(range(0x80, 0x90))),
        Map("/corpus/libplain.so", 0x7F0000020000),
    )
    for name, flags, trap in (
        ("mmap2", " build_id", "A bit of misc says that a size and an id replace the inode."),
        ("feature", "", "The ids come after the samples, by path, each with its size."),
    ):
        about = f"Build ids of 20 and 16 bytes, and a file without one: {name.upper()}."
        case = Case(f"build-id-{name}", about, trap, event(flags=Attr.flags + flags))
        case.comm(JOB, 1)
        for n, place in enumerate(places):
            case.map(JOB, place if flags else place._replace(build_id=b""), 10 * n + 2)
            case.sample(10 * n + 3, JOB, place)
            if place.build_id and not flags:
                case.rec.build_id(place.path, place.build_id)
        yield case


def cases() -> Iterator[Case]:
    yield from containers()
    yield from single_fields()
    yield from all_fields()
    yield from field_variants()
    yield from read_formats()
    yield from several_events()
    yield from compressed()
    yield from other_records()
    yield from tracepoints()
    yield from build_ids()
