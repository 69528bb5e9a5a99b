# SPDX-License-Identifier: GPL-2.0
"""The corpus against stock perf and against perfx-read, and its check against wrong answers."""

import copy
import json
import re
import sys
import textwrap

import judge
import make_corpus
import pytest
from compare import READ, TOP, stock_perf
from perfdata import S

FILES = make_corpus.contents()
INDEX = json.loads(FILES["index.json"])["cases"]
CASES = {entry["name"]: json.loads(FILES[entry["expected"]]) for entry in INDEX}
# Where perfx-read keeps perf's answer, and not the true one.
AS_PERF = {"samples-after-exit"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    make_corpus.write(folder, FILES)
    return folder


def ours(name):
    return judge.as_perf_shows(CASES[name]) if name in AS_PERF else CASES[name]["samples"]


def leaves(value, path=()):
    if isinstance(value, (dict, list)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize("name", CASES)
def test_perf_is_as_the_case_says(corpus, name):
    assert judge.check(stock_perf(), corpus, name) == []


def in_script_json(sample, case):
    """What script --json has to say of an expected sample."""
    same = "comm pid tid cpu mode ip addr phys_addr data_src trace".split()
    out = {key: sample[key] for key in same if key in sample}
    for key in "time", "period", "weight", "data_page_size", "code_page_size":
        if key in sample:
            out[key] = int(sample[key])
    for key, theirs in ("binary", "dso"), ("offset", "dsoff"), ("cgroup_path", "cgroup"):
        if key in sample:
            out[theirs] = sample[key]
    out["event"] = case["events"][sample["event"]]["name"]
    out |= zip(("weight", "ins_lat", "retire_lat"), sample.get("weight_struct", ()))
    if "branch_stack" in sample:
        out["brstack"] = [(b["from"], b["to"], b["cycles"]) for b in sample["branch_stack"]]
    # A stack dump is unwound, and adds frames of its own.
    if "callchain" in sample and "ip" in sample and "stack_user" not in sample:
        out["stack"] = [ip for ip in sample["callchain"] if int(ip, 16) < 2**64 - 4095]
    for key, theirs in ("regs_user", "uregs"), ("regs_intr", "iregs"):
        if key in sample:
            out[theirs] = sample[key]["values"]
    if "raw" in sample and out["event"] == "bpf-output":
        out["bpf-output"] = sample["raw"]
    return out


def flattened(line):
    return line | {
        "comm": None if line.get("comm") == f":{line.get('tid')}" else line.get("comm"),
        "event": re.sub(r":[HG]+$", "", line["event"]),
        "brstack": [(b["from"]["ip"], b["to"]["ip"], b["cycles"]) for b in line.get("brstack", ())],
        "stack": [frame["ip"] for frame in line.get("stack", ())],
        "uregs": [register["value"] for register in line.get("uregs", ())],
        "iregs": [register["value"] for register in line.get("iregs", ())],
    }


@pytest.mark.parametrize("name", CASES)
def test_script_json(lab, corpus, name):
    case = CASES[name]
    fields = case["events"][0]["sample_type"]
    options = " -F +uregs" * ("REGS_USER" in fields) + " -F +iregs" * ("REGS_INTR" in fields)
    text = lab.output(f"script --json --symfs {lab.home}{options}", corpus / case["recording"])
    lines = [flattened(json.loads(line)) for line in text.splitlines()]
    if not case["ordered"]:
        lines.sort(key=lambda line: line["time"])
    expected = [in_script_json(sample, case) for sample in ours(name)]
    assert len(lines) == len(expected)
    assert [{key: line.get(key) for key in want} for line, want in zip(lines, expected)] == expected


@pytest.mark.parametrize("name", CASES)
def test_dump(corpus, name):
    """It has the fields that --json lacks."""
    case = CASES[name]
    reading = judge.read(str(READ), corpus, case)
    twin = CASES[case["perf"].get("refuses", {}).get("same_samples_as", name)]
    assert reading.status == 0, reading.errors
    assert reading.samples == judge.without(ours(name), twin["perf"]["unchecked"])
    assert reading.lost == case["lost"]


@pytest.mark.parametrize(
    "name",
    "all-fields all-fields-weight-struct branch-counters build-id-mmap2 build-id-feature "
    "tracepoint-pipe read-group-differences lost-records larger-attr-file".split(),
)
def test_each_planted_value_is_noticed(corpus, name):
    case = CASES[name]
    reading = judge.read(stock_perf(), corpus, case)
    unchecked = {} if "refuses" in case["perf"] else case["perf"]["unchecked"]
    paths = [path for path, _ in leaves({key: case[key] for key in ("samples", "lost")})]
    missed = set()
    for *route, last in paths:
        wrong = inner = copy.deepcopy(case)
        for key in route:
            inner = inner[key]
        inner[last] += 1 if isinstance(inner[last], int) else "1"
        if not any(judge.problems(corpus, wrong, reading)):
            missed.add([*route, last][2])
    assert paths and missed == set(unchecked)


@pytest.mark.parametrize(
    "name, spoil",
    [
        ("equal-times", lambda case: case["samples"].insert(1, case["samples"].pop(2))),
        ("file", lambda case: case["samples"].pop()),
        ("file", lambda case: case["samples"][0].pop("callchain")),
        ("file", lambda case: case["samples"][0].update(weight="0")),
        ("file", lambda case: case["perf"].update(CASES["larger-attr-file"]["perf"])),
        ("file", lambda case: case["perf"].update(CASES["pipe-big-endian"]["perf"])),
        ("pipe-big-endian", lambda case: case["perf"].pop("differs")),
        ("larger-attr-file", lambda case: case["perf"].pop("refuses")),
        ("samples-after-exit", lambda case: case["samples"][1].update(comm=None)),
    ],
)
def test_a_false_claim_is_noticed(corpus, name, spoil):
    case = copy.deepcopy(CASES[name])
    reading = judge.read(stock_perf(), corpus, case)
    spoil(case)
    assert list(judge.problems(corpus, case, reading))


def test_a_mismatch_fails_and_leaves_no_index(tmp_path, capsys):
    files = {name: FILES[name] for name in ("file.data", "file.json")}
    files["index.json"] = make_corpus.text({"cases": [e for e in INDEX if e["name"] == "file"]})
    assert make_corpus.publish(stock_perf(), tmp_path, files) == 0
    assert (tmp_path / "index.json").exists()
    files["file.json"] = files["file.json"].replace(b'"worker"', b'"idler"')
    assert make_corpus.publish(stock_perf(), tmp_path, files) == 1
    assert "file: sample 0: comm: expected idler, found worker" in capsys.readouterr().err
    assert not (tmp_path / "index.json").exists()


def test_same_bytes_from_a_python_without_packages(lab):
    program = "import make_corpus as m, pathlib; m.write(pathlib.Path('out'), m.contents())"
    path = f"{TOP}/selftests/lib:{TOP}/selftests/corpus"
    result = lab.run(sys.executable, "-S", "-c", program, PYTHONPATH=path, PYTHONHASHSEED="1")
    assert result.status == 0, result.err
    out = lab.folder / "out"
    assert {str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()} == FILES


def test_recordings_are_small():
    assert max(len(data) for name, data in FILES.items() if not name.endswith(".json")) <= 4096


def test_numbers_survive_a_double():
    assert max(value for _, value in leaves(CASES) if isinstance(value, int)) < 2**32


def test_each_field_has_a_case_to_itself():
    layouts = [event["sample_type"] for case in CASES.values() for event in case["events"]]
    assert [bit.name for bit in S if [bit.name] not in layouts] == []


def test_the_page_names_every_key():
    page = (TOP / "Documentation/corpus.rst").read_text()
    keys = {key for case in CASES.values() for sample in case["samples"] for key in sample}
    assert [key for key in sorted(keys) if f"``{key}``" not in page] == []


def test_the_example_on_the_page(lab, corpus):
    page = (TOP / "Documentation/corpus.rst").read_text()
    example = textwrap.dedent(re.search(r"(?m)^    import json.*\n(    .*\n|\n)+", page)[0])
    (lab.folder / "build").mkdir()
    (lab.folder / "build/corpus").symlink_to(corpus)
    (lab.folder / "build/perfx-read").symlink_to(READ)
    result = lab.run(sys.executable, "-c", example)
    assert result.status == 0, result.err
    assert result.out.splitlines()[-1] == f"{len(CASES)} of {len(CASES)} passed"
