# SPDX-License-Identifier: GPL-2.0
"""Reads what annotate and objdump print."""

import re
from pathlib import Path

from binaries import tool
from compare import Lab

Shares = dict[int, list[str]]


def shares(text: str) -> list[Shares]:
    """For each function of --stdio, the amounts of each instruction that has any."""
    found = []
    for function in text.split("Source code & Disassembly of")[1:]:
        rows = re.findall(r"(?m)^((?: +[\d.]+)+) : +([0-9a-f]+):", function)
        amounts = {int(address, 16): words.split() for words, address in rows}
        found.append({at: words for at, words in amounts.items() if any(map(float, words))})
    return found


def instructions(text: str) -> dict[int, str]:
    """Those of --stdio, by address."""
    rows = re.findall(r"(?m)^(?: +[\d.]+)+ : +([0-9a-f]+): (.*)", text)
    return {int(address, 16): " ".join(words.split()) for address, words in rows}


def disassembly(lab: Lab, path: Path, function: str, program: str = "objdump") -> dict[int, str]:
    option = "--disassemble" if program == "objdump" else "--disassemble-symbols"
    text = tool(lab, f"{program} {option}={function} --no-show-raw-insn '{path}'")
    rows = re.findall(r"(?m)^ *([0-9a-f]+):\s+(.*)", text)
    return {int(address, 16): " ".join(words.split()) for address, words in rows}


def link_base(lab: Lab, path: Path) -> int:
    """What an address of its code is beyond its offset in the file."""
    segments = tool(lab, f"readelf -lW '{path}'")
    offset, address = re.findall(r"LOAD +(\w+) (\w+) .* R E", segments)[0]
    return int(address, 16) - int(offset, 16)
