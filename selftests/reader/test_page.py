# SPDX-License-Identifier: GPL-2.0
"""The flame graph page, in Chromium: known answers, and figures against report --json."""

import json
import re
import struct
from collections import Counter

import pytest
from browser import Browser, find_chromium
from perfdata import CONTEXT_KERNEL, CONTEXT_USER, KERNEL, MISC_PREEMPT, USER, Attr, R, Recording, S

MS, ROW = 1000000, 18
FIELDS = S.IP | S.TID | S.TIME | S.CPU | S.PERIOD | S.CALLCHAIN
HOSTILE = "<b>&\"'</script><!-- ;\x01"
STRING = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"
DFS = f"void std::__detail::_Executor<{', '.join([STRING] * 60)}>::_M_dfs({STRING} const&, long)"
# In milliseconds, and in the order of time. Both malloc and walk take more than their own.
JOB = {
    "main;emit;malloc": 10,
    "main;emit;malloc;grow": 20,
    "main;parse": 30,
    "main;parse;malloc;grow": 10,
    "main;walk;visit;walk;operator*": 5,
    "main;walk;visit": 15,
    "main;walk;?": 10,
}
# Scrolls through the table, since only the rows in sight exist.
READ_TABLE = """(async () => {
    const table = document.getElementById('table'), rows = [];
    for (let top = 0; top < table.scrollHeight; top += table.clientHeight) {
        table.scrollTop = top;
        for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
        for (const row of document.getElementById('rows').children)
            rows[row.id.slice(4)] = [...row.children].map(cell => cell.title ?
                [cell.title, ...[...cell.querySelectorAll('.tag')].map(tag => tag.textContent)] :
                cell.textContent);
    }
    table.scrollTop = 0;
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    return rows;
})()"""
SPY_ON_LABELS = """{
    const pen = CanvasRenderingContext2D.prototype, fillText = pen.fillText;
    globalThis.labels = new Set();
    pen.fillText = function (...args) { labels.add(args[0]); fillText.apply(this, args); };
}"""


class Maker:
    """A recording of process 7, whose functions are in a perf map. "?" is in no map."""

    def __init__(self, lab, *attrs):
        self.lab, self.time = lab, 1000 * MS
        self.listing = lab.folder / "tmp/perf-7.map"
        self.listing.parent.mkdir(exist_ok=True)
        self.listing.touch()
        self.rec = Recording(*attrs or [Attr(sample_type=FIELDS)])
        self.rec.comm(7, "job")
        self.rec.mmap2(7, 0x1000, 0x1000000, "//anon")

    def address(self, name):
        if name == "?":
            return 0x7000000
        names = [line.split(" ", 2)[2] for line in self.listing.read_text().splitlines()]
        if name not in names:
            names.append(name)
            with self.listing.open("a") as listing:
                listing.write(f"{len(names):x}000 100 {name}\n")
        return (names.index(name) + 1) * 0x1000 + 0x10

    def add(self, stack, milliseconds=1, **fields):
        """A sample for each millisecond."""
        names = stack.split(";") if isinstance(stack, str) else stack
        chain = [CONTEXT_USER, *map(self.address, reversed(names))]
        for _ in range(milliseconds):
            given = {"ip": chain[1], "time": self.time, "period": MS} | fields
            self.rec.sample(pid=7, callchain=chain, **given)
            self.time += MS
        return self

    def save(self, name="made.data"):
        (self.lab.folder / name).write_bytes(self.rec.file())
        return f"-i {name} --symfs ."


def made(lab, stacks=JOB, name="made.data"):
    maker = Maker(lab)
    for stack, milliseconds in stacks.items():
        maker.add(stack, milliseconds)
    return maker.save(name)


