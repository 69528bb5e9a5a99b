# SPDX-License-Identifier: GPL-2.0
"""Recordings with samples at chosen places in ELF files, so that no test depends on luck."""

import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

import pytest

from compare import Lab
from perfdata import KERNEL, Attr, Recording

PID = 7
BASE = 0x7F0000000000
KERNEL_TEXT = 0xFFFFFFFF9A000000
MODULE_TEXT = 0xFFFFFFFFC0100000
KERNEL_ID = bytes(range(20))


def tool(lab: Lab, command: str) -> str:
    """Runs a command in the lab's folder, and returns its output."""
    words = shlex.split(command)
    if not shutil.which(words[0], path=lab.env["PATH"]):
        pytest.skip(f"{words[0]} is not installed")
    result = lab.run(*words)
    assert result.status == 0, result.err
    return result.out


def build_id(lab: Lab, path: Path) -> bytes:
    return bytes.fromhex(re.findall(r"Build ID: (\w+)", tool(lab, f"readelf -n '{path}'"))[0])


def addresses(lab: Lab, path: Path) -> dict[str, int]:
    """The link-time address of each defined symbol."""
    rows = (line.split(" ", 2) for line in tool(lab, f"nm --defined-only '{path}'").splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def code_offsets(lab: Lab, path: Path, step: int = 4) -> list[int]:
    """File offsets all over the executable sections."""
    rows = re.findall(r"PROGBITS +\w+ (\w+) (\w+) \w+ +AX", tool(lab, f"readelf -SW '{path}'"))
    spans = [(int(offset, 16), int(size, 16)) for offset, size in rows]
    return [at for offset, size in spans for at in range(offset, offset + size, step)]


def mapped(path: Path | str, attr: Attr | None = None, arch: str = "x86_64") -> Recording:
    """A process with the whole file at BASE."""
    rec = Recording(attr or Attr(), arch=arch)
    rec.comm(PID, "job", time=1)
    rec.mmap2(PID, BASE, 1 << 24, str(path), time=2)
    return rec


def save(lab: Lab, rec: Recording, name: str = "made.data") -> Path:
    (lab.folder / name).write_bytes(rec.file())
    return lab.folder / name


def sampled_at(lab: Lab, path: Path | str, offsets: Iterable[int], identity: bytes = b"") -> Path:
    rec = mapped(path)
    if identity:
        rec.build_id(str(path), identity)
    for offset in offsets:
        rec.sample(pid=PID, ip=BASE + offset, time=3)
    return save(lab, rec)


def swept(lab: Lab, path: Path) -> Path:
    """Samples all over a binary, which is recorded with its build id."""
    return sampled_at(lab, path, code_offsets(lab, path), build_id(lab, path))


def in_kernel(
    lab: Lab,
    ips: Iterable[int],
    identity: bytes = KERNEL_ID,
    module: Path | str = "[my_mod]",
    module_id: bytes = b"",
) -> Path:
    """Samples in a kernel with 4 KiB of text at KERNEL_TEXT, and a module at MODULE_TEXT."""
    rec = Recording()
    rec.build_id("[kernel.kallsyms]", identity, KERNEL)
    if module_id:
        rec.build_id(str(module), module_id, KERNEL)
    rec.mmap(-1, KERNEL_TEXT, 0x1000, "[kernel.kallsyms]_text", pgoff=KERNEL_TEXT, time=1)
    rec.mmap(-1, MODULE_TEXT, 0x4000, str(module), time=1)
    for ip in ips:
        rec.sample(pid=PID, ip=ip, time=3, misc=KERNEL)
    return save(lab, rec)


def jit_compiled(lab: Lab, pid: int, ips: Iterable[int]) -> Path:
    """Samples in anonymous executable memory at BASE, whose symbols are in /tmp/perf-PID.map."""
    rec = Recording()
    rec.mmap2(pid, BASE, 1 << 24, "//anon", time=1, inode=(0, 0, 0, 0))
    for ip in ips:
        rec.sample(pid=pid, ip=ip, time=3)
    return save(lab, rec)


def put(path: Path, data: bytes | str) -> Path:
    """Writes a file, and the folders that lead to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def cache_entry(home: Path, identity: bytes) -> Path:
    return home / ".debug/.build-id" / identity.hex()[:2] / identity.hex()[2:]
