# SPDX-License-Identifier: GPL-2.0
"""Builds perf.data files and pipes byte by byte, from the ABI and without perfx's code.

    rec = Recording(Attr(sample_type=S.IP | S.TID | S.TIME | S.PERIOD), order=">")
    rec.comm(7, "job", time=1)
    rec.mmap2(7, 0x400000, 0x1000, "/bin/job", time=2)
    rec.sample(pid=7, ip=0x400010, time=3)
    rec.round()
    path.write_bytes(rec.file())        # or rec.pipe()

Every method that adds a kernel record takes the trailer's fields (time, cpu, id, stream_id, pid,
tid), `event` (an index into the attrs) and `misc` as keywords.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

S = IntFlag(
    "S",
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
    "STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
    "DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT",
)
Read = IntFlag("Read", "ENABLED RUNNING ID GROUP LOST")
F = IntEnum(
    "F",
    "TRACING_DATA BUILD_ID HOSTNAME OSRELEASE VERSION ARCH NRCPUS CPUDESC CPUID TOTAL_MEM CMDLINE "
    "EVENT_DESC CPU_TOPOLOGY NUMA_TOPOLOGY BRANCH_STACK PMU_MAPPINGS GROUP_DESC AUXTRACE STAT "
    "CACHE SAMPLE_TIME MEM_TOPOLOGY CLOCKID DIR_FORMAT BPF_PROG_INFO BPF_BTF COMPRESSED "
    "CPU_PMU_CAPS CLOCK_DATA HYBRID_TOPOLOGY PMU_CAPS END",
)
# The one-bit members of perf_event_attr, in order; precise_ip takes two.
ATTR_FLAGS = (
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap "
    "comm freq inherit_stat enable_on_exec task watermark precise_1 precise_2 mmap_data "
    "sample_id_all exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user "
    "mmap2 comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event "
    "aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap "
    "defer_callchain defer_output"
).split()
# mispred, predicted, in_tx, abort, cycles, type, spec, new_type, priv
BRANCH_FLAG_WIDTHS = (1, 1, 1, 1, 16, 4, 2, 4, 3)
BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 17, 1 << 19

KERNEL, USER, HYPERVISOR, GUEST_KERNEL, GUEST_USER = range(1, 6)
MISC_EXEC = MISC_MMAP_DATA = MISC_SWITCH_OUT = 1 << 13
MISC_BUILD_ID = MISC_PREEMPT = 1 << 14
MISC_BUILD_ID_SIZE = 1 << 15
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
MAGIC = 0x32454C4946524550
FILE_HEADER_SIZE, PIPE_HEADER_SIZE = 104, 16
# A zstd frame header with a 1 MiB window. Raw blocks follow, so no library is needed.
ZSTD_FRAME = bytes.fromhex("28b52ffd0050")


class R(IntEnum):
    """Record types."""

    MMAP = 1
    LOST = 2
    COMM = 3
    EXIT = 4
    THROTTLE = 5
    UNTHROTTLE = 6
    FORK = 7
    READ = 8
    SAMPLE = 9
    MMAP2 = 10
    AUX = 11
    ITRACE_START = 12
    LOST_SAMPLES = 13
    SWITCH = 14
    SWITCH_CPU_WIDE = 15
    NAMESPACES = 16
    KSYMBOL = 17
    BPF_EVENT = 18
    CGROUP = 19
    TEXT_POKE = 20
    AUX_OUTPUT_HW_ID = 21
    CALLCHAIN_DEFERRED = 22
    ATTR = 64
    EVENT_TYPE = 65
    TRACING_DATA = 66
    BUILD_ID = 67
    FINISHED_ROUND = 68
    ID_INDEX = 69
    AUXTRACE_INFO = 70
    AUXTRACE = 71
    AUXTRACE_ERROR = 72
    THREAD_MAP = 73
    CPU_MAP = 74
    STAT_CONFIG = 75
    STAT = 76
    STAT_ROUND = 77
    EVENT_UPDATE = 78
    TIME_CONV = 79
    FEATURE = 80
    COMPRESSED = 81
    FINISHED_INIT = 82
    COMPRESSED2 = 83


def pack(order: str, layout: str, *values: Any) -> bytes:
    """As struct.pack, but negative numbers wrap."""
    sizes = [struct.calcsize("<" + code) for code in layout]
    return struct.pack(
        order + layout, *(value % 256**size for value, size in zip(values, sizes, strict=True))
    )


def padded(data: str | bytes, to: int = 8) -> bytes:
    """A string with its NUL, filled up with more of them."""
    raw = data.encode(errors="surrogateescape") if isinstance(data, str) else data
    return raw + bytes(to - len(raw) % to)


def bit_fields(order: str, widths: Sequence[int], values: Sequence[int]) -> int:
    """C bit-fields in a u64: big-endian compilers fill it from the top."""
    word = used = 0
    for width, value in zip(widths, values):
        word |= value << (used if order == "<" else 64 - used - width)
        used += width
    return word


@dataclass
class Attr:
    """A perf_event_attr and its ids. The default is cpu-clock."""

    sample_type: int = S.IP | S.TID | S.TIME | S.PERIOD
    type: int = 1
    config: int = 0
    period: int = 1000
    read_format: int = 0
    flags: str = "mmap comm task mmap2 comm_exec"
    sample_id_all: bool = True
    ids: Sequence[int] = ()
    name: str | None = None  # goes into the EVENT_DESC feature if every attr has one
    size: int = 136
    wakeup: int = 0
    bp_type: int = 0
    config1: int = 0
    config2: int = 0
    branch_sample_type: int = 0
    regs_user: int = 0
    stack_user: int = 0
    clockid: int = 0
    regs_intr: int = 0
    aux_watermark: int = 0
    max_stack: int = 0
    aux_sample_size: int = 0
    sig_data: int = 0
    config3: int = 0
    future_flags: Sequence[int] = ()  # bit numbers
    future: bytes = b""  # what follows config3

    def encode(self, order: str = "<") -> bytes:
        on = {ATTR_FLAGS.index(name) for name in self.flags.split()} | set(self.future_flags)
        if self.sample_id_all:
            on.add(ATTR_FLAGS.index("sample_id_all"))
        values = [int(bit in on) for bit in range(64)]
        precise = ATTR_FLAGS.index("precise_1")
        values[precise : precise + 2] = [values[precise] + 2 * values[precise + 1]]
        flags = bit_fields(order, [1 + (n == precise) for n in range(63)], values)
        data = pack(order, "IIQQ", self.type, self.size, self.config, self.period)
        data += pack(order, "QQQ", self.sample_type, self.read_format, flags)
        data += pack(order, "IIQQ", self.wakeup, self.bp_type, self.config1, self.config2)
        data += pack(order, "QQ", self.branch_sample_type, self.regs_user)
        data += pack(order, "IIQ", self.stack_user, self.clockid, self.regs_intr)
        data += pack(order, "IHHII", self.aux_watermark, self.max_stack, 0, self.aux_sample_size, 0)
        data += pack(order, "QQ", self.sig_data, self.config3) + self.future
        size = self.size or 64
        return data.ljust(size, b"\0")[:size]


@dataclass(init=False)
class Recording:
    """`records` and `features` hold finished bytes; a test may edit them."""

    attrs: list[Attr]
    order: str
    records: list[bytes] = field(repr=False)
    features: dict[int, bytes] = field(repr=False)

    def __init__(self, *attrs: Attr, order: str = "<", arch: str | None = "x86_64") -> None:
        """With arch=None, the recording starts with no features at all."""
        self.attrs, self.order = list(attrs) or [Attr()], order
        self.records, self.features = [], {}
        self._frame = ZSTD_FRAME
        if arch is None:
            return
        self.features[F.HOSTNAME] = self.string("host")
        self.features[F.OSRELEASE] = self.string("6.12.0")
        self.features[F.ARCH] = self.string(arch)
        self.features[F.NRCPUS] = self.pack("II", 4, 4)
        if all(attr.name for attr in self.attrs):
            self.features[F.EVENT_DESC] = self._event_desc()

    def pack(self, layout: str, *values: int) -> bytes:
        return pack(self.order, layout, *values)

    def words(self, values: Sequence[int]) -> bytes:
        return self.pack("Q" * len(values), *values)

    def string(self, text: str) -> bytes:
        """A string as header features store it."""
        data = padded(text, 64)
        return self.pack("I", len(data)) + data

    def strings(self, texts: Sequence[str]) -> bytes:
        return self.pack("I", len(texts)) + b"".join(map(self.string, texts))

    def _event_desc(self) -> bytes:
        data = self.pack("II", len(self.attrs), len(self.attrs[0].encode()))
        for attr in self.attrs:
            data += attr.encode(self.order) + self.pack("I", len(attr.ids))
            data += self.string(attr.name or "") + self.words(attr.ids)
        return data

    def encode(self, kind: int, body: bytes = b"", misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind: int, body: bytes = b"", misc: int = 0, after: bytes = b"") -> None:
        """Any record, without a trailer. `after` is data that its size does not cover."""
        self.records.append(self.encode(kind, body, misc) + after)

    def _fixed(self, attr: Attr, names: str, given: dict[str, Any]) -> bytes:
        """The one-word fields in `names` that the attr asks for. Takes its values from `given`."""
        pid = given.pop("pid", 0)
        own = {
            "TID": self.pack("II", pid, given.pop("tid", pid)),
            "CPU": self.pack("II", given.pop("cpu", 0), 0),
            "PERIOD": self.pack("Q", given.pop("period", attr.period)),
            "ID": self.pack("Q", given.pop("id", attr.ids[0] if attr.ids else 0)),
        }
        own["IDENTIFIER"] = own["ID"]
        data = b""
        for name in names.split():
            word = own.get(name) or self.pack("Q", given.pop(name.lower(), 0))
            if attr.sample_type & S[name]:
                data += word
        return data

    def side_band(self, kind: int, body: bytes, misc: int = 0, event: int = 0, **ids: int) -> None:
        """Any kernel record but a sample, with the trailer that its attr calls for."""
        attr = self.attrs[event]
        trailer = self._fixed(attr, "TID TIME ID STREAM_ID CPU IDENTIFIER", ids)
        assert not ids, f"unknown fields {ids}"
        self.add(kind, body + (trailer if attr.sample_id_all else b""), misc)

    def _counts(self, attr: Attr, counts: Sequence[tuple[int, int]]) -> bytes:
        form = attr.read_format
        times = [11] * bool(form & Read.ENABLED) + [7] * bool(form & Read.RUNNING)
        tails = [[id_] * bool(form & Read.ID) + [3] * bool(form & Read.LOST) for _, id_ in counts]
        if not form & Read.GROUP:
            return self.words([counts[0][0], *times, *tails[0]])
        values = [word for (value, _), tail in zip(counts, tails) for word in (value, *tail)]
        return self.words([len(counts), *times, *values])

    def _branches(self, attr: Attr, branches: Sequence[Sequence[int]], hw_index: int) -> bytes:
        words = [len(branches)] + [hw_index] * bool(attr.branch_sample_type & BRANCH_HW_INDEX)
        for source, target, *flags in branches:
            words += [source, target, bit_fields(self.order, BRANCH_FLAG_WIDTHS, flags)]
        if attr.branch_sample_type & BRANCH_COUNTERS:
            words += range(1, len(branches) + 1)
        return self.words(words)

    def sample(self, event: int = 0, misc: int = USER, **given: Any) -> None:
        """Fields go by their PERF_SAMPLE_ names, in lower case, and default to 0 or empty.

        read: [(value, id)...]; callchain, regs_user, regs_intr: [word...]; raw, stack_user, aux:
        bytes; branch_stack: [(from, to, mispred, predicted, in_tx, abort, cycles, type...)...];
        weight_struct: (u32, u16, u16). Also tid, hw_index, regs_abi and stack_used.
        """
        attr = self.attrs[event]
        abi = given.pop("regs_abi", 2)
        chain = given.pop("callchain", [])
        raw = given.pop("raw", b"")
        raw += bytes(-(len(raw) + 4) % 8)
        stack = given.pop("stack_user", b"")
        stack_used = self.words([given.pop("stack_used", len(stack))] if stack else [])
        aux = given.pop("aux", b"")
        low, middle, high = given.pop("weight_struct", (0, 0, 0))

        def regs(name: str) -> bytes:
            values = given.pop(name, [])
            return self.words([abi, *values] if values else [0])

        def word(name: str) -> bytes:
            return self.pack("Q", given.pop(name, 0))

        body = self._fixed(attr, "IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD", given)
        for bit, data in (
            (S.READ, self._counts(attr, given.pop("read", [(0, 0)]))),
            (S.CALLCHAIN, self.words([len(chain), *chain])),
            (S.RAW, self.pack("I", len(raw)) + raw),
            (
                S.BRANCH_STACK,
                self._branches(attr, given.pop("branch_stack", []), given.pop("hw_index", 0)),
            ),
            (S.REGS_USER, regs("regs_user")),
            (S.STACK_USER, self.pack("Q", len(stack)) + stack + stack_used),
            (S.WEIGHT, word("weight")),
            (S.WEIGHT_STRUCT, self.pack("Q", low | middle << 32 | high << 48)),
            (S.DATA_SRC, word("data_src")),
            (S.TRANSACTION, word("transaction")),
            (S.REGS_INTR, regs("regs_intr")),
            (S.PHYS_ADDR, word("phys_addr")),
            (S.CGROUP, word("cgroup")),
            (S.DATA_PAGE_SIZE, word("data_page_size")),
            (S.CODE_PAGE_SIZE, word("code_page_size")),
            (S.AUX, self.pack("Q", len(aux)) + aux),
        ):
            if attr.sample_type & bit:
                body += data
        assert not given, f"unknown fields {given}"
        self.add(R.SAMPLE, body, misc)

    def _of_task(self, kind: int, pid: int, body: bytes, ids: dict[str, int]) -> None:
        """A record that starts with pid and tid."""
        self.side_band(kind, self.pack("II", pid, ids.get("tid", pid)) + body, pid=pid, **ids)

    def comm(self, pid: int, name: str | bytes, exec: bool = False, **ids: int) -> None:
        self._of_task(R.COMM, pid, padded(name), {"misc": MISC_EXEC * exec, **ids})

    def mmap(
        self, pid: int, start: int, length: int, path: str | bytes, pgoff: int = 0, **ids: int
    ) -> None:
        """For a kernel map, give pid -1."""
        ids.setdefault("misc", KERNEL if pid == -1 else USER)
        self._of_task(R.MMAP, pid, self.words([start, length, pgoff]) + padded(path), ids)

    def mmap2(
        self,
        pid: int,
        start: int,
        length: int,
        path: str | bytes,
        pgoff: int = 0,
        prot: int = 5,
        flags: int = 2,
        inode: tuple[int, int, int, int] = (8, 1, 1234, 0),
        build_id: bytes = b"",
        **ids: int,
    ) -> None:
        ids.setdefault("misc", KERNEL if pid == -1 else USER)
        identity = self.pack("IIQQ", *inode)
        if build_id:
            identity = bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0")
            ids["misc"] |= MISC_BUILD_ID
        body = self.words([start, length, pgoff]) + identity + self.pack("II", prot, flags)
        self._of_task(R.MMAP2, pid, body + padded(path), ids)

    def _task(self, kind: int, pid: int, ppid: int, ptid: int | None, ids: dict[str, int]) -> None:
        parent = ppid if ptid is None else ptid
        body = self.pack("IIIIQ", pid, ppid, ids.get("tid", pid), parent, ids.get("time", 0))
        self.side_band(kind, body, pid=pid, **ids)

    def fork(self, pid: int, ppid: int, ptid: int | None = None, **ids: int) -> None:
        self._task(R.FORK, pid, ppid, ptid, ids)

    def exit(self, pid: int, ppid: int = 1, ptid: int | None = None, **ids: int) -> None:
        self._task(R.EXIT, pid, ppid, ptid, ids)

    def _own_id(self, ids: dict[str, int]) -> int:
        return ids.get("id", next(iter(self.attrs[ids.get("event", 0)].ids), 0))

    def lost(self, count: int, **ids: int) -> None:
        self.side_band(R.LOST, self.words([self._own_id(ids), count]), **ids)

    def lost_samples(self, count: int, **ids: int) -> None:
        self.side_band(R.LOST_SAMPLES, self.words([count]), **ids)

    def throttle(self, on: bool = True, **ids: int) -> None:
        body = self.words([ids.get("time", 0), self._own_id(ids), ids.get("stream_id", 0)])
        self.side_band(R.THROTTLE if on else R.UNTHROTTLE, body, **ids)

    def read(self, pid: int, counts: Sequence[tuple[int, int]], **ids: int) -> None:
        self._of_task(R.READ, pid, self._counts(self.attrs[ids.get("event", 0)], counts), ids)

    def aux(self, offset: int, size: int, flags: int = 0, **ids: int) -> None:
        self.side_band(R.AUX, self.words([offset, size, flags]), **ids)

    def itrace_start(self, pid: int, **ids: int) -> None:
        self._of_task(R.ITRACE_START, pid, b"", ids)

    def switch(self, out: bool, other: tuple[int, int] | None = None, **ids: int) -> None:
        """With the (pid, tid) of the other task, SWITCH_CPU_WIDE."""
        ids["misc"] = ids.get("misc", 0) | MISC_SWITCH_OUT * out
        if other:
            self.side_band(R.SWITCH_CPU_WIDE, self.pack("II", *other), **ids)
        else:
            self.side_band(R.SWITCH, b"", **ids)

    def namespaces(self, pid: int, links: Sequence[tuple[int, int]], **ids: int) -> None:
        words = [len(links), *(word for link in links for word in link)]
        self._of_task(R.NAMESPACES, pid, self.words(words), ids)

    def ksymbol(
        self, addr: int, length: int, name: str, kind: int = 1, flags: int = 0, **ids: int
    ) -> None:
        body = self.pack("QIHH", addr, length, kind, flags) + padded(name)
        self.side_band(R.KSYMBOL, body, **ids)

    def bpf_event(self, kind: int, program: int, tag: bytes = b"12345678", **ids: int) -> None:
        self.side_band(R.BPF_EVENT, self.pack("HHI", kind, 0, program) + tag, **ids)

    def cgroup(self, cgroup: int, path: str, **ids: int) -> None:
        self.side_band(R.CGROUP, self.words([cgroup]) + padded(path), **ids)

    def text_poke(self, addr: int, old: bytes, new: bytes, **ids: int) -> None:
        body = self.pack("QHH", addr, len(old), len(new)) + old + new
        self.side_band(R.TEXT_POKE, body + bytes(-len(body) % 8), **ids)

    def aux_output_hw_id(self, hw_id: int, **ids: int) -> None:
        self.side_band(R.AUX_OUTPUT_HW_ID, self.words([hw_id]), **ids)

    def deferred(self, cookie: int, chain: Sequence[int], **ids: int) -> None:
        body = self.words([cookie, len(chain), *chain])
        self.side_band(R.CALLCHAIN_DEFERRED, body, misc=USER, **ids)

    def round(self) -> None:
        self.add(R.FINISHED_ROUND)

    def finished_init(self) -> None:
        self.add(R.FINISHED_INIT)

    def id_index(self, entries: Sequence[tuple[int, int, int, int]]) -> None:
        """Entries are (id, index, cpu, tid)."""
        self.add(R.ID_INDEX, self.words([len(entries), *(n for entry in entries for n in entry)]))

    def thread_map(self, threads: dict[int, str]) -> None:
        entries = (self.words([tid]) + padded(name, 16) for tid, name in threads.items())
        self.add(R.THREAD_MAP, self.words([len(threads)]) + b"".join(entries))

    def cpu_map(self, cpus: Sequence[int]) -> None:
        body = self.pack("H" * (2 + len(cpus)), 0, len(cpus), *cpus)
        self.add(R.CPU_MAP, body + bytes(-len(body) % 8))

    def event_update(self, kind: int, event_id: int, data: bytes) -> None:
        """Kinds 0 to 3 are unit, scale, name and CPUs."""
        self.add(R.EVENT_UPDATE, self.words([kind, event_id]) + data + bytes(-len(data) % 8))

    def time_conv(self, shift: int, mult: int, zero: int, cycles: int = 0, mask: int = 0) -> None:
        self.add(R.TIME_CONV, self.words([shift, mult, zero, cycles, mask]) + padded(b"\1\1"))

    def auxtrace(self, trace: bytes, cpu: int = 0, tid: int = -1) -> None:
        self.add(R.AUXTRACE, self.pack("QQQIIII", len(trace), 0, 0, 0, tid, cpu, 0), after=trace)

    def build_id(self, path: str, build_id: bytes, misc: int = USER, pid: int = -1) -> None:
        """Adds an entry to the BUILD_ID feature."""
        body = self.pack("I", pid) + build_id.ljust(20, b"\0") + bytes([len(build_id), 0, 0, 0])
        entry = self.encode(0, body + padded(path, 64), misc | MISC_BUILD_ID_SIZE)
        self.features[F.BUILD_ID] = self.features.get(F.BUILD_ID, b"") + entry

    def compress(self, first: int = 0, chunk: int = 1000, kind: int = R.COMPRESSED) -> None:
        """Packs records[first:] into COMPRESSED or COMPRESSED2 records of `chunk` bytes each."""
        data = b"".join(self.records[first:])
        del self.records[first:]
        for at in range(0, len(data), chunk):
            block = data[at : at + chunk]
            body = self._frame + (len(block) << 3).to_bytes(3, "little") + block
            if kind == R.COMPRESSED2:
                body = self.words([len(body)]) + body + bytes(-len(body) % 8)
            self.add(kind, body)
            self._frame = b""
        self.features[F.COMPRESSED] = self.pack("IIIII", 0, 1, 1, 1, 528384)

    def file(self, magic: bytes | None = None, long_size: int = 8, header_size: int = 104) -> bytes:
        """File mode. A 32-bit recorder has long_size 4; the oldest header has 72 bytes."""
        ids, attrs = b"", b""
        for attr in self.attrs:
            attrs += attr.encode(self.order)
            attrs += self.words([header_size + len(ids), 8 * len(attr.ids)])
            ids += self.words(attr.ids)
        data = b"".join(self.records)
        attrs_at = header_size + len(ids)
        data_at = attrs_at + len(attrs)
        table, payloads = b"", b""
        payloads_at = data_at + len(data) + 16 * len(self.features)
        for _, payload in sorted(self.features.items()):
            table += self.words([payloads_at + len(payloads), len(payload)])
            payloads += payload
        present = sum(1 << feature for feature in self.features)
        longs = [present >> bit for bit in range(0, 256, 8 * long_size)]
        header = magic or self.words([MAGIC])
        header += self.words([header_size, len(attrs) // len(self.attrs), attrs_at, len(attrs)])
        header += self.words([data_at, len(data), 0, 0])
        header += self.pack(("Q" if long_size == 8 else "I") * len(longs), *longs)
        return (
            header.ljust(header_size, b"\0")[:header_size] + ids + attrs + data + table + payloads
        )

    def pipe(self, magic: bytes | None = None, attrs: bool = True) -> bytes:
        """Pipe mode: attrs, features and tracing data become records."""
        parts = [magic or self.words([MAGIC]), self.words([PIPE_HEADER_SIZE])]
        for attr in self.attrs if attrs else []:
            parts.append(self.encode(R.ATTR, attr.encode(self.order) + self.words(attr.ids)))
        for feature, payload in sorted(self.features.items()):
            if feature not in (F.TRACING_DATA, F.BUILD_ID):
                payload += bytes(-len(payload) % 8)
                parts.append(self.encode(R.FEATURE, self.words([feature]) + payload))
        if self.features:
            parts.append(self.encode(R.FEATURE, self.words([F.END])))
        if tracing := self.features.get(F.TRACING_DATA):
            tracing += bytes(-len(tracing) % 8)
            parts.append(self.encode(R.TRACING_DATA, self.pack("II", len(tracing), 0)) + tracing)
        entries = self.features.get(F.BUILD_ID, b"")
        for entry in walk_range(entries, 0, len(entries), self.order):
            parts.append(self.pack("I", R.BUILD_ID) + entries[entry.offset + 4 : entry.end])
        return b"".join(parts + self.records)


class Span(NamedTuple):
    """Where a record lies, with any data that follows it."""

    kind: int
    offset: int
    end: int


def walk_range(data: bytes, at: int, end: int, order: str = "<") -> Iterator[Span]:
    while at + 8 <= end:
        kind, _, size = struct.unpack_from(order + "IHH", data, at)
        if size < 8 or at + size > end:
            return
        if kind in (R.TRACING_DATA, R.AUXTRACE):
            size += struct.unpack_from(order + "IQ"[kind == R.AUXTRACE], data, at + 8)[0]
        yield Span(kind, at, at + size)
        at += size


def walk(data: bytes) -> Iterator[Span]:
    """The whole records of a file or a pipe; compressed ones are not opened."""
    order = "<" if data.startswith(b"PERFILE2") else ">"
    if struct.unpack_from(order + "Q", data, 8)[0] == PIPE_HEADER_SIZE:
        return walk_range(data, PIPE_HEADER_SIZE, len(data), order)
    start, size = struct.unpack_from(order + "QQ", data, 40)
    return walk_range(data, start, min(start + size, len(data)), order)