class Page(Browser):
    def show(self, lab, args, status=0):
        result = lab.read(f"flamegraph -o page.html {args}")
        assert result.status == status, result.err
        self.open(lab.folder / "page.html")

    def spot(self, share, row):
        """A share of the graph's width, in a row counted from the root."""
        box, rise = self.place("#graph"), ROW * row + 13
        hangs = self.is_on("view-inverted") or self.is_on("view-callers")
        return box["x"] + share * box["width"], box["top"] + rise if hangs else box["bottom"] - rise

    def is_on(self, button):
        return self.value(f"document.getElementById('{button}').ariaPressed") == "true"

    def is_visible(self, element):
        return self.value(f"document.getElementById('{element}').checkVisibility()")

    def lines(self, element):
        children = f"[...document.getElementById('{element}').children]"
        return self.value(f"{children}.map(child => child.textContent)")

    def tooltip(self, share, row):
        self.point(*self.spot(share, row))
        return self.lines("tooltip") if self.is_visible("tooltip") else [None]

    def names(self, row, shares=(0.02, 0.5, 0.98)):
        return [self.tooltip(share, row)[0] for share in shares]

    def search(self, text):
        self.value("document.activeElement.blur()")
        self.keys("/")
        self.type(text)
        return self.text("matched")

    def table(self):
        return self.value(READ_TABLE)

    def figures(self):
        """For each function, its own and its total milliseconds."""
        return {
            name[0]: (milliseconds(own), milliseconds(total))
            for own, total, name, _ in self.table()
        }

    def choose(self, name):
        self.keys("t Home" + " ArrowDown" * list(self.figures()).index(name))

    def calls(self, which):
        rows = f"[...document.getElementById('{which}').children]"
        found = self.value(f"{rows}.map(row => [row.lastChild.textContent, row.firstChild.title])")
        return {name: milliseconds(weight) for name, weight in found}

    def pick(self, menu, value):
        self.value(f"document.getElementById('{menu}').focus()")
        self.keys(" ".join(["Home"] + ["ArrowDown"] * value))

    def choose_time(self, start, end):
        strip = self.place("#strip")
        left, right = (strip["x"] + share * (strip["width"] - 1) for share in (start, end))
        self.drag(left, strip["y"] + 10, right)


def milliseconds(text):
    number, unit = text.split()[:2]
    return round(float(number) * {"s": 1e3, "ms": 1, "µs": 1e-3, "ns": 1e-6}[unit], 3)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not (program := find_chromium()):
        pytest.skip("needs Chromium, from Debian's chromium")
    opened = Page(program, tmp_path_factory.mktemp("chromium"))
    opened.call("Page.addScriptToEvaluateOnNewDocument", source=SPY_ON_LABELS)
    yield opened
    opened.close()


@pytest.fixture
def page(chromium):
    chromium.resize(1280, 800)
    chromium.prefer("light")
    yield chromium
    assert not chromium.problems
    assert all(url.startswith("file:") and url.endswith(".html") for url in chromium.requests)


def reported(lab, args, event=0):
    """As Page.figures(), with the totals as shares. Addresses without a name are one, as there."""
    own, total = Counter(), Counter()
    for option in "--no-children", "--children --no-inline":
        text = lab.output(f"report --json -g none --sort dso,sym {option} {args}")
        for row in json.loads(text.encode("latin-1"))["tables"][event]["rows"]:
            if "overhead_children" in row:
                total[row["symbol"]] += row["overhead_children"][0]
            else:
                own[row["symbol"]] += row["period"][0]
    return own, total


def assert_as_reported(page, lab, args, event=0):
    own, total = reported(lab, args, event)
    shown_own, shown_total = Counter(), Counter()
    for own_cell, total_cell, (name,), _ in page.table():
        key = None if re.fullmatch(r"\[.*\]", name) else name
        shown_own[key] += float(re.search(r"\d{1,3}\.\d\d(?=%)", own_cell)[0])
        shown_total[key] += float(re.search(r"\d{1,3}\.\d\d(?=%)", total_cell)[0])
    assert shown_own.keys() >= own.keys()
    for name in shown_own:
        assert shown_own[name] == pytest.approx(100 * own[name] / own.total(), abs=0.02), name
        assert not name or shown_total[name] == pytest.approx(total[name], abs=0.02), name
    return own


@pytest.fixture
def job(shared_lab):
    program = shared_lab.compile("inlined.c", "page-job", "-O1 -g -fno-omit-frame-pointer")
    events = "-e cpu-clock/freq=2000/ -e page-faults/period=7/"
    return f"-i {shared_lab.record('page.data', f'{events} --call-graph dwarf,2048 {program}')}"


def test_own_and_total(lab, page):
    page.show(lab, args := made(lab))
    assert page.text("summary") == "100.000 ms in 100 samples"
    assert list(page.figures().items())[:2] == [("parse", (30, 40)), ("grow", (30, 30))]
    assert page.figures()["walk"] == (0, 30)
    assert_as_reported(page, lab, args)
    assert page.tooltip(0.5, 3)[2:] == ["Total 40.000 ms (40.00%)", "Own 30.000 ms (30.00%)"]
    assert not page.is_visible("notices") and not page.is_visible("inlines")


