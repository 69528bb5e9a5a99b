# SPDX-License-Identifier: GPL-2.0
"""What only a PMU records: branches, memory accesses and their costs."""

import random
import re

import pytest
from binaries import BASE, PID, addresses, mapped, save
from perfdata import CONTEXT_USER, Attr, F, S

PLAIN = S.IP | S.TID | S.TIME | S.CPU | S.PERIOD
ANY_BRANCH = 1 << 3
FLAT = "report --stdio --no-children -g none"
SOURCE = """
long table[512], counter;
#define WORK(name) __attribute__((noinline)) void name(int n) { \\
    while (n--) table[n % 512] += counter++; }
WORK(first)
WORK(second)
WORK(third)
int main(int argc, char **argv) { first(argc); second(argc); third(argc); return 0; }
"""
FUNCTIONS = "first", "second", "third", "main"


def data_source(op, level, snoop=1, lock=0, tlb=0b1010, blocked=0):
    return op | level << 5 | snoop << 19 | lock << 24 | tlb << 26 | blocked << 40


LOAD, HIT = 2, 2
L1, L2, L3, RAM = (data_source(LOAD, HIT | bit) for bit in (0x08, 0x20, 0x40, 0x80))


@pytest.fixture(scope="module")
def program(shared_lab):
    (shared_lab.folder / "table.c").write_text(SOURCE)
    return shared_lab.compile(shared_lab.folder / "table.c", "table", "-O0 -g")


@pytest.fixture(scope="module")
def places(shared_lab, program):
    return {name: BASE + at for name, at in addresses(shared_lab, program).items()}


def accesses(lab, program, places):
    fields = S.ADDR | S.WEIGHT_STRUCT | S.DATA_SRC | S.PHYS_ADDR | S.TRANSACTION
    attr = Attr(PLAIN | fields | S.DATA_PAGE_SIZE | S.CODE_PAGE_SIZE, name="loads")
    rec, dice = mapped(program, attr), random.Random(3)
    # Counts that double, so that no two rows of any table tie.
    for kind, name in enumerate(FUNCTIONS):
        given = {
            "ip": places[name] + kind,
            "addr": 0x1000 * (kind + 1),
            "phys_addr": 0x9000 * (kind + 1),
            "data_src": (L1, L2, L3 | 1 << 25, RAM | 1 << 41)[kind],
            "weight_struct": (10 + 100 * kind, 20 + kind, 30 + kind),
            "data_page_size": 4096 << 9 * (kind % 2),
            "code_page_size": 4096 << 9 * (kind // 2),
            "transaction": (1, 2, 6, 0x22)[kind],
        }
        for _ in range(2**kind):
            rec.sample(pid=PID, time=dice.randrange(10, 999), cpu=kind, **given)
    return save(lab, rec)


@pytest.mark.parametrize(
    "options",
    [
        "-s symbol_size,sym",
        "-s dso_size",
        "-s symoff",
        "-s addr",
        "-s local_weight,weight",
        "-s local_ins_lat,ins_lat",
        "-s local_p_stage_cyc,p_stage_cyc",
        "-s local_retire_lat,retire_lat",
        "-s code_page_size",
        "-s transaction",
        "-F overhead,weight1,weight2,weight3,sym",
        "-F overhead,overhead_guest_sys,overhead_guest_us,sym",
        "--mem-mode",
        "--mem-mode -s mem -n",
        "--mem-mode -s symbol_daddr,dso_daddr,symbol_iaddr",
        "--mem-mode -s locked,tlb,snoop,blocked",
        "--mem-mode -s phys_daddr,data_page_size",
        "--mem-mode -H -s tlb,mem",
        "--itrace=i100us -s sym",
        "--no-itrace -m -s sym",
    ],
)
def test_keys_of_accesses(lab, program, places, options):
    lab.same(f"{FLAT} {options}", accesses(lab, program, places))


@pytest.mark.parametrize("options", ["", "-s mem,sym", "-t load", "-p"])
def test_mem_report(lab, program, places, options):
    accesses(lab, program, places)
    (lab.folder / "made.data").rename(lab.folder / "perf.data")
    lab.same(f"mem report --stdio {options}")


def test_mem_report_keeps_to_the_cpus(lab, program, places):
    report = lab.output("mem report -C 1,2 -q -s sym", accesses(lab, program, places))
    assert re.findall(r"\[\.\] (\w+)", report) == ["third", "second"]


def test_memory_is_weighed_by_cost(lab, program, places):
    report = lab.output(f"{FLAT} --mem-mode -q -F period,sym", accesses(lab, program, places))
    rows = {line.split()[-1]: int(line.split()[0]) for line in report.splitlines() if line}
    assert rows == {"first": 10, "second": 2 * 110, "third": 4 * 210, "main": 8 * 310}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [("--mem-mode", "record with -d"), ("-s mem", "--mem-mode")],
)
def test_a_plain_recording_says_what_it_lacks(lab, program, places, options, complaint):
    rec = mapped(program)
    rec.sample(pid=PID, ip=places["main"], time=3)
    result = lab.read(f"{FLAT} {options}", save(lab, rec))
    assert result.status in (1, 2)
    assert complaint in result.err


