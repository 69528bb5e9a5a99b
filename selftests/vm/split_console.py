# SPDX-License-Identifier: GPL-2.0
"""Take apart what a guest sends over a serial port that is both its terminal and its console.

The kernel writes each message in one piece, but at any point of the script's output. A message
starts with its level and time, and ends with CR LF, whereas the script's lines end with LF alone.
"""

import argparse
import base64
import gzip
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

# The last start in a line counts: the script may have been printing an older message.
MESSAGE = re.compile(rb"(.*)(<\d+>\[ *\d+\.\d+\].*\r\n)", re.DOTALL)
# What init says before it sends /out, where the guest has no disk.
ARCHIVE_FOLLOWS = b"perfx-vm: /out follows\r\n"


def show(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def read_lines(echo: bool) -> Iterator[bytes]:
    rest = b""
    while data := os.read(0, 1 << 16):
        if echo:
            show(data)
        *lines, rest = (rest + data).split(b"\n")
        yield from (line + b"\n" for line in lines)
    yield rest


def divert_messages(lines: Iterable[bytes], log: Path) -> Iterator[bytes]:
    """Write the kernel's messages to `log`, and yield the lines that they were mixed with."""
    start = b""
    with log.open("wb", buffering=0) as file:
        for line in lines:
            if line.endswith(b"\r\n") and (message := MESSAGE.fullmatch(line)):
                start += message[1]
                file.write(message[2])
            else:
                yield start + line
                start = b""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--echo", action="store_true", help="show everything at once, for a prompt")
    parser.add_argument("log", type=Path, help="receives the kernel's messages")
    parser.add_argument("archive", type=Path, help="receives /out, if the guest sends it this way")
    args = parser.parse_args()

    lines = divert_messages(read_lines(args.echo), args.log)
    for line in lines:
        if not args.echo:
            show(line.removesuffix(ARCHIVE_FOLLOWS))
        if line.endswith(ARCHIVE_FOLLOWS):
            print("run: the guest has no disk; /out comes at about 100 kB/s", file=sys.stderr)
            text = b"".join(lines)
            try:
                args.archive.write_bytes(gzip.decompress(base64.b64decode(text)))
            except (ValueError, EOFError, OSError) as error:
                sys.exit(f"the guest's /out did not arrive whole over the serial port: {error}")


if __name__ == "__main__":
    main()