def test_sorting(lab, page):
    page.show(lab, made(lab))
    page.press("sort-total")
    assert next(iter(page.figures())) == "main"
    page.press("sort-total")
    assert next(iter(page.figures())) == "operator*"
    page.press("sort-function")
    assert list(page.figures()) == sorted(page.figures())
    page.press("order")
    assert page.names(3) == ["parse", "emit", "walk"]


def test_figures_of_a_real_program(shared_lab, page):
    program = shared_lab.compile("unwind.cpp", "page-cxx", "-O2 -g")
    recording = shared_lab.record("page-cxx.data", f"-e cpu-clock:u --call-graph dwarf {program}")
    page.show(shared_lab, args := f"-i {recording}")
    own = assert_as_reported(page, shared_lab, args)
    shown = page.figures()
    assert all(shown[name][0] == round(period / MS, 3) for name, period in own.items() if name)

    page.choose_time(0.3, 0.7)
    assert_as_reported(page, shared_lab, f"{args} {page.text('time-option')}")


def test_inlined_frames_fold_into_their_function(shared_lab, job, page):
    page.show(shared_lab, job)
    own = assert_as_reported(page, shared_lab, job)
    assert page.table()[0][2] == ["outer"] and own.most_common(1)[0][0] == "outer"
    page.press("pattern")  # The kernel's spinlocks may have samples too.
    assert page.search("^spin$") == "Only inlined frames match; switch them on"
    page.keys("Backspace " * 6 + "Escape i")
    assert "outer" in page.names(1)
    page.press("inlines")
    assert page.table()[0][2] == ["spin", "inlined"] and "spin" in page.names(1)
    page.choose("spin")
    page.press("inlines")
    assert page.text("chosen-name") == "outer"


def test_choice_of_event(shared_lab, job, page):
    page.show(shared_lab, job)
    page.pick("event", 1)
    faults = reported(shared_lab, job, 1)[0].total()
    assert page.text("summary").startswith(f"{faults:,} page-faults")
    page.reload()
    assert page.text("summary").startswith(f"{faults:,} page-faults")
    page.show(shared_lab, f"{job} -e page-faults")
    assert page.text("summary").startswith(f"{faults:,} page-faults")
    assert not page.is_visible("event")


def test_own_time_is_the_sampled_functions(lab, page):
    """Even if the stack starts elsewhere."""
    maker = Maker(lab).add("main;parse", 3)
    maker.add("main;parse", 1, ip=maker.address("skidded"))
    page.show(lab, args := maker.save())
    assert page.figures() == {"parse": (3, 4), "skidded": (1, 1), "main": (0, 4)}
    assert_as_reported(page, lab, args)


def test_search_is_for_text(lab, page):
    page.show(lab, made(lab))
    assert page.search("[unknown]") == "Matched: 10.000 ms (10.00%)"
    assert page.search("OPERATOR*") == "Matched: 5.000 ms (5.00%)"
    assert list(page.figures()) == ["operator*"]
    assert page.search("walk") == "Matched: 30.000 ms (30.00%)"
    assert page.search("emit|parse") == "No match as text; press .* for a pattern"
    page.press("pattern")
    assert page.text("matched") == "Matched: 70.000 ms (70.00%)"


def test_no_pattern_freezes_the_page(lab, page):
    """A matcher that backtracks would need years."""
    page.show(lab, made(lab, {("main", "a" * 3000): 1, ("main", DFS): 3}))
    page.press("pattern")
    for pattern in ".*.*.*.*.*.*foo", "(a+)+b$", "(a|aa)*z":
        assert page.search(pattern) == "No match"
    assert page.search(".*.*_M_dfs") == "Matched: 3.000 ms (75.00%)"
    assert page.search("(main") == "Not a pattern: unterminated group"
    assert "back-references" in page.search(r"(a)\1")
    for pattern in "((a{99}){99}){99}", "(){999999999999}", "(((){999}){999}){999}", "a.{2999}x":
        assert "too long" in page.search(pattern)


