# SPDX-License-Identifier: GPL-2.0
"""The browser, driven through tmux, on recordings whose figures are known."""

import os
import random
import re
import signal

import pytest
from binaries import BASE, KERNEL_TEXT, PID, build_id, mapped, put, save
from compare import BUILD, READ, WORKLOADS
from listings import disassembly, link_base
from perfdata import CONTEXT_USER, KERNEL, Attr, F, Recording, S
from streams import WITH_ID
from terminal import Terminal

FRONT = BUILD / "perfx"
STACKS = S.IP | S.TID | S.TIME | S.PERIOD | S.CALLCHAIN
LONG = "std::vector<std::pair<std::basic_string<char>, unsigned long>, std::allocator<int> >::push"
# The command, its stack from the outermost function on, and how many samples it has.
PROFILE = [
    ("server", "main serve parse", 40),
    ("server", "main serve reply copy", 30),
    ("server", "main idle", 10),
    ("worker", "main batch copy", 20),
]
PIDS = {"server": 11, "worker": 12}


def named(lab, profile=PROFILE, attrs=(Attr(STACKS, name="cpu-clock", ids=[1]),)):
    """Each process has a perf map under root/. Further events have a sample each, in idle."""
    rec, names = Recording(*attrs), ["idle"]
    names += [name for _, stack, _ in profile for name in split(stack) if name not in names]
    listing = "".join(f"{BASE + 16 * n:x} 10 {name}\n" for n, name in enumerate(names))
    for comm, stack, count in profile:
        pid = PIDS.get(comm, 13)
        put(lab.folder / f"root/tmp/perf-{pid}.map", listing.encode(errors="surrogateescape"))
        rec.comm(pid, comm, time=1)
        rec.mmap2(pid, BASE, 1 << 24, "//anon", time=2, inode=(0, 0, 0, 0))
        chain = [BASE + 16 * names.index(name) + 4 for name in reversed(split(stack))]
        rec.sample(pid=pid, ip=chain[0], callchain=[CONTEXT_USER, *chain], time=3)
        rec.records += rec.records[-1:] * (count - 1)
    for event in range(1, len(attrs)):
        rec.sample(event, pid=PIDS["server"], ip=BASE, time=4)
    return rec


def split(stack):
    return stack.split() if isinstance(stack, str) else stack


def browser(lab, rec, options="", **settings):
    save(lab, rec, "perf.data")
    terminal = Terminal(lab, READ, "report", "--tui", "--symfs=root", *options.split(), **settings)
    terminal.loaded()
    return terminal


def rows(screen):
    """The table's rows, as report prints them."""
    return [line.split() for line in re.findall(r"(?m)^[-+ ]( +[\d.]+%.*\[[.k]\] .*)", screen)]


@pytest.mark.parametrize("options", ["", "--no-children", "-n --sort pid,sym", "-G --tid 12"])
def test_rows_are_those_of_the_report(lab, options):
    with browser(lab, named(lab), options) as terminal:
        assert rows(terminal.screen()) == rows(lab.output(f"report --symfs root {options}")) != []
        assert "what was here" in terminal.press("q").ended()


def test_expanding_and_collapsing(lab):
    with browser(lab, named(lab)) as terminal:
        terminal.press("+").shows(r"^- +80\.00% .* main\n +- 80\.00% main\n +\+ 70\.00% serve\n")
        terminal.press("Down Down +").shows(r"- 70\.00% serve\n +40\.00% parse\n +\+ 30\.00% reply")
        terminal.press("C").shows(r"^\+ +80\.00%", without=r"% serve")
        terminal.press("e").shows(r"- 30\.00% reply\n +copy\n", without=r"^- .*\] serve")
        terminal.press("E").shows(r"^- .*\] serve\n +- 70\.00% serve\n +40\.00% parse\n")


