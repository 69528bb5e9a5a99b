# SPDX-License-Identifier: GPL-2.0
"""Kernel logs and cores as recordings. vm/test_crash.py has those of real panics."""

import gzip
import json
import random
import re

import flight
import pytest
from flight import DRIVER, PAGE, SHEET, TEXT, about, code, log_lines, names, sample

PACKETS = [sample(1000 + seq, seq, cpu=seq % 2) for seq in range(6)]
LINES = log_lines([*about(), *names(), *PACKETS, *about()])
ALL = list(range(6))
DAY = 86400 * 10**9
TODAY = 20000 * DAY


def save(lab, data, name="console.log"):
    (lab.folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


def text(lines, prefix="[   12.345678] ", end="\n"):
    return "".join(prefix + line + end for line in lines)


def numbers(out):
    return [int(seq) for seq in re.findall(r"net:rx: seq=(\d+)", out)]


def other_dump(first, dump, stamp=None):
    vital = about() + ([flight.stamp(*stamp)] if stamp else [])
    return log_lines([*vital, sample(5, first), *vital], dump)


def pieces(lines):
    """As pstore has them: the newest text first."""
    return [line for at in reversed(range(0, len(lines), 5)) for line in lines[at : at + 5]]


def backward(lines):
    return lines[::-1]


def shuffled(lines):
    return random.Random(1).sample(lines, len(lines))


@pytest.mark.parametrize(
    "form",
    [
        text(LINES, ""),
        text(LINES, "<2>[   12.345678][ T1234] ", "\r\n"),
        text(LINES, "Dec 30 06:01:50 guest kernel: ", "\r"),
        text(LINES, "2,815,12345678,-,caller=C1;"),
        text(LINES, "\033[32m[ 1.0] \033[1;31m", "\033[0m\n\n"),
        text(json.dumps({"MESSAGE": line}) for line in LINES),
        text(LINES, "[ 1.0] e1000: link is up\n[ 1.1] "),
        b"\0\xff\x80" * 3000 + text(LINES).encode() + b"\0\xfe",
        "x" * (256 * 1024 - 5) + text(LINES, "").rstrip(),
        "Panic#1 Part1\n" + text(LINES[9:]) + "Panic#1 Part2\n" + text(LINES[:12]),
        gzip.compress(text(LINES).encode()),
    ],
    ids="bare caller journal kmsg colour json mixed noise long pstore gzip".split(),
)
def test_logs_as_people_save_them(lab, form):
    result = lab.read("script", save(lab, form))
    assert (result.status, numbers(result.out), result.err) == (0, ALL, "")
    assert result.out.count(" net_poll+0x4 ([net])") == len(ALL)


def test_log_from_a_pipe(lab):
    assert numbers(lab.read("script -i -", stdin=text(LINES).encode()).out) == ALL


@pytest.mark.parametrize(
    "noise",
    [bytes(5000), bytes(3 << 20), random.Random(1).randbytes(9000), b"\xff\xfe\x80" * 2000],
    ids=["zeros", "many-zeros", "random", "like-utf-16"],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_log_that_starts_with_noise(lab, noise, pack):
    data = pack(noise + text(LINES).encode())
    for result in lab.read("script -i -", stdin=data), lab.read("script", save(lab, data)):
        assert (result.status, numbers(result.out), result.err) == (0, ALL, "")


def test_only_a_file_is_searched_through_any_amount_of_noise(lab):
    data = bytes(65 << 20) + text(LINES).encode()
    for result in lab.read("script -i -", stdin=data), lab.read("script", "/dev/zero"):
        assert (result.status, result.out) == (1, "") and "first 64 MiB" in result.err
    assert numbers(lab.output("script", save(lab, data))) == ALL


def test_folder_of_pstore(lab):
    (lab.folder / "pstore").mkdir()
    save(lab, text(LINES[9:]), "pstore/dmesg-efi-170000000001001")
    save(lab, text(LINES[:9]).rstrip(), "pstore/dmesg-efi-170000000002001")
    assert numbers(lab.output("script", "pstore")) == ALL


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: "",
        lambda line: line[:-1],
        lambda line: line[: len(line) // 2],
        lambda line: line[:40] + "[ 1.0] usb 1-1: reset\n" + line[40:],
        lambda line: line[:-20] + line[-20].swapcase() + "A" + line[-18:],
        lambda line: line[3:],
    ],
)
def test_damaged_line_costs_only_its_own_records(lab, damage):
    for at, line in enumerate(LINES):
        result = lab.read("script", save(lab, text([*LINES[:at], damage(line), *LINES[at + 1 :]])))
        held = [seq for seq in ALL if log_lines([PACKETS[seq]])[0].split()[4] == line.split()[4]]
        assert result.status == 3 and f"1 of the {len(LINES)} lines" in result.err
        assert numbers(result.out) == [seq for seq in ALL if seq not in held]


def test_random_loss_never_invents_a_record(lab):
    rng = random.Random(1)
    whole = lab.output("script -F comm,tid,cpu,time,event", save(lab, text(LINES))).splitlines()
    for _ in range(30):
        data = bytearray(text(LINES).encode())
        for _ in range(rng.randrange(1, 6)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(300)] = rng.randbytes(rng.randrange(4))
        result = lab.read("script -F comm,tid,cpu,time,event", save(lab, bytes(data)))
        lines = [line.split() for line in result.out.splitlines()]
        assert all(line in map(str.split, whole) for line in lines)
        assert result.status != 0 or len(lines) == len(whole)


def test_samples_of_an_event_that_is_not_described_are_counted(lab):
    result = lab.read("script", save(lab, text(log_lines(about()[:2] + PACKETS))))
    assert (result.status, result.out) == (3, "") and "6 records are left out" in result.err


def test_several_boots(lab):
    name = save(lab, text(LINES) + "Linux version\n" + text(other_dump(77, 2)))
    result = lab.read("script", name)
    assert (result.status, numbers(result.out)) == (0, [77]) and "holds 2 dumps" in result.err
    assert numbers(lab.output("script", name + "@1")) == ALL
    assert "no number 3" in lab.read("script", name + "@3").err


def order_of(lab, stamps, arrange):
    lines = [line for n, stamp in enumerate(stamps) for line in other_dump(n, 99 - n, stamp)]
    name = save(lab, text(arrange(lines)))
    order = [numbers(lab.output("script", f"{name}@{n + 1}"))[0] for n in range(len(stamps))]
    result = lab.read("script", name)
    assert (result.status, numbers(result.out)) == (0, order[-1:])
    return order


@pytest.mark.parametrize("arrange", [list, backward, pieces, shuffled])
@pytest.mark.parametrize(
    "stamps",
    [
        [(TODAY, 1), (TODAY, 2), (TODAY, DAY)],
        [(5, 1), (5, 2), (5, DAY)],
        [(TODAY, 7), (TODAY, DAY), (TODAY + 2 * DAY, 1)],
    ],
    ids=["one-recording", "clock-not-set", "two-recordings"],
)
def test_dumps_are_ordered_by_their_stamps(lab, stamps, arrange):
    assert order_of(lab, stamps, arrange) == [0, 1, 2]


@pytest.mark.parametrize("arrange", [list, backward])
@pytest.mark.parametrize(
    ("stamps", "order"),
    [
        ([None, None, None], [0, 1, 2]),
        ([(9, DAY), (7, 5), (3, 1)], [0, 1, 2]),
        ([(TODAY, 1), (5, 1)], [0, 1]),
        ([(TODAY, 2), None, (TODAY, 1), (5, 2), (5, 1)], [2, 1, 0, 4, 3]),
    ],
)
def test_dumps_that_no_clock_orders_keep_their_places(lab, stamps, order, arrange):
    assert order_of(lab, stamps, arrange) == order


def test_stamp_is_not_passed_on(lab):
    for stamp, out in (None, "plain.data"), ((TODAY, 1), "stamped.data"):
        name = save(lab, text(other_dump(7, 2, stamp)))
        result = lab.read("script", name)
        assert (result.status, numbers(result.out), result.err) == (0, [7], "")
        lab.output(f"repair -o {out}", name)
    assert (lab.folder / "plain.data").read_bytes() == (lab.folder / "stamped.data").read_bytes()


def test_short_stamp_is_damage(lab):
    lines = log_lines([*about(), *PACKETS, flight.record(0x70780003, bytes(8))])
    result = lab.read("script", save(lab, text(lines)))
    assert (result.status, numbers(result.out)) == (3, ALL) and "malformed" in result.err


def console(lines, time=1):
    return [f"[{time:5}.{n:06}] {line}" for n, line in enumerate(lines)]


def journal(lines, time=1):
    return [f"Dec 30 06:01:{time:02} guest kernel: {line}" for line in lines]


def interleaved(*logs):
    return [line for lines in zip(*logs) for line in lines]


SIX, ONE = flight.announcement(6), flight.announcement(1)
BOOT = ["Linux version", SIX, *LINES]
EARLIER = [ONE, *other_dump(7, 2)]


@pytest.mark.parametrize("arrange", [list, backward])
@pytest.mark.parametrize(
    "lines",
    [
        [*BOOT, ONE],
        console(BOOT) + console([SIX], 20),
        console(BOOT) + console([SIX[:19]], 20),
        console(LINES) + console([ONE], 2),
        console(BOOT) + console([ONE, *(line[:60] for line in other_dump(7, 2))], 2),
        console(BOOT) + console([SIX], 2) + journal(BOOT) + journal([SIX], 2),
        console(EARLIER[:5]) + console(BOOT, 2) + console([flight.announcement(9)], 3),
    ],
    ids="bare same-count mid-line first-unannounced wrapped two-copies after-damage".split(),
)
def test_announced_dump_that_is_missing_is_damage(lab, lines, arrange):
    name = save(lab, text(arrange(lines), ""))
    result = lab.read("script", name)
    assert (result.status, numbers(result.out)) == (3, ALL) and "a later one" in result.err
    assert "a later one" not in lab.read("script", name + "@1").err


@pytest.mark.parametrize("arrange", [list, backward])
@pytest.mark.parametrize(
    "lines",
    [
        console(BOOT) * 2,
        console(BOOT) + journal(BOOT),
        console(BOOT) + journal([SIX]),
        console(BOOT) + console(BOOT)[:2],
        journal(BOOT) + journal(BOOT, 2),
        interleaved(console(BOOT), journal(BOOT)),
        interleaved(BOOT, BOOT),
        console(EARLIER[1:]) + console(BOOT, 2),
        console(EARLIER) + console(LINES, 2),
        console([ONE, *EARLIER[4:]]) + console(BOOT, 2),
        console([ONE, *LINES]),
        console([SIX[:19], *LINES]),
        console(LINES) + ["Panic#1 Part2"] + console([SIX]),
        shuffled(console(BOOT)),
    ],
    ids=(
        "twice journal journal-cut copy-cut two-times interleaved doubled first-unannounced "
        "last-unannounced first-damaged wrong-count no-count pstore shuffled"
    ).split(),
)
def test_announcements_raise_no_false_alarm(lab, lines, arrange):
    result = lab.read("script", save(lab, text(arrange(lines), "")))
    assert (result.status, numbers(result.out)) == (0, ALL)


@pytest.mark.parametrize("arrange", [list, backward])
def test_later_dump_that_is_all_damaged_is_not_passed_over(lab, arrange):
    lines = LINES + [line[:60] for line in other_dump(7, 2)]
    result = lab.read("script", save(lab, text(arrange(lines))))
    assert (result.status, numbers(result.out)) == (3, ALL) and "a later one" in result.err


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("[ 0.0] Linux version 6.12\n", "flight= is set"),
        (text(line[:70] for line in LINES), "every line"),
        (text([SIX]), "none of its lines"),
        (text(log_lines(PACKETS)), "no event is described"),
        (("\ufeff" + text(LINES)).encode("utf-16-le"), "iconv -f UTF-16"),
        (("\ufeff" + text(LINES)).encode("utf-16-be"), "iconv -f UTF-16"),
        (b"KDUMP   " + bytes(5000), "makedumpfile -E"),
        (b"makedumpfile" + bytes(5000), "makedumpfile -R"),
        (b"QEVM" + bytes(5000), "dump-guest-memory"),
        (flight.Memory().core(), "no flight recorder"),
        (flight.Memory().core()[:5000], "cut off"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_named(lab, data, words):
    result = lab.read("script", save(lab, data))
    assert (result.status, result.out) == (1, "") and words in result.err


def test_other_commands_read_a_log(lab):
    name = save(lab, text(LINES))
    report = lab.output("report -s comm,dso,sym", name)
    assert re.search(r"100.00% +100.00% +job +\[net\] +\[k\] net_poll", report)
    assert "# os release : 6.12.0-test" in lab.output("report --header-only", name)
    assert lab.output("buildid-list", name) == f"{flight.BUILD_ID.hex()} [kernel.kallsyms]\n"
    assert "net_poll 6" in lab.output("export --format folded -e net:rx", name)
    assert numbers(lab.output("script --filter 'seq > 3'", name)) == [4, 5]
    assert lab.read("check", name).status == 0
    assert "0 of 6 samples" in lab.output("explain", name)


def test_repair_makes_a_file_for_perf(lab):
    name = save(lab, text(LINES))
    lab.output("repair -o fixed.data", name)
    out = lab.same("script -F trace:comm,tid,cpu,time,event,trace -G", "fixed.data")
    assert numbers(out) == ALL
    assert lab.output("script", "fixed.data") == lab.output("script", name)


def test_task_names_are_those_of_the_moment(lab):
    tasks = [{"name": "sh"}, {"name": "cc1"}, {"name": "sh"}, {"name": "x" * 16, "pid": 3}]
    samples = [sample(10 + n, n, cpu=n % 2, **task) for n, task in enumerate(tasks)]
    out = lab.output("script -G -F comm,pid", save(lab, text(log_lines(about() + samples[::-1]))))
    assert out.split() == ["sh", "7", "cc1", "7", "sh", "7", "x" * 15, "3"]


def test_names_hold_for_their_time_alone(lab):
    codes = [
        code("new_poll [new]", DRIVER, 64, since=300),
        code("[new]", DRIVER, PAGE, since=300),
        code("old_poll [old]", DRIVER, 64, since=100, until=200),
        code("[old]", DRIVER, PAGE, since=100, until=200),
        code("old_init [old]", DRIVER + 9 * PAGE, 64, since=100, until=120),
        code("", DRIVER + 9 * PAGE, PAGE, since=100, until=120),
        code("idle", TEXT, 64),
    ]
    places = [(50, DRIVER), (110, DRIVER + 9 * PAGE), (130, DRIVER + 9 * PAGE), (150, DRIVER)]
    places += [(250, DRIVER), (350, DRIVER), (360, DRIVER + 64), (370, TEXT + 63), (380, TEXT + 64)]
    samples = [sample(time, None, [address]) for time, address in places]
    name = save(lab, text(log_lines(about() + codes + samples)))
    out = lab.output("script -G -F ip,sym,dso", name)
    assert [line.split(None, 1)[1] for line in out.splitlines()] == [
        "[unknown] ([kernel.kallsyms])",
        "old_init ([old])",
        "[unknown] ([kernel.kallsyms])",
        "old_poll ([old])",
        "[unknown] ([kernel.kallsyms])",
        "new_poll ([new])",
        "[unknown] ([new])",
        "idle ([kernel.kallsyms])",
        "[unknown] ([kernel.kallsyms])",
    ]


def test_kallsyms_of_another_boot_adds_names(lab):
    symbols = "ffffffff90000000 T idle\nffffffff90000040 T more\nffffffff90000500 T schedule\n"
    save(lab, symbols, "k")
    name = save(lab, text(log_lines([*about(), *names(), sample(1, None, [TEXT + 64, DRIVER])])))
    assert lab.output("script -F ip,sym --kallsyms k", name).split()[1::2] == ["more", "net_poll"]


def core_of(memory, ranges=()):
    memory.add_atlas()
    return memory.core(ranges)


@pytest.mark.parametrize("ranges", [(), [(9 * PAGE, 64 * PAGE), (3 * PAGE, 12 * PAGE), (0, PAGE)]])
def test_core_gives_the_whole_rings(lab, ranges):
    memory = flight.machine_memory(500)
    memory.add_ring(1, [sample(5, 9999, cpu=1)], lost=4)
    result = lab.read("script", save(lab, core_of(memory, ranges), "vmcore"))
    kept = 2 * PAGE // len(PACKETS[0])
    assert (result.status, numbers(result.out)) == (0, [9999, *range(500 - kept, 500)])
    assert "lost 4 records" in result.err and "net_poll" in result.out


def test_core_has_the_records_above_an_open_one(lab):
    memory = flight.machine_memory(0)
    memory.add_ring(1, PACKETS, open_one=3)
    result = lab.read("script", save(lab, gzip.compress(core_of(memory)), "vmcore.gz"))
    assert numbers(result.out) == [0, 1, 2, 4, 5] and "1 records were left unfinished" in result.err


def test_core_with_an_atlas_of_an_earlier_boot(lab):
    memory = flight.machine_memory(2)
    memory.started = 9
    memory.add_atlas(2 * SHEET)
    memory.started = 5
    memory.add_ring(1, PACKETS[5:])
    memory.add_atlas(3 * SHEET)
    # A copy is not at its own address.
    memory.started = 20
    memory.add_atlas(SHEET)
    memory.data[: SHEET + PAGE] = memory.data[SHEET : SHEET + PAGE] + bytes(SHEET)
    assert numbers(lab.output("script", save(lab, memory.core(), "vmcore"))) == [0, 1]


def test_core_that_lacks_a_page_is_damaged(lab):
    memory = flight.machine_memory(3)
    end = memory.free
    memory.add_ring(1, PACKETS[5:])
    ranges = [(0, memory.free), (end - PAGE, 64 * PAGE)]
    result = lab.read("script", save(lab, core_of(memory, ranges), "vmcore"))
    assert (result.status, numbers(result.out)) == (3, [0, 1, 2]) and "lacks" in result.err
