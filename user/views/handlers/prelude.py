# SPDX-License-Identifier: GPL-2.0
"""Runs inside perfx-read, around a script that was written for perf."""

import os
import select
import signal
import sys
from types import ModuleType, TracebackType
from typing import TYPE_CHECKING, Optional

CONTEXT = object()
HAS_VERSIONS = sys.version_info < (3, 14) and not sys.abiflags
HELPERS = "scripts/python/Perf-Trace-Util/lib/Perf/Trace"
HELPER_NAMES = ("Core", "Util", "EventClass")

# The command keeps its own handler. But a script that saves the handler must find one to put back.
signal.signal(signal.SIGINT, signal.default_int_handler)

if TYPE_CHECKING:
    # From context.c. Each is about the sample that a handler has been called for.

    def common_field(name: bytes) -> int: ...

    def instruction() -> Optional[bytes]: ...

    def source() -> tuple[Optional[str], int, Optional[str]]: ...


def common_pc(context: object) -> int:
    return common_field(b"common_preempt_count")


def common_flags(context: object) -> int:
    return common_field(b"common_flags")


def common_lock_depth(context: object) -> int:
    return common_field(b"common_lock_depth")


def perf_sample_insn(context: object) -> Optional[bytes]:
    return instruction()


def perf_sample_srcline(context: object) -> tuple[Optional[str], int]:
    return source()[:2]


def perf_sample_srccode(context: object) -> tuple[Optional[str], int, Optional[str]]:
    return source()


def perf_set_itrace_options(context: object, options: str) -> int:
    """They only bear on AUX trace, of which the command tells if there is any."""
    return 0


def run(words: list[bytes]) -> None:
    module = sys.modules["perf_trace_context"] = ModuleType("perf_trace_context")
    offered = ("common_pc", "common_flags", "common_lock_depth", "perf_")
    vars(module).update({name: it for name, it in globals().items() if name.startswith(offered)})
    vars(module).update(perf_script_context=CONTEXT)

    sys.argv = [os.fsdecode(word) for word in words]
    path = sys.argv[0]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    sys.path.append(os.path.join(os.environ["PERF_EXEC_PATH"], HELPERS))
    scope = vars(sys.modules["__main__"])
    scope.update(__file__=path, perf_script_context=CONTEXT)
    with open(path, "rb") as file:
        text = file.read()
    exec(compile(text, path, "exec", dont_inherit=True), scope)


def argument_count(handler: object) -> int:
    count = getattr(getattr(handler, "__code__", None), "co_argcount", 0)
    return count if isinstance(count, int) else 0


def drop_output() -> None:
    """Or Python would try again to write it, and complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def flush() -> None:
    try:
        if sys.__stdout__ and not sys.__stdout__.closed:
            sys.__stdout__.flush()
    except OSError as error:
        drop_output()
        is_fine = isinstance(error, BrokenPipeError)
        sys.exit(0 if is_fine else f"cannot write the script's output: {error.strerror}")


def reader_has_left() -> bool:
    watch = select.poll()
    watch.register(1, select.POLLERR)
    return bool(watch.poll(0))


def status_after(error: BaseException, trace: Optional[TracebackType]) -> int:
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return (error.code or 0) % 256
        print(error.code, file=sys.stderr)
        return 1
    if isinstance(error, BrokenPipeError) and reader_has_left():
        drop_output()
        return 0
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    sys.excepthook(type(error), error.with_traceback(trace), trace)
    if isinstance(error, ModuleNotFoundError) and error.name in HELPER_NAMES:
        print(
            f"{error.name} comes with perf: install that (on Debian, linux-perf), or set "
            "PERF_EXEC_PATH to the folder that has its scripts/",
            file=sys.stderr,
        )
    return 1