def test_patterns_mean_what_they_usually_do(lab, page):
    stacks = {name: 1 for name in "a ab abab abbb ba a.b x12 x1 A-Z f(x) a{b aab".split()}
    page.show(lab, f"{made(lab, stacks)} --split none")
    page.press("pattern")
    patterns = r"^a$ ^(ab)+$ b{2,} ^x\d{2}$ ^a?b a\.b [^a-z] (?:^b|z$) \(.\) ^a{1,2}b$ a{b ^(a|)*b"
    for pattern in patterns.split():
        page.search(pattern)
        assert set(page.figures()) == {s for s in stacks if re.search(pattern, s, re.I)}, pattern


def test_callers_add_up(lab, page):
    page.show(lab, made(lab))
    page.choose("malloc")
    assert page.text("chosen-total") == "40.000 ms (40.00%)"
    assert page.calls("callers") == {"emit": 30, "parse": 10}
    assert page.calls("callees") == {"its own code": 10, "grow": 30}
    page.press("view-callers")
    assert page.tooltip(0.5, 0)[::2] == ["malloc", "40.000 ms (40.00%)"]
    assert page.tooltip(0.9, 1)[::2] == ["parse", "10.000 ms (10.00%)"]
    page.press("view-callees")
    assert page.tooltip(0.5, 1)[::2] == ["grow", "Total 30.000 ms (30.00%)"]
    page.press("view-inverted")
    assert "on their own" in page.text("caption")
    assert page.lines("selected") == ["malloc", "Own 10.000 ms (10.00%)"]
    page.press("callers button")
    assert page.text("chosen-name") == "emit"


def test_calls_of_a_recursion_add_up(lab, page):
    page.show(lab, made(lab))
    page.choose("walk")
    assert page.calls("callers") == {"main": 30} and page.is_visible("recursion")
    assert page.calls("callees") == {"visit": 15, "[unknown]": 10, "operator*": 5}


def test_many_callers_add_up(lab, page):
    page.show(lab, made(lab, {f"f{n};malloc": 1 for n in range(60)}))
    page.choose("malloc")
    assert page.calls("callers")["10 more…"] == 10 and sum(page.calls("callers").values()) == 60


def test_address_holds_the_view(lab, page):
    def assert_view(zoomed):
        assert page.names(3) == (["emit"] * 3 if zoomed else ["emit", "parse", "walk"])
        assert page.text("matched") == "Matched: 40.000 ms (40.00%)"

    page.show(lab, made(lab))
    page.click(*page.spot(0.1, 3))
    page.search("malloc")
    assert_view(zoomed=True)
    page.reload()
    assert_view(zoomed=True)
    address = page.value("location.href")
    page.travel(-1)
    assert_view(zoomed=False)
    page.travel(1)
    assert_view(zoomed=True)
    page.open(address)
    assert_view(zoomed=True)

    page.show(lab, made(lab, {"aaa": 1} | JOB))
    page.open(address)
    assert page.names(3) == ["emit"] * 3


def test_nonsense_in_the_address(lab, page):
    page.show(lab, made(lab))
    fields = "event=9&threads=x&time=5-1&view=callers&of=%&flame=a.b&sort=__proto__&widths=old"
    page.open(f"{page.value('location.href')}#{fields}")
    assert page.names(3) == ["emit", "parse", "walk"]


def test_keyboard_alone(lab, page):
    page.show(lab, made(lab))
    page.keys("ArrowUp ArrowUp ArrowUp ArrowUp")
    assert page.lines("selected") == ["parse", "Total 40.000 ms (40.00%)", "Own 30.000 ms (30.00%)"]
    page.keys("ArrowRight Enter")
    assert page.names(3) == ["walk"] * 3
    page.keys("Backspace")
    assert page.names(3) == ["emit", "parse", "walk"]
    page.keys("Enter")
    page.search("malloc")
    for keys, place, total in [
        ("Enter", 1, 30),
        ("Enter", 2, 10),
        ("Escape n", 1, 30),
        ("N", 2, 10),
    ]:
        page.keys(keys)
        assert page.text("match-place") == f"{place} of 2"
        assert page.lines("selected")[:2] == ["malloc", f"Total {total}.000 ms ({total}.00%)"]
    page.value("document.getElementById('strip').focus()")
    page.keys("ArrowRight Shift+ArrowRight ArrowRight")
    assert page.text("range") == "5 ms to 15 ms"
    page.keys("Escape t Tab Tab Enter")
    page.until("location.hash.includes('sort=total')")


