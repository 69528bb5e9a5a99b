# SPDX-License-Identifier: GPL-2.0
"""The order of delivery, against a simple model and against perf."""

import random
import re

import pytest
from perfdata import Attr, Recording
from streams import BASE, LIST_IPS, PID, numbers, save

ROUND = None
NO_TIME = (0, 2**64 - 1)


def model(stream):
    """Takes times and rounds. Returns their positions in delivery order, and how many were late."""
    out, queue, late = [], [], 0
    limit = newest = last = 0
    for position, time in enumerate(stream):
        if time in NO_TIME:
            out.append(position)
        elif time is not ROUND:
            newest = max(newest, time) if queue else time
            late += time < last
            queue.append((time, position))
        elif queue:
            queue.sort()
            while queue and queue[0][0] <= limit:
                last, due = queue.pop(0)
                out.append(due)
            limit = newest
    return out + [position for _, position in sorted(queue)], late


def random_stream(seed):
    """Passes over a few rings. The seed also decides how unruly they are."""
    rng = random.Random(seed)
    step = rng.choice([1, 3, 1000])  # small steps make ties
    rounds, untimed, stray = (
        rng.choice([0, 0.05, 0.9]),
        rng.choice([0, 0.1]),
        rng.choice([0, 0.1]),
    )
    stream, now = [], 5000
    for _ in range(30):
        start = now
        for _ in range(rng.randint(0, 4)):
            time = start
            for _ in range(rng.randint(0, 6)):
                time += rng.randint(0, step)
                now = max(now, time)
                if rng.random() < untimed:
                    stream.append(rng.choice(NO_TIME))
                else:
                    stream.append(rng.randint(1, now + 9 * step) if rng.random() < stray else time)
        while rng.random() < rounds * 0.7:
            stream.append(ROUND)
    return stream


def build(stream):
    rec = Recording()
    for position, time in enumerate(stream):
        if time is ROUND:
            rec.round()
        else:
            rec.sample(pid=PID, ip=BASE + position, time=time)
    return rec


def late_count(result):
    found = re.search(r"(\d+) (records arrived too late|out of order events)", result.err)
    return int(found[1]) if found else 0


def assert_order(lab, stream, data):
    path = save(lab, data)
    for result in lab.perf(LIST_IPS, path), lab.read(LIST_IPS, path):
        assert (numbers(result), late_count(result)) == model(stream)
        assert result.status == 0


@pytest.mark.parametrize("seed", range(60))
def test_random_streams(lab, seed):
    stream = random_stream(seed)
    rec = build(stream)
    if seed % 3 == 0:
        rec.compress(chunk=100 + seed)
    assert_order(lab, stream, rec.pipe() if seed % 2 else rec.file())


@pytest.mark.parametrize(
    "stream, expected",
    [
        pytest.param([3, 1, 2], [1, 2, 0], id="no rounds"),
        pytest.param([5, 5, 4, 5], [2, 0, 1, 3], id="ties"),
        pytest.param([5, 0, 4, 2**64 - 1], [1, 3, 2, 0], id="no time"),
        pytest.param([5, ROUND, 3], [2, 0], id="the first round releases nothing"),
        pytest.param([5, ROUND, 9, ROUND, 3], [0, 4, 2], id="late"),
        pytest.param([9, ROUND, ROUND, 3, ROUND, 5, ROUND, 4], [0, 3, 7, 5], id="limit falls"),
        pytest.param([9, ROUND, ROUND, ROUND, 7, ROUND, 6], [0, 4, 6], id="empty round"),
    ],
)
def test_known_streams(lab, stream, expected):
    assert model(stream)[0] == expected
    assert_order(lab, stream, build(stream).file())


def test_rounds_longer_than_a_read(lab):
    stream = [1 + cpu + 4 * n for cpu in range(4) for n in range(2000)]
    stream += [ROUND] + [time + 7000 for time in stream] + [ROUND, 7]
    assert_order(lab, stream, build(stream).pipe())


def two_libraries(sample_id_all):
    """A process maps a second library where its first was; they get 30 and 10 samples."""
    rec = Recording(Attr(sample_id_all=sample_id_all, name="cpu-clock"))
    rec.comm(PID, "job", time=1)
    for start, name, count in (100, "first.so", 30), (200, "second.so", 10):
        rec.mmap(PID, BASE, 0x1000, f"/missing/{name}", time=start)
        for n in range(count):
            rec.sample(pid=PID, ip=BASE + n, time=start + 1 + n)
    rec.round()
    return rec


def shares(result):
    assert result.status == 0, result.err
    return re.findall(r"(?m)^ +([\d.]+)% +(\S+)", result.out)


BY_LIBRARY = "report --stdio --sort dso"
TRUE_SHARES = [("75.00", "first.so"), ("25.00", "second.so")]


@pytest.mark.parametrize("sample_id_all", [True, False])
def test_file_credits_both_libraries(lab, sample_id_all):
    path = save(lab, two_libraries(sample_id_all).file())
    lab.same(BY_LIBRARY, path)
    assert shares(lab.read(BY_LIBRARY, path)) == TRUE_SHARES


def test_pipe_without_trailers_credits_both_libraries(lab):
    data = two_libraries(False).pipe()
    assert shares(lab.read(BY_LIBRARY, "-", stdin=data)) == TRUE_SHARES
    assert shares(lab.read(BY_LIBRARY, save(lab, data))) == TRUE_SHARES
    assert shares(lab.perf(BY_LIBRARY, "-", stdin=data)) == [("100.00", "second.so")]
