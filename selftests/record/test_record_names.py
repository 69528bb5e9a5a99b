# SPDX-License-Identifier: GPL-2.0
"""Through the module too, a binary is the file that was mapped, and generated code is saved."""

import re

import pytest


@pytest.mark.parametrize(
    ("name", "ran"),
    [
        ("boxed", {"in_box"}),
        ("boxed-ids", {"in_box"}),
        ("boxed-jit", {"one", "two", "three"}),
        ("reloaded", {"old_code", "new_code"}),
    ],
)
def test_names_outlast_their_files(guest, name, ran):
    assert guest.status(name) == 0, guest.log(name)
    names = set(guest.text(f"{name}.names").split())
    assert ran <= names and not names & {"on_host", "never_ran"}
    assert guest.stats(name)["SAMPLE"]


def test_ids_and_namespaces_are_filled_in(guest):
    events = guest.perf("script --show-mmap-events --show-namespace-events", "boxed-ids")
    assert re.search(r"MMAP2 .* <[0-9a-f]{40}>\]: r-xp .*/app/server", events)
    assert len(set(re.findall(r"5/mnt: (\S+)", events))) == 2
    assert "namespaces are read from /proc" in guest.log("boxed-ids")