def test_touch_screen(lab, page):
    page.resize(390, 800, phone=True)
    page.show(lab, made(lab))
    assert page.value("document.documentElement.scrollWidth") == 390
    graph = page.place("#graph")
    x, y = graph["x"] + graph["width"] / 2, graph["bottom"] - 3.5 * 26
    page.tap(x, y)
    page.until("document.getElementById('selected').firstChild")
    assert page.lines("selected") == ["parse", "Total 40.000 ms (40.00%)", "Own 30.000 ms (30.00%)"]
    assert not page.is_visible("reset") and not page.is_visible("tooltip")
    page.tap(x, y)
    page.until("!document.getElementById('reset').hidden")


@pytest.mark.parametrize(
    "name, label",
    [
        (DFS, "_Executor::_M_dfs"),
        (f"bool std::operator< <char>({STRING} const&)", "std::operator<"),
        (f"Less<{STRING}>::operator()(int) const", "Less::operator()"),
        (f"operator new[](unsigned long, {STRING})", "operator new[]"),
        (f"run({STRING})::{{lambda(int)#1}}::call() const", "{lambda#1}::call"),
        (f"(anonymous namespace)::lex[abi:cxx11]({STRING})", "lex"),
        ("load[abi:cxx11](unsigned long)", "load"),
        ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", "Vec::drop"),
        ("example.org/some/long/path/http.(*conn).serve", "http.(*conn).serve"),
    ],
    ids=range(9),
)
def test_boxes_show_the_functions_name(lab, page, name, label):
    page.show(lab, made(lab, {("main", name): 12, "main": 88}))
    assert label in page.value("[...labels]")


def test_long_tooltip_stays_on_the_screen(lab, page):
    page.resize(500, 500)
    page.show(lab, f"{made(lab, {(DFS,): 1})} --split none --inverted")
    for share in 0.02, 0.98:
        assert page.tooltip(share, 1)[:2] == ["std::__detail::_Executor::_M_dfs", DFS]
        tip = page.place("#tooltip")
        assert min(tip["left"], tip["top"]) >= 0 and max(tip["right"], tip["bottom"]) <= 500


def test_comparison(lab, page):
    made(lab, {"main;gone": 50, "main;grew": 10, "main;same": 10, "main;shrank": 30}, "old.data")
    new = made(lab, {"main;came": 15, "main;grew": 35, "main;same": 10, "main;shrank": 20})
    page.show(lab, f"{new} --diff old.data --split none")
    assert page.text("summary") == "100.000 ms → 80.000 ms (−20.000 ms, −20.00%)"
    assert page.names(2, (0.04, 0.2, 0.5, 0.65, 0.9)) == ["came", "gone", "grew", "same", "shrank"]
    assert page.tooltip(0.2, 2)[2] == "Total 50.000 ms → 0 ns (−50.000 ms), vanished"
    assert [(row[0], *row[4]) for row in page.table()[:4]] == [
        ("−50.000 ms", "gone", "vanished"),
        ("+25.000 ms", "grew"),
        ("+15.000 ms", "came", "appeared"),
        ("−10.000 ms", "shrank"),
    ]
    assert colour(page, 0.3, 2)[2] > colour(page, 0.3, 2)[0]
    assert colour(page, 0.55, 2)[0] > colour(page, 0.55, 2)[2]
    page.pick("widths", 1)
    assert page.names(2) == ["came", "grew", "shrank"]
    page.pick("widths", 2)
    assert page.names(2, (0.02, 0.55, 0.98)) == ["gone", "grew", "shrank"]


def colour(page, share, row):
    graph, (x, y) = page.place("#graph"), page.spot(share, row)
    return page.value(
        "{ const pen = new OffscreenCanvas(1, 1).getContext('2d');"
        f"pen.drawImage(document.getElementById('graph'), {graph['x'] - x}, {graph['y'] - y});"
        "[...pen.getImageData(0, 0, 1, 1).data].slice(0, 3); }"
    )


