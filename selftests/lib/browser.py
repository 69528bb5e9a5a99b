# SPDX-License-Identifier: GPL-2.0
"""Drives headless Chromium through its DevTools pipe, with real mouse, touch and key events."""

import base64
import json
import os
import select
import shutil
import subprocess
from pathlib import Path
from typing import Any

TIME_LIMIT = 120
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-lcd-text --remote-debugging-pipe"
).split()
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
SHIFT = 8
NEXT_FRAME = "await new Promise(requestAnimationFrame)"


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
    """One tab. `problems` and `requests` are what the open page has logged and asked for."""

    def __init__(self, program: str, profile: Path) -> None:
        flags = [*FLAGS, f"--user-data-dir={profile}", "--host-resolver-rules=MAP * ~NOTFOUND"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.pending = b""
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        self.last_id = 0
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 720)

    def close(self) -> None:
        """Chromium leaves when its pipe closes."""
        try:
            self.process.communicate(timeout=TIME_LIMIT)
        finally:
            self.process.kill()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.pending:
            assert select.select([self.process.stdout], [], [], TIME_LIMIT)[0], "Chromium hangs"
            data = self.process.stdout.read(1 << 20)
            assert data, "Chromium has exited"
            self.pending += data
        message, self.pending = self.pending.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        assert self.process.stdin
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in answer, answer
        return dict(answer["result"])

    def seen(self, *methods: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self.events if event.get("method") in methods]

    @property
    def problems(self) -> list[dict[str, Any]]:
        return self.seen("Runtime.exceptionThrown", "Log.entryAdded")

    @property
    def requests(self) -> list[str]:
        return [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]

    def load(self, method: str, **params: Any) -> None:
        self.events.clear()
        self.call(method, **params)
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.settle()

    def open(self, page: Path | str) -> None:
        """Loads it anew, even if it differs from the open one only after the "#"."""
        self.load("Page.navigate", url="about:blank")
        self.load("Page.navigate", url=page.as_uri() if isinstance(page, Path) else page)

    def reload(self) -> None:
        self.load("Page.reload")

    def travel(self, steps: int) -> None:
        """Back or Forward, within the page."""
        self.value(
            "new Promise(done => { addEventListener('popstate', () => done(), { once: true });"
            f"history.go({steps}); }})"
        )

    def settle(self) -> None:
        """Waits for three frames: a resize is seen in one, and answered in the next."""
        self.value(f"(async () => {{ for (const _ of [1, 2, 3]) {NEXT_FRAME}; }})()")

    def resize(self, width: int, height: int, phone: bool = False, scale: float = 1) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": phone}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setTouchEmulationEnabled", enabled=phone)

    def prefer(self, scheme: str) -> None:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def value(self, script: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, element: str) -> str:
        return str(self.value(f"document.getElementById('{element}').textContent"))

    def point(self, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def scroll(self, x: float, y: float, by: float) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0, deltaY=by)

    def until(self, condition: str) -> None:
        """Waits for the page to get there; receive() has the time limit."""
        self.value(f"(async () => {{ while (!({condition})) {NEXT_FRAME}; }})()")

    def click(self, x: float, y: float) -> None:
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def tap(self, x: float, y: float) -> None:
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def drag(self, x: float, y: float, to_x: float) -> None:
        for kind, at in ("mousePressed", x), ("mouseMoved", to_x), ("mouseReleased", to_x):
            self.call("Input.dispatchMouseEvent", type=kind, x=at, y=y, button="left", clickCount=1)

    def place(self, selector: str) -> dict[str, float]:
        element = f"document.querySelector({json.dumps(selector)})"
        return dict(self.value(f"{element}.getBoundingClientRect().toJSON()"))

    def press(self, element: str) -> None:
        """Clicks an element. A selector may follow its id."""
        box = self.place(f"#{element}")
        assert box["width"], f"{element} is hidden"
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)

    def keys(self, keys: str) -> None:
        """Words such as "i", "ArrowUp" and "Shift+Enter"."""
        for word in keys.split():
            key = word.removeprefix("Shift+")
            event = {"key": key, "modifiers": SHIFT * (key != word)}
            event["windowsVirtualKeyCode"] = KEY_CODES.get(key) or ord(key.upper())
            text = "\r" if key == "Enter" else key * (len(key) == 1)
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