def test_flipping_between_callees_and_callers(lab):
    with browser(lab, named(lab), "--sort sym") as terminal:
        terminal.answer("/", "reply").press("e").shows(r"- 30\.00% reply\n +copy\n")
        terminal.press("I").shows(r"- 30\.00% reply\n +serve\n +main\n(.*\n)*.*show the callers")
        terminal.answer("/", "").press("c").shows(r"Overhead.*\n. +40\.00% +\[\.\] parse")


def test_zooming_into_a_thread_and_a_binary(lab):
    with browser(lab, named(lab), "--no-children") as terminal:
        screen = terminal.press("Down Down t").shows("^Thread: worker", without="server")
        assert [(row[0], row[-1]) for row in rows(screen)] == [("20.00%", "copy")]
        terminal.press("F").shows(r"100\.00% +worker")
        terminal.press("F Escape").shows("parse", without="Thread:")
        terminal.press("Home d").shows(r"^DSO: \[JIT\] tid 11", without="worker")
        terminal.press("d").shows("worker")


def test_zooming_into_the_kernel(lab):
    rec = named(lab)
    rec.mmap(-1, KERNEL_TEXT, 0x1000, "[kernel.kallsyms]_text", pgoff=KERNEL_TEXT, time=1)
    rec.sample(pid=11, ip=KERNEL_TEXT + 1, misc=KERNEL, time=5, period=100000)
    with browser(lab, rec, "--no-children") as terminal:
        assert [row[0] for row in rows(terminal.press("k").shows("^DSO: .kernel"))] == ["50.00%"]


def test_zoom_holds_in_an_order_without_its_key(lab):
    with browser(lab, named(lab), "--no-children") as terminal:
        terminal.press("t").answer("s", "sym")
        screen = terminal.shows("Overhead +Symbol")
        assert [row[0] for row in rows(screen)] == ["40.00%", "30.00%", "10.00%"]
        assert len(rows(terminal.press("Escape").shows("20.00%"))) == 4


def test_sorting_does_not_read_the_file_again(lab):
    with browser(lab, named(lab), "--no-children") as terminal:
        os.truncate(lab.folder / "perf.data", 0)
        terminal.answer("s", "pid").shows(r"80\.00% +11:server\n.* 20\.00% +12:worker")
        terminal.answer("s", "nonsense").shows("'nonsense' is not supported")
        terminal.press("Enter").answer("s", "time").shows("not counted by time")
        terminal.press("Enter").shows(r"80\.00% +11:server", without="Cannot")


def test_filter_limit_and_menu(lab):
    with browser(lab, named(lab), "--no-children") as terminal:
        screen = terminal.answer("/", "cop").shows("^Filter: cop", without="parse")
        assert [row[0] for row in rows(screen)] == ["30.00%", "20.00%"]
        terminal.answer("/", "absent").shows("No row is left")
        terminal.press("a + t Enter Escape Escape").shows("parse")
        terminal.answer("L", "25").shows("parse", without="idle|worker")
        terminal.press("Enter").shows("Annotate parse.*\n.*Zoom into server thread")
        terminal.press("Down Enter").shows("^Thread: server")
        terminal.press("?").shows("Flame graph")


def test_hierarchy(lab):
    with browser(lab, named(lab), "-H --sort comm,sym") as terminal:
        terminal.shows(r"Command / Symbol\n\+ +80\.00% +server\n\+ +20\.00% +worker")
        terminal.press("+").shows(r"server\n\+ +40\.00% +\[\.\] parse")
        terminal.press("a").shows("not of one function")


def test_switching_events(lab):
    fields = WITH_ID | S.CALLCHAIN
    attrs = Attr(fields, ids=[1], name="cpu-clock"), Attr(fields, config=2, ids=[2], name="faults")
    with browser(lab, named(lab, attrs=attrs)) as terminal:
        terminal.press("Tab").shows(r"1 +of event 'faults'(.*\n)*.*100\.00% .* idle")
        terminal.press("Tab").shows("100 +of event 'cpu-clock'")
    with browser(lab, named(lab, attrs=attrs), "--group --no-children") as terminal:
        terminal.press("1").shows(r"Symbol\n. +10\.00% +100\.00% .* idle")


