# SPDX-License-Identifier: GPL-2.0
"""Fixtures for every pytest file."""

import os

import pytest

pytest.register_assert_rewrite("compare", "guests")

from compare import Lab  # noqa: E402

# For @pytest.mark.native(KEY): why such a test says nothing under "make check-arm64".
EMULATOR_LIMITS = {
    "memory": "a limit on memory would apply to the emulator",
    "preload": "it preloads a library that is built for this machine",
    "vdso": "without a build id the reader takes its own vdso, which is the emulator's",
}


def pytest_configure(config):
    config.addinivalue_line("markers", "native(key): skipped when the reader is emulated")


def pytest_runtest_setup(item):
    for mark in item.iter_markers("native"):
        reason = EMULATOR_LIMITS[mark.args[0]]
        if os.environ.get("PERFX_EMULATED"):
            pytest.skip(reason)


@pytest.fixture(scope="session")
def shared_lab(tmp_path_factory):
    """One folder for the whole run, for recordings that several tests read."""
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
