# SPDX-License-Identifier: GPL-2.0
"""Runs a script in a guest that has the module and the tools."""

import os
import subprocess
from pathlib import Path

from compare import BUILD, TOP

# Beyond the guest's own limit, there may be a kernel to fetch or build.
TIME_LIMIT = 3000


def guest_command(script: Path, **settings: object) -> list[str]:
    """`settings` are those of make vm-run."""
    kernel = os.environ.get("KERNEL", "6.1")
    settings |= {"SCRIPT": script, "KERNEL": kernel, "BUILD": os.path.relpath(BUILD, TOP)}
    return ["make", "-s", "-C", str(TOP), "vm-run", *(f"{k}={v}" for k, v in settings.items())]


def run_in_guest(script: Path, last_words: str, **settings: object) -> str:
    """The script must print `last_words`."""
    done = subprocess.run(
        guest_command(script, **settings),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=TIME_LIMIT,
        check=False,
    )
    assert done.returncode == 0 and last_words in done.stdout, done.stdout
    return done.stdout