def test_flame_graph(lab):
    with browser(lab, named(lab)) as terminal:
        lines = terminal.press("g").shows("^>all").split("\n")
        boxes = [{m.start(): m[1] for m in re.finditer(r"\|(\w+)", line)} for line in lines[2:7]]
        assert boxes == [
            {0: "server", 80: "worker"},
            {0: "main", 80: "main"},
            {0: "serve", 70: "idle", 80: "batch"},
            {0: "parse", 40: "reply", 80: "copy"},
            {40: "copy"},
        ]
        terminal.press("Down Down Down Down Right").shows(r"^30\.00% .* reply$")
        terminal.press("Enter").shows(r"^>reply *\n\|copy$", without="parse")
        terminal.press("Escape I").shows(r"^\|parse +\|copy +\|idle +\|copy$")
        terminal.press("q").shows("Children")


def test_templates_fold_where_a_name_does_not_fit(lab):
    names = [LONG, f"bool operator<< <{LONG}>(a->b)", f"<Vec<{LONG}> as Drop>::drop"]
    rec = named(lab, [("server", [name], 1) for name in names])
    with browser(lab, rec, "--no-children --sort sym", size=(60, 24)) as terminal:
        terminal.shows(r"\] std::vector<…>::push$")
        terminal.shows(r"\] <Vec<std::vector<…>::push> as Drop>::drop$")
        terminal.shows(r"\] bool operator<< <std::vector<…>::push>\(a->b\)$")
        terminal.press("T Right Right Right Right").shows(r"std::allocator<int> >::push$")
        terminal.resize(200, 24)
        terminal.press("T Left Left Left Left").shows(re.escape(LONG) + "$", without="…")


def test_wide_characters_keep_the_columns(lab):
    rec = named(lab, [("服务器", ["解析"], 2), ("server", ["parse"], 1)])
    with browser(lab, rec, "--no-children --sort comm,sym") as terminal:
        gaps = re.search(r"服务器( +)\[\.\] 解析\n.*server( +)\[\.\] parse", terminal.screen())
        assert gaps[1] == gaps[2]
        terminal.answer("/", "解").shows("^Filter: 解", without="parse")
    with browser(lab, rec, "--no-children", LC_ALL="C") as terminal:
        terminal.shows(r"\\xe8\\xa7\\xa3")


def test_control_codes_stay_text(lab):
    name = "\x1b]2;title\x07\x1b[2J\x9b1m\u202e\udcffend"
    with browser(lab, named(lab, [("a\x1b[31m\n", [name], 1)]), size=(150, 24)) as terminal:
        shown = re.escape(r"\x1b]2;title\x07\x1b[2J\xc2\x9b1m\xe2\x80\xae\xffend")
        terminal.shows(r"a\\x1b\[31m\\x0a .*" + shown)
        terminal.press("Enter").shows(f"Annotate {shown}")
        terminal.press("g").shows(rf"^\|{shown}")
        assert "title" not in terminal.tmux("display", "-p", "#{pane_title}")


def test_any_size_of_window(lab):
    with browser(lab, named(lab), size=(80, 24)) as terminal:
        first = terminal.screen()
        assert len(rows(first)) == 9
        for size in (20, 4), (1, 1), (300, 100), (5, 2):
            terminal.resize(*size)
            terminal.press("E End ? Down x g Down Down Enter g Enter Up x C Home")
        terminal.resize(80, 24)
        terminal.until(first.__eq__)


@pytest.mark.parametrize("setting", ["", "1"])
def test_no_color(lab, setting):
    with browser(lab, named(lab), NO_COLOR=setting) as terminal:
        for keys, words in ("", "Children"), ("g", ">all"):
            terminal.press(keys).shows(words)
            assert bool(re.search(r"\x1b\[([34][0-8])", terminal.screen("-e"))) == (not setting)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT", "SIGABRT"])
def test_signal_restores_the_terminal(lab, name):
    with browser(lab, named(lab)) as terminal:
        terminal.kill(signal.Signals[name])
        assert "what was here" in terminal.ended(128 + signal.Signals[name])