def test_place_is_kept(lab, page):
    deep = ";".join(f"f{n}" for n in range(80))
    page.show(lab, f"{made(lab, {f'main;a;{deep}': 1, 'main;b': 1})} --split none")
    page.click(*page.spot(0.1, 2))
    before = page.tooltip(0.9, 5)
    page.scroll(*page.spot(0.9, 5), -20 * ROW)
    page.until("document.getElementById('tooltip').firstChild.textContent == 'f22'")
    page.settle()
    assert before[0] == "f2"

    page.search("f")
    page.keys("Escape")
    assert page.tooltip(0.9, 5)[0] == "f22" and page.text("matched")
    for size in (900, 600), (1400, 1000), (1280, 800):
        page.resize(*size)
        page.settle()
        assert page.tooltip(0.9, 5)[0] == "f22"
    page.keys("i")
    assert page.lines("selected")[0] == "a"
    page.keys("i")
    assert page.tooltip(0.9, 5)[0] == "f22"
    page.keys("Escape")
    assert page.tooltip(0.9, 2)[0] == "b"


def test_choice_of_threads(lab, page):
    maker = Maker(lab).add("main;parse", 10)
    maker.rec.comm(7, "", tid=8)
    maker.rec.comm(7, "job", tid=9)
    args = maker.add("run;emit", 30, tid=8).add("run;emit", 20, tid=9).save()
    page.show(lab, args)
    assert page.names(1) == ["[unnamed]", "job", "job"]
    assert "<title>[unnamed]\n" in lab.output(f"flamegraph {args} --format svg -o -")
    page.press("threads")
    page.press("thread-list input")
    page.press("threads-done")
    assert page.text("threads") == "2 of 3 threads" and page.figures()["emit"] == (20, 20)
    page.press("threads")
    page.type("7/9")
    page.press("listed-threads")
    page.keys("Escape")
    page.reload()
    assert page.text("summary") == "20.000 ms chosen" and "parse" not in page.figures()
    page.press("threads")
    page.press("no-threads")
    assert page.is_visible("empty") and not page.table()


def test_range_of_time(lab, page):
    page.show(lab, args := made(lab))
    page.choose_time(0.25, 0.5)
    assert page.text("range") == "25 ms to 50 ms"
    assert page.text("time-option") == "--time 1.025,1.049999999"
    assert page.figures()["grow"] == (5, 5) and page.figures()["parse"] == (20, 20)
    assert_as_reported(page, lab, f"{args} {page.text('time-option')}")
    page.reload()
    assert page.text("summary") == "25.000 ms chosen"
    page.press("all-time")
    assert page.text("summary") == "100.000 ms in 100 samples"


def test_page_does_not_depend_on_threads_or_on_a_pipe(lab):
    maker = Maker(lab)
    for n in range(300):
        maker.add(f"main;f{n % 7}", 100)
    command = f"flamegraph {maker.save()} --title t -o -"
    pages = {lab.read(command, PERFX_THREADS=count).out for count in "14"}
    pages.add(lab.read(command.replace("made.data", "-"), stdin=maker.rec.pipe()).out)
    assert len(pages) == 1 and '"step":50000000,"slices":600' in pages.pop()


def test_waits_are_spread_over_time(lab, page):
    maker = Maker(lab, Attr(sample_type=FIELDS, config=3, period=1, flags="comm context_switch"))
    maker.rec.comm(7, "job", tid=8)
    waits = [(1000, 7, "sleep", 0), (1030.05, 8, "spin", MISC_PREEMPT), (1060, 8), (1099.99, 7)]
    for time, tid, *leaving in waits:
        if leaving:
            maker.add(f"main;{leaving[0]}", tid=tid, time=round(time * MS) - 1)
        misc = leaving[1] if leaving else 0
        maker.rec.switch(bool(leaving), pid=7, tid=tid, time=round(time * MS), misc=misc)
    page.show(lab, f"{maker.save()} --off-cpu")
    assert page.names(2) == ["blocked", "blocked", "preempted"]
    assert page.figures()["sleep"] == (99.99, 99.99)
    page.open(f"{page.value('location.href')}#time={20 * MS}-{40 * MS}")
    assert page.figures() == {"sleep": (20, 20), "spin": (9.95, 9.95), "main": (0, 29.95)}
    assert_as_reported(page, lab, f"{maker.save()} --off-cpu {page.text('time-option')}")

    page.show(lab, f"{maker.save()} --wall")
    assert {"blocked", "runnable"} <= set(page.names(2))
    assert page.figures()["sleep"] == (99.99, 99.99)
    assert page.figures()["spin"] == (29.95, 29.95)


