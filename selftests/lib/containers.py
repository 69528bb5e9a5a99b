# SPDX-License-Identifier: GPL-2.0
"""Programs in mount and pid namespaces of their own, which is all that a container is to us."""

import os
import select
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from compare import Lab

UNSHARE = "unshare --map-root-user --mount --pid --kill-child"


def boxed(lab: Lab, script: str) -> str:
    """A command line that runs a shell script in a container."""
    if lab.run(*UNSHARE.split(), "true").status:
        pytest.skip("this user may not make namespaces")
    return f"{UNSHARE} sh -c {shlex.quote(script)}"


@contextmanager
def running(lab: Lab, script: str, program: str) -> Iterator[int]:
    """Gives the pid of a container's first process, once that has become `program`."""
    with subprocess.Popen(shlex.split(boxed(lab, script)), cwd=lab.folder, env=lab.env) as box:
        try:
            children = Path(f"/proc/{box.pid}/task/{box.pid}/children")
            for _ in range(1000):
                time.sleep(0.01)
                pid = children.read_text().strip()
                if pid and Path(f"/proc/{pid}/comm").read_text() == f"{program}\n":
                    break
            else:
                pytest.fail(f"{program} did not start")
            time.sleep(0.05)
            with open(os.pidfd_open(int(pid))) as first:
                yield int(pid)
                # It outlives unshare for a moment, and its files with it.
                box.kill()
                select.select([first], [], [], 10)
        finally:
            box.kill()
