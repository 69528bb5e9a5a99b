# SPDX-License-Identifier: GPL-2.0
"""The Python package: here with objects, and through pandas, Polars and DuckDB with columns."""

import gzip
import importlib
import io
import json
import os
import re
import sys
import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from compare import TOP, fetched
from library import python_path
from perfdata import F
from streams import job, save
from tracing import busy_schedule, json_lines, write_kallsyms


@pytest.fixture(scope="module")
def perfx():
    sys.path.insert(0, str(python_path()))
    yield importlib.import_module("perfx")
    sys.path.remove(str(python_path()))


@pytest.fixture(autouse=True)
def own_cache(shared_lab, monkeypatch):
    monkeypatch.setenv("HOME", str(shared_lab.home))


@pytest.fixture(scope="module")
def stacks(shared_lab):
    shared_lab.compile("mix.c", "mix", "-O1 -g -pthread")
    return shared_lab.record("python.data", "-g -e cpu-clock:u -c 200000 ./mix")


@pytest.fixture(scope="module")
def with_frames(shared_lab):
    """Runs code with the three libraries, and gives what it leaves in `result`."""
    python = fetched("get-frames")

    def run(code, *words):
        program = "import duckdb, json, pandas, perfx, polars, pyarrow, sys\n"
        program += textwrap.dedent(code) + "\nprint(json.dumps(result))"
        done = shared_lab.run(python, "-c", program, *words, PYTHONPATH=str(python_path()))
        assert done.status == 0, done.err
        return json.loads(done.out.splitlines()[-1])

    return run


def test_samples_are_the_commands(perfx, shared_lab, stacks):
    printed = json_lines(shared_lab.output("script --json", stacks))
    assert (
        [
            (
                s.event,
                s.comm,
                s.tid,
                s.time,
                s.period,
                [(hex(f.ip), f.symbol, f.dso) for f in s.stack],
            )
            for s in perfx.open(stacks)
        ]
        == [
            (
                *map(s.get, "event comm tid time period".split()),
                [(f["ip"], f["sym"], f["dso"]) for f in s["stack"]],
            )
            for s in printed
        ]
        != []
    )


@pytest.mark.filterwarnings("ignore:kernel symbols")
@pytest.mark.parametrize("order", "<>")
def test_fields_and_header(perfx, lab, order):
    path = busy_schedule("tracepoint", order).save(lab, "a.data")
    recording = perfx.open(path)
    assert [s.fields for s in recording] == [
        s["fields"] for s in json_lines(lab.output("script --json", path))
    ]
    assert recording.features["hostname"] == "host"
    assert recording.events[0].fields["prev_comm"] == perfx.Kind.STRING


@pytest.mark.parametrize("kind", ["text", "bytes", "file", "descriptor", "buffer", "gzip"])
def test_each_kind_of_source_can_be_read_twice(perfx, lab, kind):
    data = job().file()
    path, packed = lab.folder / "a.data", lab.folder / "a.gz"
    path.write_bytes(data)
    packed.write_bytes(gzip.compress(data))
    with path.open("rb") as file, gzip.open(packed) as unpacked:
        sources = {"text": str(path), "bytes": data, "file": file, "descriptor": file.fileno()}
        recording = perfx.open((sources | {"buffer": io.BytesIO(data), "gzip": unpacked})[kind])
    assert len(list(recording)) == len(list(recording)) == 6


def test_a_pipe_can_be_read_once(perfx):
    reading, writing = os.pipe()
    os.write(writing, job().pipe())
    os.close(writing)
    with perfx.open(reading) as recording:
        os.close(reading)
        assert len(list(recording)) == 6
        with pytest.raises(ValueError, match="read once"):
            list(recording)


def test_damage_is_raised_after_what_is_intact(perfx):
    data, seen = job().pipe()[:-3], []
    with pytest.raises(perfx.DamageError) as raised:
        seen.extend(perfx.open(data))
    assert len(seen) == 5 and 0 < raised.value.offset < len(data)
    with pytest.warns(perfx.Notice, match="cut"):
        assert list(perfx.open(data, strict=False)) == seen


def test_losses_are_a_warning(perfx):
    rec = job()
    rec.lost(12, time=10**9)
    recording = perfx.open(rec.file())
    with pytest.warns(perfx.Notice, match="lost 12 "):
        assert recording.tally("comm")[0]["samples"] == 6
    assert recording.lost == 12


def test_errors(perfx, lab):
    with pytest.raises(FileNotFoundError):
        perfx.open(lab.folder / "absent")
    with pytest.raises(perfx.FormatError):
        perfx.open(b"not a recording at all")
    with pytest.raises(ValueError, match="colour"):
        perfx.open(job().file(), colour="red")
    with pytest.raises(ValueError, match="no column 'colour'"):
        perfx.open(job().file()).columns("colour")


