# SPDX-License-Identifier: GPL-2.0
"""audit.py SECONDS: keeps the interpreter busy with the modules of its own library."""

import ast
import collections
import json
import pickle
import re
import sys
import time
from pathlib import Path


def audit(source: str) -> int:
    tree = ast.parse(source)
    kinds = collections.Counter(type(node).__name__ for node in ast.walk(tree))
    words = collections.Counter(re.findall(r"\w+", source))
    compile(tree, "audited", "exec")
    return len(pickle.dumps(json.loads(json.dumps([kinds, sorted(words.items())]))))


def main() -> None:
    end = time.monotonic() + float(sys.argv[1])
    sources = [
        path.read_text() for path in sorted(Path(json.__file__).parents[1].glob("[a-f]*.py"))
    ]
    while time.monotonic() < end:
        audit(sources[0])
        sources.append(sources.pop(0))


if __name__ == "__main__":
    main()
