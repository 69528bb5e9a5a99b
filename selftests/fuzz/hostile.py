# SPDX-License-Identifier: GPL-2.0
"""Runs the fuzz targets, or gives mutated copies of real recordings to a sanitized perfx-read."""

import argparse
import os
import random
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from compare import BUILD, TIME_LIMIT, Lab
from perfdata import walk
from seeds import COMMANDS, SEED_SIZE_MAX, prepare, thinned

PROGRAMS = BUILD / "fuzz"
CPU_SECONDS, MEMORY_MB = 5, 1024
JOBS = len(os.sched_getaffinity(0))
WHOLE_SIZE_MAX = 256 << 10
SANITIZERS = {
    "ASAN_OPTIONS": f"exitcode=99:hard_rss_limit_mb={MEMORY_MB}:quarantine_size_mb=16:"
    f"max_allocation_size_mb={MEMORY_MB}",
    "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
}
EDGES = [0, 1, 7, 8, 0x7F, 0xFF, 4096, 0x7FFF, 0xFFFF, 10**6, 2**31 - 1, 2**31, 2**32 - 1]
EDGES += [2**32, 2**61, 2**63 - 1, 2**63, 2**64 - 512, 2**64 - 8, 2**64 - 1]


def fuzz(lab: Lab, target: str, *flags: str) -> subprocess.CompletedProcess[str]:
    """What the fuzzer learns stays in corpus/TARGET, and what it finds in findings/."""
    for name in f"corpus/{target}", "findings":
        (lab.folder / name).mkdir(parents=True, exist_ok=True)
    command = [
        str(PROGRAMS / f"fuzz-{target}"),
        f"-artifact_prefix=findings/{target}-",
        f"-rss_limit_mb={MEMORY_MB}",
        f"-max_len={SEED_SIZE_MAX + 1 if target in ('file', 'pipe', 'dwarf') else 4096}",
        "-timeout=30",
        "-close_fd_mask=3",
        "-print_final_stats=1",
        *flags,
        f"corpus/{target}",
        f"seeds/{target}",
    ]
    env = lab.env | SANITIZERS | {"PERFX_THREADS": "1"}
    return subprocess.run(
        command, cwd=lab.folder, env=env, capture_output=True, errors="replace", check=False
    )


@cache
def record_offsets(data: bytes) -> list[int]:
    return [span.offset for span in walk(data)]


def mutated(data: bytes, rng: random.Random) -> bytes:
    """A few changes, most of them to whole fields of the header, of a record or of the features."""
    starts = record_offsets(data)
    out = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        at = rng.choice(
            [
                rng.randrange(0, min(starts[0] + 256, len(data)), 4),
                rng.choice(starts) + rng.randrange(0, 96, 2),
                rng.choice(starts) + rng.randrange(0, 96, 8),
                rng.randrange(starts[-1], len(data)) & ~3,
                rng.randrange(len(data)),
            ]
        )
        width, length, source = rng.choice([1, 2, 4, 8]), rng.randrange(200), rng.choice(starts)
        how = rng.random()
        if how < 0.55:
            out[at : at + width] = (rng.choice(EDGES) % 256**width).to_bytes(width, "little")
        elif how < 0.8 and at < len(out):
            out[at] ^= 1 << rng.randrange(8)
        elif how < 0.87:
            out[at : at + width] = rng.randbytes(width)
        elif how < 0.95:
            out[at : at + length] = data[source : source + length]
        elif how < 0.98:
            out[at : at + length] = b""
        else:
            del out[at:]
    return bytes(out)


def try_file(lab: Lab, name: str, data: bytes, command: str) -> tuple[int, str]:
    """Returns the status, and what went wrong; in that case the file stays."""
    path = lab.folder / name
    path.write_bytes(data)
    words = command.replace("@", name).split()
    done = subprocess.run(
        ["prlimit", f"--cpu={CPU_SECONDS}", PROGRAMS / "perfx-read", *words],
        cwd=lab.folder,
        env=lab.env | SANITIZERS,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
        timeout=TIME_LIMIT,
        check=False,
    )
    if done.returncode in (0, 1, 3) and not re.search("Sanitizer|runtime error", done.stderr):
        path.unlink()
        return done.returncode, ""
    return done.returncode, f"status {done.returncode}: {' '.join(words)}\n{done.stderr[-4000:]}"


def try_mutant(lab: Lab, number: int, originals: list[bytes]) -> tuple[int, str]:
    """The number decides the copy and the command."""
    rng = random.Random(number)
    data = mutated(rng.choice(originals), rng)
    return try_file(lab, f"mutant-{number}.data", data, COMMANDS[number % len(COMMANDS)])


def mutate(lab: Lab, numbers: range, recordings: list[bytes]) -> tuple[Counter[int], int]:
    """Returns how often each exit status came up, and how many copies did harm."""
    originals = [data if len(data) <= WHOLE_SIZE_MAX else thinned(data, 200) for data in recordings]
    statuses: Counter[int] = Counter()
    failures = 0
    with ThreadPoolExecutor(JOBS) as pool:
        for status, problem in pool.map(lambda n: try_mutant(lab, n, originals), numbers):
            statuses[status] += 1
            if problem:
                failures += 1
                print(problem, flush=True)
    return statuses, failures


def fuzz_for(lab: Lab, target: str, seconds: int) -> bool:
    done = fuzz(lab, target, f"-max_total_time={seconds}")
    (lab.folder / f"{target}.log").write_text(done.stderr)
    if done.returncode:
        print(f"{done.stderr[-8000:]}\n{target}: the finding is in {lab.folder}", flush=True)
    else:
        print(target + ":", *re.findall(r"(?m)^(?:#\d+\s+DONE.*|Done .*)", done.stderr), flush=True)
    return not done.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["fuzz", "mutate"])
    parser.add_argument("amount", type=int, help="seconds for each target, or copies")
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--recordings", type=Path, action="append", default=[], metavar="FOLDER")
    parser.add_argument("--first", type=int, default=0, help="the number of the first copy")
    args = parser.parse_args()
    lab = Lab(PROGRAMS / args.action)
    recordings = prepare(lab, args.recordings)
    if args.action == "mutate":
        statuses, failures = mutate(lab, range(args.first, args.first + args.amount), recordings)
        print(f"{args.amount} copies of {len(recordings)} recordings, {failures} failures")
        print("exit statuses:", dict(sorted(statuses.items())))
        return 1 if failures else 0
    with ThreadPoolExecutor(JOBS) as pool:
        clean = list(pool.map(lambda target: fuzz_for(lab, target, args.amount), args.targets))
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