def test_ctrl_c_leaves_from_anywhere(lab):
    with browser(lab, named(lab)) as terminal:
        terminal.press("g / C-c").ended()


def test_first_rows_show_while_reading_and_q_leaves(lab):
    rec = named(lab)
    rec.lost(5, time=3)
    rec.round()
    rec.round()
    os.mkfifo(lab.folder / "slow")
    argv = READ, "report", "--tui", "--symfs=root", "-i", "-"
    with Terminal(lab, *argv, feeder="cat slow |") as terminal:
        with open(lab.folder / "slow", "wb", buffering=0) as pipe:
            pipe.write(rec.pipe())
            terminal.shows(r"40\.00% .* parse(.*\n)*.*Reading")
            terminal.press("t").shows("^Thread: server")
            terminal.press("q").shows("what was here\n.*lost 5 records")
        terminal.ended()


@pytest.mark.native("preload")
@pytest.mark.parametrize("key", ["q", "C-c"])
def test_leaving_while_a_file_takes_long_to_read(lab, key):
    stall = (
        "int sleep(int); long pread64(int a, void *b, long c, long d) { long syscall(long, ...);"
    )
    put(lab.folder / "slow.c", stall + " if (d > 300000) sleep(99); return syscall(17,a,b,c,d); }")
    library = lab.compile(lab.folder / "slow.c", "slow.so", "-shared -fPIC")
    rec = named(lab, [("server", "main", 30000)])
    rec.features.clear()
    save(lab, rec, "perf.data")
    with Terminal(lab, READ, "report", "--tui", LD_PRELOAD=str(library)) as terminal:
        terminal.shows(r"Working, \d+ s; q leaves")
        terminal.press(key).ended()


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_loss_and_damage_show_and_are_told_afterwards(lab, key):
    rec = named(lab)
    rec.lost(17, time=3)
    put(lab.folder / "perf.data", rec.pipe() + rec.records[-1][:-4])
    with Terminal(lab, READ, "report", "--tui") as terminal:
        terminal.shows(r"lost: 17  damaged  \? help")
        assert "lost 17 records" in terminal.press(key).ended(3)


def test_who_opens_the_browser(lab):
    save(lab, named(lab), "perf.data")
    with Terminal(lab, FRONT, "report") as terminal:
        terminal.loaded()
    printing = [(READ,), (FRONT, "--stdio"), (FRONT, "--no-tui"), (FRONT, "-t,")]
    for program, *options in printing:
        with Terminal(lab, program, "report", "-gnone", *options, PAGER="") as terminal:
            assert "# Samples" in terminal.ended()
    with Terminal(lab, FRONT, "report", "-gnone", PAGER="", TERM="dumb") as terminal:
        assert "# Samples" in terminal.ended()
    with Terminal(lab, READ, "report", "--tui", TERM="unheard-of") as terminal:
        assert "TERM is 'unheard-of'" in terminal.ended(2)
    put(lab.home / ".perfconfig", "[tui]\nreport = off\n")
    with Terminal(lab, FRONT, "report", "-gnone", PAGER="") as terminal:
        assert "# Samples" in terminal.ended()


def test_without_a_terminal_or_samples(lab):
    save(lab, mapped("/bin/true"), "perf.data")
    for options, words in ("", "not a terminal"), ("--json", "prints text"):
        result = lab.read(f"report --tui {options}")
        assert result.status == 2 and words in result.err
    assert "no effect without the browser" in lab.read("report -M intel").err
    with Terminal(lab, READ, "report", "--tui") as terminal:
        assert "has no samples" in terminal.ended()


@pytest.fixture
def steps(lab):
    """In walk, 6 samples are on the call of twice, 3 on the loop's jump, and 1 on the return."""
    program = lab.compile(WORKLOADS / "steps.c", "steps")
    code, base = disassembly(lab, program, "walk"), link_base(lab, program)
    rec = mapped(program)
    rec.build_id(str(program), build_id(lab, program))
    places = [min(disassembly(lab, program, "twice"))] * 2
    for pattern, count in ("call.*twice", 6), ("jne", 3), ("ret", 1):
        places += [next(at for at, text in code.items() if re.match(pattern, text))] * count
    for at in places:
        rec.sample(pid=PID, ip=BASE + at - base, time=3)
    return rec


