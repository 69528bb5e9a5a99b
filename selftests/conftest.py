# SPDX-License-Identifier: GPL-2.0
"""Fixtures for every pytest file."""

import pytest

pytest.register_assert_rewrite("compare", "guests")

from compare import Lab  # noqa: E402


@pytest.fixture(scope="session")
def shared_lab(tmp_path_factory):
    """One folder for the whole run, for recordings that several tests read."""
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