def test_samples_without_times_or_stacks(lab, page):
    maker = Maker(lab, Attr(sample_type=S.IP | S.TID | S.PERIOD))
    maker.rec.sample(pid=7, ip=maker.address("main"), period=MS)
    page.show(lab, f"{maker.save()} -n --split none")
    assert page.text("summary") == "1 sample" and page.names(1) == ["main"] * 3
    assert not page.is_visible("time")


def test_what_is_missing_is_said(lab, page):
    maker = Maker(lab).add("main;wide", 5, period=9000 * MS).add("main;thin")
    page.show(lab, f"{maker.save()} --max-stack 9 --comms job")
    assert page.text("narrow") == "1 branch too narrow to draw"
    assert page.text("notice").startswith("Note: only the samples that pass --comms job")
    assert "--max-stack" in page.text("notice-list")
    page.search("thin")
    page.keys("Enter")
    assert page.names(3) == ["thin"] * 3

    whole = maker.save("whole.data")
    (lab.folder / "cut.data").write_bytes(maker.rec.pipe()[:-9])
    page.show(lab, "-q -i cut.data --symfs .", status=3)
    assert page.text("notice").startswith("Incomplete recording: cut.data")
    maker.rec.lost(12)
    page.show(lab, f"{whole} --diff {maker.save().split()[1]}")
    assert page.text("notice").startswith("Incomplete recording: made.data: the recorder lost 12")


def test_time_gets_coarser_in_a_huge_page(lab, page):
    """1,100 threads in each of 1,000 steps. No weight is lost with the detail."""
    maker = Maker(lab, Attr(sample_type=S.IP | S.TID | S.TIME | S.PERIOD))
    ip, sample = maker.address("main"), struct.Struct("<IHHQIIQQ")
    samples = b"".join(
        sample.pack(R.SAMPLE, USER, sample.size, ip, 7, tid, step * MS, 1000)
        for step in range(1000)
        for tid in range(100, 1200)
    )
    (lab.folder / "huge.data").write_bytes(maker.rec.pipe() + samples)
    page.show(lab, "-i huge.data --symfs .")
    assert "to keep the page small, time has steps of 5 ms" in page.text("notice")
    assert page.figures() == {"main": (1100, 1100)}


def test_names_stay_text(lab, page):
    maker = Maker(lab).add(("main", HOSTILE))
    maker.rec.comm(7, "<img src=x>", tid=8)
    maker.add(("main", HOSTILE), tid=8)
    page.show(lab, f"{maker.save()} --split none --title '</title><u>'")
    assert page.text("title") == "</title><u>"
    assert page.tooltip(0.1, 2)[:2] == [HOSTILE, "user, [JIT] tid 7"]
    page.choose(HOSTILE)
    page.press("threads")
    assert page.text("chosen-name") == HOSTILE and "<img src=x>" in page.text("thread-list")
    assert page.value("document.querySelectorAll('u, img, script').length") == 3
    assert "default-src 'none'" in page.value("document.querySelector('[http-equiv]').content")


def test_kernel_frames_and_dark_mode(lab, page):
    (lab.folder / "kallsyms").write_text("ffff800000000000 T _text\nffff800000000100 T sys_read\n")
    maker = Maker(lab)
    maker.rec.mmap(-1, 0xFFFF800000000000, 0x1000, "[kernel.kallsyms]_text", 0xFFFF800000000000)
    chain = [CONTEXT_KERNEL, 0xFFFF800000000110, CONTEXT_USER, maker.address("main")]
    maker.rec.sample(pid=7, misc=KERNEL, ip=chain[1], callchain=chain, period=MS)
    page.show(lab, f"{maker.save()} --kallsyms kallsyms")
    assert page.tooltip(0.5, 3)[:2] == ["sys_read", "kernel, [kernel.kallsyms]"]
    light, ground = colour(page, 0.5, 3), "getComputedStyle(document.body).backgroundColor"
    assert light[2] > light[0] and page.value(ground) == "rgb(255, 255, 255)"
    page.prefer("dark")
    page.until(f"{ground} != 'rgb(255, 255, 255)'")
    assert sum(colour(page, 0.5, 3)) < sum(light) * 0.7
    page.press("theme")
    assert colour(page, 0.5, 3) == light
