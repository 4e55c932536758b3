"""The player, started from the shell on the guest's first virtual terminal as a user would."""

import json
import re
import time
from typing import Any

from fixtures import HEIGHT, WIDTH, frame_number
from guest import Guest, Screenshot, wait_until

# QEMU's names of the two cards. The first has the kernel's console.
VIRTIO = "virtio"
BOCHS = "bochs"

# Bochs's driver flips by copying over the picture on screen, which takes less than so many seconds.
# A tear of the player's own would stay until the next flip, which is ten times as long.
BOCHS_COPY = 0.02

# The console is made blue, which no clip and no empty buffer is.
CONSOLE_BLUE = (0, 0, 170)

# The terminal's settings are read before the shell has a chance to mend them.
RUNNER = """
stty -g >/tmp/before
framestay play --display drm --report /tmp/report.json --verbose $(cat /tmp/arguments) 2>/tmp/log
echo $? >/tmp/exited
sleep 2
stty -g >/tmp/after
mv /tmp/exited /tmp/status
"""


def prepare(guest: Guest) -> None:
    """Makes `r` the command that starts the player, and a second terminal to switch to."""
    guest.shell("echo >/dev/tty2")
    guest.shell(f"cat >/tmp/r <<'END'\ncd /opt/clips{RUNNER}END")
    guest.shell("echo 'r() { . /tmp/r; }; rm /tmp/s' >/tmp/s")
    guest.press("dot", "spc", "slash", "t", "m", "p", "slash", "s", "ret")
    wait_until("the user's shell", lambda: guest.shell("ls /tmp/s 2>/dev/null") == "")


def is_console(screen: Screenshot) -> bool:
    places = [(WIDTH - 20, y) for y in range(HEIGHT // 2, HEIGHT, 10)]
    return screen.width == WIDTH and all(screen.pixel(*place) == CONSOLE_BLUE for place in places)


def refresh_rate(guest: Guest) -> int:
    """The rate that the kernel has set on the first card."""
    state = guest.shell("grep mode: /sys/kernel/debug/dri/0/state")
    rate = re.search(r'mode: "[^"]*": (\d+)', state)
    assert rate, state
    return int(rate[1])


class Player:
    def __init__(self, guest: Guest, arguments: str, device: str = VIRTIO) -> None:
        self.guest = guest
        self.device = device
        guest.shell(
            f"rm -f /tmp/status /tmp/exited /tmp/report.json; echo {arguments} >/tmp/arguments"
        )
        guest.shell(r"printf '\033[44m\033[2J\033[H' >/dev/tty1")
        guest.press("r", "ret")

    def frame(self) -> int | None:
        screen = self.guest.screenshot(self.device)
        while self.device == BOCHS:
            time.sleep(BOCHS_COPY)
            earlier, screen = screen, self.guest.screenshot(BOCHS)
            if screen == earlier:
                break
        return frame_number(screen)

    def has_ended(self) -> bool:
        return self.guest.shell("cat /tmp/exited /tmp/status 2>/dev/null") != ""

    def log(self) -> str:
        return self.guest.shell("cat /tmp/log")

    def wait_for_frame(self, number: int) -> None:
        def is_shown() -> bool:
            assert not self.has_ended(), f"the player has ended before frame {number}"
            return self.frame() == number

        wait_until(f"frame {number}", is_shown)

    def signal(self, name: str, process: str = "framestay") -> None:
        ids = f"$(grep -lx {process} /proc/[0-9]*/comm | cut -d/ -f3)"
        assert self.guest.shell(f"kill -{name} {ids}") == "", f"{process} is not running"

    def status(self) -> int:
        """Waits for the player's end."""
        shell = self.guest.shell
        wait_until("the player's end", lambda: shell("cat /tmp/status 2>/dev/null") != "")
        return int(shell("cat /tmp/status"))

    def wait_for_end(self, status: int) -> None:
        """Checks the exit status, and that the screen and the terminal are as they were."""
        shell = self.guest.shell
        assert self.status() == status, f"the exit status is {self.status()}"
        assert shell("cat /tmp/before") == shell("cat /tmp/after"), "the terminal is not as it was"
        assert shell("pidof framestay console-guard") == "", "a process is left"
        check_console(self.guest)

    def report(self) -> Any:
        return json.loads(self.guest.shell("cat /tmp/report.json"))


def check_console(guest: Guest) -> None:
    """Checks that the console is on screen in its mode, shows what is typed, and switches."""
    assert refresh_rate(guest) == 60, "the console's mode is not back"
    before = guest.screenshot(VIRTIO)
    assert is_console(before), "the console is not on screen"
    guest.press("x")
    wait_until("an echo", lambda: guest.screenshot(VIRTIO) != before)
    guest.press("backspace", "alt+f2")
    wait_until("the second terminal", lambda: not is_console(guest.screenshot(VIRTIO)))
    guest.press("alt+f1")
    wait_until("the first terminal", lambda: is_console(guest.screenshot(VIRTIO)))
