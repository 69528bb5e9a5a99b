# SPDX-License-Identifier: GPL-2.0
"""Lockdown cannot be lifted, so this takes a guest of its own."""

from guests import run_in_guest

SCRIPT = """
perfx-record --backend=module -o /tmp/before.data -- true && echo "before: recorded"
echo confidentiality >/sys/kernel/security/lockdown
perfx-record --backend=module -o /tmp/after.data -- true
echo "after: status $?"
ls /tmp
"""


def test_locked_down_kernel_refuses_the_device(tmp_path):
    (tmp_path / "script").write_text(SCRIPT)
    out = run_in_guest(tmp_path / "script", "after: status 1", CPUS=1, WITH_PERF=0)
    assert "before: recorded" in out and "a kernel that is not locked down" in out
    assert "after.data" not in out