def test_from_a_row_to_its_instructions_and_back(lab, steps):
    save(lab, steps, "perf.data")
    with Terminal(lab, READ, "report", "--tui", size=(80, 24)) as terminal:
        terminal.loaded()
        terminal.press("Enter Enter").cursor_is_on(r"60\.00 .*callq +twice")
        terminal.shows(r"total = twice\(i\)")
        terminal.press("Enter").shows(r"^twice  steps\n2 samples")
        terminal.press("Left").cursor_is_on(r"callq +twice")
        target = re.search(r"jne +(\w+)", terminal.press("Tab").cursor_is_on(r"30\.00 .*jne"))[1]
        terminal.shows(r"│ .*callq twice(.*\n)+.*└─.*jne")
        terminal.press("Enter").cursor_is_on(f" {target}: ")
        terminal.press("H Tab Tab").cursor_is_on(r"10\.00 .*ret")
        terminal.press("t t").cursor_is_on(r" 1 .*ret")
        terminal.press("t p H").cursor_is_on(r"50\.00 ")
        terminal.press("s").shows("callq", without="total = ")
        terminal.answer("/", "puts").cursor_is_on("puts@plt")
        terminal.press("s v").cursor_is_on(r"50\.00 +50\.00 +\d+ +total = twice")
        terminal.press("l").shows(r"steps\.c:\d+ in\s.*walk")
        terminal.press("x q").shows("Overhead")


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_keys_ends_it(lab, steps, seed):
    keys = "Up Down Down Down Left Right Enter Enter Tab BTab NPage End Home BSpace".split()
    keys += "a a + e E C t d k / s I c g g F L H T m v < > n N l w p b o f O j J [ ] 0 1 ?".split()
    rec = named(lab) if seed else steps
    save(lab, rec, "perf.data")
    options = ["--symfs=root", *["-H"] * (seed == 2)] if seed else []
    with Terminal(lab, READ, "report", "--tui", *options) as terminal:
        terminal.loaded()
        chance = random.Random(seed)
        for _ in range(20):
            # Each menu is closed again, since its last item leaves.
            typed = " ".join(chance.choices(keys, k=30))
            terminal.tmux("send-keys", *re.sub(r"\b(Enter|m)\b", r"\1 x", typed).split())
        terminal.press("Enter x x ?").shows("Help")
        terminal.press("C-c").ended()


def test_annotate_starts_in_the_code(lab, steps):
    save(lab, steps, "perf.data")
    with Terminal(lab, FRONT, "annotate") as terminal:
        terminal.shows("^walk  steps")
        terminal.press(">").shows("^twice  steps")
        terminal.press("q").ended()
    with Terminal(lab, READ, "annotate", "--tui", "twice", LC_ALL="C") as terminal:
        terminal.shows(r"^twice  steps(.*\n)*.* < retq")
        terminal.press("Escape").shows("Overhead")
    with Terminal(lab, READ, "annotate", "--tui", "absent") as terminal:
        assert "no sample is in a function called 'absent'" in terminal.ended(1)


def test_code_that_only_its_path_vouches_for_is_marked(lab, steps):
    del steps.features[F.BUILD_ID]
    save(lab, steps, "perf.data")
    with Terminal(lab, READ, "annotate", "--tui") as terminal:
        terminal.shows("No build id: this may be another build")
        assert "has no build id" in terminal.press("q").ended()


def test_code_that_cannot_be_shown_says_why(lab, steps):
    with browser(lab, named(lab)) as terminal:
        terminal.press("a").shows("a perf map has no code")
        terminal.press("x").shows("Children", without="perf map")
    with browser(lab, steps) as terminal:
        terminal.press("a").shows("missing: .*(.*\n)*.*remedy")