def test_options_outlast_a_change_of_folder(perfx, lab, monkeypatch):
    write_kallsyms(lab)
    monkeypatch.chdir(lab.folder)
    path = busy_schedule("tracepoint").save(lab, "a.data")
    recording = perfx.open(
        path,
        kallsyms="kallsyms",
        filter=["prev_pid > 10", "prev_pid < 12"],
        event="sched:sched_switch",
    )
    monkeypatch.chdir("/")
    for _ in range(2):
        assert {(s.symbol, s.fields["prev_pid"]) for s in recording} == {("__schedule", 11)}


def test_a_changed_file_is_not_mixed_with_the_old_one(perfx, lab):
    recording = perfx.open(lab.folder / save(lab, job().file()))
    list(recording)
    save(lab, job(samples=9).file())
    with pytest.raises(perfx.Error, match="has changed"):
        list(recording)


def test_tally_and_records_agree_with_the_samples(perfx, stacks):
    recording = perfx.open(stacks)
    comms = Counter(sample.comm for sample in recording)
    assert {row["comm"]: row["samples"] for row in recording.tally("comm")} == comms
    assert sum(record.name == "SAMPLE" for record in recording.records()) == comms.total()


def test_the_usual_columns_are_those_that_were_recorded(perfx):
    plain, full = (
        perfx.open(rec.file()).columns().names for rec in (job(), busy_schedule("cs").rec)
    )
    assert set(full) - set(plain) == {"cpu", "stack"}


def test_threads_share_a_recording(perfx, stacks):
    recording = perfx.open(stacks)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(list, [recording] * 4)) == [list(recording)] * 4


@pytest.mark.parametrize(
    "rows",
    [
        "polars.DataFrame(table).rows()",
        "pandas.DataFrame.from_arrow(table).astype(object)"
        ".where(pandas.notna, None).values.tolist()",
        "duckdb.sql('select * from \"table\"').fetchall()",
        "[list(row.values()) for row in pyarrow.table(table).to_pylist()]",
    ],
)
def test_columns_are_the_samples(perfx, with_frames, stacks, rows):
    names = "time tid comm symbol dso".split()
    code = f"table = perfx.open(sys.argv[1]).columns(*{names}, batch_rows=50)\nresult = {rows}"
    assert with_frames(code, stacks) == [
        [getattr(s, name) for name in names] for s in perfx.open(stacks)
    ]


def test_batches_are_valid_and_bounded(with_frames, shared_lab):
    code = """
        recording = perfx.open(sys.argv[1])
        names = [*perfx._native.columns(False), "prev_comm", "prev_state"]
        table = recording.columns(*names, batch_rows=100)
        result = []
        for batch in pyarrow.RecordBatchReader.from_stream(table):
            batch.validate(full=True)
            result.append(batch.select(["prev_comm", "prev_state"]).to_pylist())
    """
    path = busy_schedule("tracepoint").save(shared_lab, "python-tracepoints.data")
    batches = with_frames(code, path)
    fields = [s["fields"] for s in json_lines(shared_lab.output("script --json", path))]
    assert {len(batch) for batch in batches[:-1]} == {100}
    assert sum(batches, []) == [
        {key: f.get(key) for key in ("prev_comm", "prev_state")} for f in fields
    ]


def test_stacks_join_the_samples(perfx, with_frames, stacks):
    code = """
        samples = perfx.open(sys.argv[1])
        stacks = samples.stacks()
        result = duckdb.sql('''
            select time, list(stacks.ip order by depth) from samples join stacks using (stack)
            group by time, tid order by time''').fetchall()
    """
    assert sorted(with_frames(code, stacks)) == sorted(
        [s.time, [f.ip for f in s.stack]] for s in perfx.open(stacks)
    )


def test_damage_reaches_the_user_of_a_frame(with_frames, shared_lab):
    code = """
        try:
            result = len(polars.DataFrame(perfx.open(sys.argv[1])))
        except BaseException as error:
            result = str(error)
    """
    assert "cut" in with_frames(code, save(shared_lab, job().pipe()[:-3], "python-cut.data"))


def test_the_manuals_query_merges_machines(with_frames, shared_lab):
    (shared_lab.folder / "fleet").mkdir()
    for host, count in ("a", 3), ("b", 5):
        rec = job(samples=count)
        rec.features[F.HOSTNAME] = rec.string(host)
        (shared_lab.folder / f"fleet/{host}.data").write_bytes(rec.file())
    manual = (TOP / "Documentation/python.rst").read_text()
    code = textwrap.dedent(re.search(r"(?s)Many machines\n.*?::\n(.*?)\n\n(?=\S)", manual)[1])
    (row,) = with_frames(code + "\nresult = hottest.fetchall()")
    assert row == ["job", None, 2, 8, sum(job().attrs[0].period for _ in range(8))]
