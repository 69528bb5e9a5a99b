# SPDX-License-Identifier: GPL-2.0
"""One guest makes all the recordings.

KERNEL picks its kernel, and SCENARIOS some of scenarios.sh. With RECORD_DIR, the results stay in
that folder, and a later run examines them again without a guest.
"""

import os
import shutil
from pathlib import Path

import pytest
from compare import Lab
from guest_results import Guest
from guests import run_in_guest

HERE = Path(__file__).parent
FLAGS = "-D_GNU_SOURCE -O0 -g -pthread -fno-omit-frame-pointer -fno-optimize-sibling-calls"
HOPS = 7


def build_jobs(lab: Lab) -> Path:
    jobs = lab.folder / "jobs"
    jobs.mkdir()
    source = HERE / "job.c"
    lab.compile(source, "jobs/job", FLAGS)
    lab.compile(source, "jobs/frameless", f"{FLAGS} -O1 -fomit-frame-pointer")
    # Two files whose code lies at the same addresses, and that spend no time in a loader.
    shutil.copy(lab.compile(source, "jobs/first", f"{FLAGS} -static"), jobs / "second")
    for name in ["neighbour", "after-exec", *(f"hop{i}" for i in range(HOPS))]:
        shutil.copy(jobs / "job", jobs / name)
    for folder, name in ("app", "on_host"), ("box", "in_box"):
        (jobs / folder).mkdir()
        lab.compile("spin.c", f"jobs/{folder}/server", f"-O1 -DNAME={name}")
    for file, name in ("plugin.so", "old_code"), ("new.so", "new_code"):
        lab.compile("spin.c", f"jobs/{file}", f"-O1 -shared -fPIC -DNAME={name}")
    lab.compile("plugins.c", "jobs/plugins")
    lab.compile("jit.c", "jobs/jit", "-O1 -D_GNU_SOURCE -static")
    return jobs


def run_guest(jobs: Path, out: Path) -> None:
    run_in_guest(
        HERE / "scenarios.sh",
        "all scenarios ran",
        OUT=out,
        FILES=f"{jobs}:{jobs}",
        VARS=f"JOBS={jobs} SCENARIOS={os.environ.get('SCENARIOS', '')}",
        TIMEOUT=1500,
    )


@pytest.fixture(scope="session")
def guest(tmp_path_factory: pytest.TempPathFactory) -> Guest:
    lab = Lab(Path(os.environ.get("RECORD_DIR") or tmp_path_factory.mktemp("guest")).resolve())
    out = lab.folder / "out"
    if not out.exists():
        run_guest(build_jobs(lab), out)
    return Guest(lab, out)
