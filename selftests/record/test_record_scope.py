# SPDX-License-Identifier: GPL-2.0
"""Whose activity a recording holds."""

import pytest
from guest_results import shares


def tids(guest, name):
    return {int(tid) for tid in guest.count("tid", name)}


@pytest.mark.parametrize("name", ["family", "namespace"])
def test_command_with_all_descendants_and_no_neighbour(guest, name):
    assert tids(guest, name) == set(guest.announced(name).values())
    # A thread in exec has its leader's id, and so no name, from the leader's EXIT to its COMM.
    passing = {"perf-exec", f":{guest.announced(name)['parent']}"}
    assert set(guest.count("comm", name)) - passing == {"job", "execer", "after-exec"}
    assert "neighbour" not in guest.perf("script --show-task-events --show-mmap-events", name)
    found = shares(guest.same("report --stdio -s dso", name))
    assert found["after-exec"] > 2


def test_pids_are_those_of_the_namespace(guest):
    assert guest.announced("namespace")["parent"] == 2


def test_no_inherit(guest):
    assert tids(guest, "alone") == {guest.announced("alone")["parent"]}


def test_system_wide_names_what_already_ran(guest):
    report = guest.perf("report --stdio -g none -s comm,dso,sym", "system")
    rows = [line.split()[2:] for line in report.splitlines() if "%" in line]
    assert ["first", "neighbour", "[.]", "three_quarters"] in rows
    assert ["second", "neighbour", "[.]", "three_quarters"] in rows
    assert ["swapper", "[kernel.kallsyms]", "[k]", "do_idle"] in rows
    assert "x [perfx]" in guest.perf("script --show-mmap-events", "system")


def test_one_cpu(guest):
    assert set(guest.count("cpu", "one-cpu")) == {"[001]"}
    assert guest.count("comm", "one-cpu")["first"]
    assert "jobs/job" in guest.perf("script --show-mmap-events", "one-cpu")


def test_running_process(guest):
    assert tids(guest, "process") == set(guest.announced("neighbour").values())
    assert shares(guest.same("report --stdio -s sym", "process"))["three_quarters"] > 30


def test_running_thread(guest):
    assert tids(guest, "thread") == {guest.announced("neighbour")["second"]}
    assert set(guest.count("comm", "thread")) == {"second"}
    assert "three_quarters" in guest.same("report --stdio", "thread")


def test_recording_ends_with_its_process(guest):
    assert guest.status("until-exit") == 0
    assert guest.stats("until-exit")["EXIT"] == 2


def test_cpu_that_comes_online(guest):
    assert guest.status("hotplug") == 0
    assert guest.count("comm,cpu", "hotplug")["job [003]"] > 5


def test_one_cgroup(guest):
    # A task that is exiting has no name.
    names = {name for name in guest.count("comm", "cgroup") if not name.startswith(":")}
    assert names - {"sh"} == {"job"}
    assert set(guest.count("cgroup", "cgroup")) == {"/web"}
    assert "perf_event_open" in guest.log("cgroup")


def test_one_user(guest):
    assert set(guest.count("comm", "user")) == {"neighbour"}


def test_counts_of_threads(guest):
    """Many kernels write no READ records at all, for perf too."""
    assert "inherit_stat: 1" in guest.perf("evlist -v", "counts")
    guest.same("report --stdio -T -s comm", "counts")


def test_registers(guest):
    rows = guest.rows("ip,iregs,uregs", "registers")
    assert rows and all(f"IP:0x{row[0]}" in row for row in rows)


def test_cycles_of_a_cpu_fall_back(guest):
    assert set(guest.count("event", "cycles")) == {"cpu-clock:"}
    assert "cpu-clock instead" in guest.log("cycles")


def test_rotation_through_the_module_loses_nothing(guest):
    parts = sorted((guest.out / "rotated").iterdir())
    lines = [guest.lab.perf("script -F comm", part).out.split().count("job") for part in parts]
    assert lines == [100, 50]