def branches(lab, program, places, slower=1, name="made.data"):
    attr = Attr(PLAIN | S.BRANCH_STACK, branch_sample_type=ANY_BRANCH, name="cycles")
    rec = mapped(program, attr)
    rec.features[F.BRANCH_STACK] = b""
    for kind, function in enumerate(FUNCTIONS[:3]):
        start, caller = places[function], places["main"] + 20 + 10 * kind
        # The newest first: the return, and before it the call.
        stack = [
            (start + 30, caller + 5, 0, 1, 0, 0, slower * (7 + 20 * kind)),
            (caller, start, 0, 1, 0, 0, 3),
        ]
        for _ in range(3**kind):
            rec.sample(pid=PID, ip=start + 4, time=3, branch_stack=stack)
    return save(lab, rec, name)


@pytest.mark.parametrize(
    "command",
    [
        "report --stdio -s addr_from,addr_to",
        "report --stdio -s dso_from,cycles",
        "report --stdio --branch-history",
        "report --stdio --branch-history --no-children -s sym",
        "script -F ip,sym,brstacksym",
    ],
)
def test_views_of_branches(lab, program, places, command):
    lab.same(command, branches(lab, program, places))


def test_branches_in_a_call_graph(lab, program, places):
    fields = PLAIN | S.BRANCH_STACK | S.CALLCHAIN
    rec = mapped(program, Attr(fields, branch_sample_type=ANY_BRANCH))
    chain = [CONTEXT_USER, places["first"] + 4, places["main"] + 60, places["main"] + 70]
    rec.sample(
        pid=PID,
        ip=chain[1],
        callchain=chain,
        branch_stack=[(places["second"], places["third"])],
        time=3,
    )
    assert "second" in lab.same("report --stdio --no-children -g callee,branch", save(lab, rec))


def test_total_cycles_of_blocks(lab, program, places):
    report = lab.output("report --stdio --total-cycles", branches(lab, program, places))
    rows = re.findall(r"(?m)^ +([\d.]+)% +(\d+) +[\d.]+% +(\d+) +\[", report)
    total = 7 + 3 * 27 + 9 * 47 + 13 * 3
    assert rows == [
        (f"{100 * count * each / total:.2f}", str(count * each), str(each))
        for count, each in [(9, 47), (3, 27), (9, 3), (3, 3), (1, 7), (1, 3)]
    ]


def test_diff_of_cycles(lab, program, places):
    branches(lab, program, places, name="old.data")
    branches(lab, program, places, slower=2, name="new.data")
    lab.same("diff -c cycles old.data new.data")


def test_diff_of_streams_matches_equal_histories(lab, program, places):
    branches(lab, program, places, name="old.data")
    branches(lab, program, places, slower=2, name="new.data")
    matched, rest = lab.output("diff --stream old.data new.data").split("in old perf data only")
    assert matched.count("hot chain pair") == 3
    assert "hot chain" not in rest


@pytest.mark.parametrize(
    "options", ["-c wdiff:2,3", "-c wdiff:1,1 -F", "-c ratio -F", "-c delta -F -p", "-m"]
)
def test_computations_of_diff(lab, program, places, options):
    for name, counts in ("old.data", (1, 5, 11)), ("new.data", (9, 2, 30)):
        rec = mapped(program)
        for function, count in zip(FUNCTIONS, counts):
            rec.sample(pid=PID, ip=places[function], time=3, period=count)
        save(lab, rec, name)
    lab.same(f"diff {options} old.data new.data")


def test_instructions_are_those_of_the_binary(lab, program, places):
    rec = mapped(program)
    for offset in 0, 1:
        rec.sample(pid=PID, ip=places["first"] + offset, time=3)
    lines = lab.output("script -F ip,insn,insnlen", save(lab, rec)).splitlines()
    assert [line.split(None, 1)[1].strip() for line in lines] == [
        "ilen: 1 insn: 55",
        "ilen: 3 insn: 48 89 e5",
    ]
