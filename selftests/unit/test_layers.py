# SPDX-License-Identifier: GPL-2.0
"""The check that keeps the folders of user/ in layers."""

import pytest

from binaries import put
from compare import TOP


@pytest.mark.parametrize(
    "path, header, complaint",
    [
        ("views/page/a.c", '"symbols/elf/image.h"', ""),
        ("symbols/a.c", '"symbols/elf/image.h"', ""),
        ("base/a.c", "<linux/types.h>", ""),
        ("symbols/elf/a.h", '"stream/stream.h"', "symbols/ may not include stream/"),
        ("base/a.c", "<cmd/message.h>", "base/ may not include cmd/"),
        ("base/a.c", '"../cmd/message.h"', "by its path from user/"),
        ("misc/a.c", '"base/types.h"', "not in the list"),
    ],
)
def test_includes(lab, path, header, complaint):
    put(lab.folder / path, f"#include {header}\n")
    result = lab.run(TOP / "scripts/check-layers", lab.folder)
    assert result.status == bool(complaint) and complaint in result.err
