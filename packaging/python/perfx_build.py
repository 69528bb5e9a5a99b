# SPDX-License-Identifier: GPL-2.0
"""The backend that pip calls to build the Python package. It runs make, and needs no download."""

import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

VERSION = re.findall(r"^VERSION := (\S+)", Path("Makefile").read_text(), re.MULTILINE)[0]
NAME = f"perfx-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: perfx
Version: {VERSION}
Summary: Reads perf.data: samples with their symbols and stacks, one by one or as Arrow columns
License: GPL-2.0
Requires-Python: >=3.10
"""
SOURCES = ("LICENSE", "Makefile", "README", "pyproject.toml", "packaging/python", "uapi", "user")


def build_package(build: Path) -> dict[str, bytes]:
    headers = sysconfig.get_path("include")
    if not Path(headers, "Python.h").exists():
        raise SystemExit(f"perfx needs Python.h in {headers}; on Debian, install python3-dev")
    # Not the jobs or the variables of a make that started pip.
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    environment.setdefault("CFLAGS", "-O2")
    jobs = len(os.sched_getaffinity(0))
    settings = [f"BUILD={build}", f"PYTHON_INCLUDE={headers}", "WERROR="]
    if subprocess.run(["make", f"-j{jobs}", "python", *settings], env=environment).returncode:
        raise SystemExit("perfx could not be built; Documentation/python.rst lists what it needs")
    files = sorted((build / "python/perfx").iterdir())
    return {f"perfx/{file.name}": file.read_bytes() for file in files}


def record_of(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    tag = "cp310-abi3-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    info = f"{NAME}.dist-info"
    with tempfile.TemporaryDirectory() as build:
        files = build_package(Path(build))
    wheel = f"Wheel-Version: 1.0\nGenerator: perfx\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files[f"{info}/LICENSE"] = Path("LICENSE").read_bytes()
    files[f"{info}/METADATA"] = METADATA.encode()
    files[f"{info}/WHEEL"] = wheel.encode()
    record = "".join(record_of(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()
    result = Path(wheel_directory, f"{NAME}-{tag}.whl")
    with zipfile.ZipFile(result, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return result.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    result = Path(sdist_directory, f"{NAME}.tar.gz")
    with tarfile.open(result, "w:gz") as archive, tempfile.NamedTemporaryFile("w") as metadata:
        for source in SOURCES:
            archive.add(
                source,
                f"{NAME}/{source}",
                filter=lambda member: None if "__pycache__" in member.name else member,
            )
        metadata.write(METADATA)
        metadata.flush()
        archive.add(metadata.name, f"{NAME}/PKG-INFO")
    return result.name
