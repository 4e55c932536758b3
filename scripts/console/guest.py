"""A running QEMU guest: its shell on the serial line, its keyboard and its screens."""

import json
import os
import select
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The longest wait for anything, in seconds. The CPU is emulated, and compiles shaders.
PATIENCE = 120

Color = tuple[int, int, int]


@dataclass(frozen=True)
class Screenshot:
    width: int
    height: int
    rgb: bytes

    def pixel(self, x: int, y: int) -> Color:
        start = 3 * (y * self.width + x)
        red, green, blue = self.rgb[start : start + 3]
        return red, green, blue


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)


class Guest:
    def __init__(self, qemu: list[str], folder: Path) -> None:
        """Boots the guest. Screenshots go into the folder."""
        self.folder = folder
        ours, theirs = socket.socketpair()
        monitor = ["-chardev", f"socket,id=qmp,fd={theirs.fileno()}", "-mon", "qmp,mode=control"]
        self.process = subprocess.Popen(
            qemu + monitor,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
        )
        theirs.close()
        ours.settimeout(PATIENCE)
        self.monitor = ours.makefile("rw")
        self.ask("qmp_capabilities")
        self.read_until("The guest is up.")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, command: str, **arguments: Any) -> None:
        """Has QEMU carry out a command of its machine protocol."""
        print(
            json.dumps({"execute": command, "arguments": arguments}), file=self.monitor, flush=True
        )
        for line in self.monitor:
            answer = json.loads(line)
            assert "error" not in answer, answer
            if "return" in answer:
                return
        raise AssertionError("QEMU has ended")

    def read_until(self, mark: str) -> str:
        assert self.process.stdout
        text = b""
        while mark.encode() not in text:
            is_ready = select.select([self.process.stdout], [], [], PATIENCE)[0]
            more = os.read(self.process.stdout.fileno(), 65536) if is_ready else b""
            assert more, f"the guest has stopped answering, after: {text.decode(errors='replace')}"
            text += more
        return text.decode(errors="replace").split(mark)[0].strip()

    def shell(self, command: str) -> str:
        """Runs a command as root, away from any virtual terminal, and returns what it printed."""
        assert self.process.stdin
        self.process.stdin.write(f"{command}\necho '<done>'\n".encode())
        self.process.stdin.flush()
        return self.read_until("<done>")

    def press(self, *keys: str) -> None:
        """Presses each key of the keyboard, by QEMU's name for it, as in `spc` or `ctrl+c`."""
        for key in keys:
            codes = [{"type": "qcode", "data": code} for code in key.split("+")]
            self.ask("send-key", keys=codes, **{"hold-time": 20})
            time.sleep(0.1)

    def screenshot(self, device: str) -> Screenshot:
        path = self.folder / "screen.ppm"
        self.ask("screendump", filename=str(path), device=device)
        _, size, _, rgb = path.read_bytes().split(b"\n", 3)
        width, height = map(int, size.split())
        return Screenshot(width, height, rgb)

    def save_screenshot(self, device: str, name: str) -> None:
        path = self.folder / f"{name}.png"
        self.ask("screendump", filename=str(path), device=device, format="png")
