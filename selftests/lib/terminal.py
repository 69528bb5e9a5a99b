# SPDX-License-Identifier: GPL-2.0
"""Runs a command in a real terminal, tmux, and reads its screen."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType

import pytest

from compare import TIME_LIMIT, Lab

PATIENCE = 30
LOOK_EVERY = 0.02
# The command has a pid of its own to note. Afterwards the shell says what it has left behind.
WRAPPER = """trap : INT; before=$(stty -g); echo 'what was here'
{feeder} sh -c 'echo $$ >"$0"; exec "$@"' {pid_file} {command}
status=$?; [ "$(stty -g)" = "$before" ] && modes=kept || modes=changed
echo "ended with $status, modes $modes"; sleep {limit}"""


class Terminal:
    """`feeder` is the start of a pipeline that ends in the command."""

    def __init__(
        self,
        lab: Lab,
        *argv: str | Path,
        size: tuple[int, int] = (100, 30),
        feeder: str = "",
        **env: str,
    ) -> None:
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        # A socket's path must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="perfx-tmux."))
        self.env = lab.env | {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
        words = ["env", *(f"{name}={value}" for name, value in env.items()), *map(str, argv)]
        script = WRAPPER.format(
            feeder=feeder, pid_file=self.folder / "pid", command=shlex.join(words), limit=TIME_LIMIT
        )
        self.tmux("new", "-d", "-c", lab.folder, "-x", str(size[0]), "-y", str(size[1]), script)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with suppress(subprocess.CalledProcessError):
            self.tmux("kill-server")
        shutil.rmtree(self.folder)

    def tmux(self, *words: str | Path) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self.folder / "socket")]
        return subprocess.check_output(
            [*command, *words], env=self.env, stdin=subprocess.DEVNULL, timeout=PATIENCE
        ).decode()

    @property
    def pid(self) -> int:
        return int((self.folder / "pid").read_text())

    def screen(self, *flags: str) -> str:
        """With "-e", it has the codes for colours and other looks."""
        return self.tmux("capture-pane", "-p", *flags)

    def until(self, holds: Callable[[str], object], what: str = "", *flags: str) -> str:
        """Waits for such a screen, and for all of it to have been drawn."""
        deadline, earlier = time.monotonic() + PATIENCE, ""
        while not holds(screen := self.screen(*flags)) or screen != earlier:
            if time.monotonic() > deadline:
                pytest.fail(f"the screen never showed {what or holds}:\n{screen}", False)
            earlier = screen
            time.sleep(LOOK_EVERY)
        return screen

    def shows(self, pattern: str, without: str = "(?!)") -> str:
        def holds(screen: str) -> bool:
            return bool(re.search(pattern, screen, re.M) and not re.search(without, screen, re.M))

        return self.until(holds, f"/{pattern}/ without /{without}/")

    def loaded(self) -> str:
        return self.shows(r"\? help$", without="Reading|yet$")

    def press(self, keys: str) -> "Terminal":
        """Words, in tmux's names for keys. After Escape, a program waits for more of a sequence."""
        for key in keys.split():
            self.tmux("send-keys", key)
            time.sleep(0.2 * (key == "Escape"))
        return self

    def answer(self, key: str, text: str) -> "Terminal":
        self.press(key).tmux("send-keys", "-l", text)
        return self.press("Enter")

    def cursor_is_on(self, pattern: str) -> str:
        return self.until(
            re.compile(rf"(?m)^(\x1b\[\d+m)*\x1b\[(0;)?7m.*{pattern}").search, "", "-e"
        )

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def kill(self, number: signal.Signals) -> None:
        os.kill(self.pid, number)

    def ended(self, status: int = 0) -> str:
        """Asserts that, and that the terminal is as it was."""
        screen = self.shows("^ended with|ended with .*$")
        assert f"ended with {status}, modes kept" in screen, screen
        state = self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}")
        assert state == "010\n"
        return screen
