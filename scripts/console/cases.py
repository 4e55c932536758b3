"""What `play --display drm` must do in the guest. `scripts/test-console` runs this.

The arguments are a folder for screenshots, and QEMU's command. `CASES` holds parts of the names of
the cases that are wanted, between commas.
"""

import os
import sys
import time
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from fixtures import CLIPS, HEIGHT, WIDTH, color_error
from guest import PATIENCE, Guest, wait_until
from session import BOCHS, VIRTIO, Player, check_console, is_console, prepare, refresh_rate

INTERRUPTED = 130

# Writing here unplugs the Bochs card's monitor. VirtIO-GPU would forget its EDID for good.
CONNECTOR_STATUS = "/sys/class/drm/card1-Virtual-2/status"


def plays_in_order(player: Player, scanout: str) -> None:
    """Steps through the first frames of a paused `for-60`, and then watches the rest play."""
    guest = player.guest
    player.wait_for_frame(0)
    guest.save_screenshot(player.device, f"scanout-{scanout}")
    error = color_error(guest.screenshot(player.device))
    for step in range(1, 5):
        guest.press("dot")
        player.wait_for_frame(step)

    last = CLIPS["for-60"][1] - 1
    guest.press("spc")
    seen: list[int] = []
    deadline = time.monotonic() + PATIENCE
    while last not in seen and time.monotonic() < deadline:
        number = player.frame()
        assert number is not None, f"something other than a frame is on screen after {seen}"
        seen.append(number)
        time.sleep(0.03)
    order = [number for number, _ in groupby(seen)]
    assert order == sorted(order) and order[-1] == last, f"the frames came as {order}"
    # A busy host makes the player drop some.
    assert len(order) >= 10, f"only these frames came: {order}"

    guest.press("q")
    player.wait_for_end(0)
    report = player.report()
    display = report["display"]
    assert display["scanout"] == scanout, display
    assert display["flips"] >= len(order), display
    assert (report["pixel_bytes"]["to_host"] > 0) == (scanout == "dumb"), report
    print(f"  colours within {error}; {len(order)} of {last - 3} frames seen; {display}")


def virtio_steps_down_to_shared_buffers(guest: Guest) -> None:
    player = Player(guest, "for-60.mp4 --pause")
    plays_in_order(player, "shared")
    display = player.report()["display"]
    assert (display["driver"], display["connector"]) == ("virtio_gpu", "Virtual-1"), display
    assert [step["scanout"] for step in display["fallbacks"]] == ["gpu"], display
    assert "warning: the screen cannot read the GPU's memory" in player.log()
    # Five frames a second stay for 12 refreshes each, if flips are counted in vertical blanks.
    stays = {int(refreshes): count for refreshes, count in display["refreshes_per_picture"].items()}
    mean = sum(refreshes * count for refreshes, count in stays.items()) / sum(stays.values())
    assert 9 <= mean <= 48, stays


def virtio_shows_dumb_buffers(guest: Guest) -> None:
    plays_in_order(Player(guest, "for-60.mp4 --pause --drm-scanout dumb"), "dumb")


def a_free_card_is_found_and_reads_the_gpus_memory(guest: Guest) -> None:
    # Whoever opens a card first is its master, as a desktop would be.
    guest.shell("exec 7</dev/dri/card0")
    player = Player(guest, "for-60.mp4 --pause", BOCHS)
    player.wait_for_frame(0)
    guest.shell("exec 7<&-")
    plays_in_order(player, "gpu")
    assert player.report()["warnings"] == []


def each_file_gets_a_mode_for_its_rate(guest: Guest) -> None:
    player = Player(guest, "for-50.mp4 for-24.mp4 --pause")
    player.wait_for_frame(0)
    assert refresh_rate(guest) == 50
    guest.press("spc")
    player.wait_for_frame(CLIPS["for-24"][1] - 1)
    assert refresh_rate(guest) == 24
    guest.press("ctrl+c")
    player.wait_for_end(INTERRUPTED)
    assert player.report()["display"]["modes"] == [f"{WIDTH}x{HEIGHT}@{rate}" for rate in (50, 24)]


def hdr_is_tone_mapped_for_a_connector_without_metadata(guest: Guest) -> None:
    # Both clips have one rate, so no mode set comes between them.
    options = f"--duration 0.6 --exit-at-end --drm-mode {WIDTH}x{HEIGHT}@24"
    player = Player(guest, f"for-60.mp4 hdr.mp4 {options}")
    player.wait_for_end(0)
    report = player.report()
    assert report["surfaces"] == ["srgb"], report
    assert report["display"]["modes"] == [f"{WIDTH}x{HEIGHT}@24"], report
    assert "since its driver sends no HDR metadata" in player.log()


def keys_work_and_terminals_can_be_switched(guest: Guest) -> None:
    player = Player(guest, "for-60.mp4 --pause --drm-connector virtual-1")
    player.wait_for_frame(0)
    guest.press("ctrl+z", "right")
    player.wait_for_frame(25)
    guest.press("shift+slash")
    wait_until("the help", lambda: player.frame() is None)
    guest.save_screenshot(VIRTIO, "help")
    guest.press("esc")
    player.wait_for_frame(25)

    guest.shell(r"printf '\033[44m\033[2J' >/dev/tty3")
    for _ in range(2):
        guest.press("alt+f3")
        wait_until("the third terminal", lambda: is_console(guest.screenshot(VIRTIO)))
        guest.press("alt+f1")
        player.wait_for_frame(25)

    guest.press("home")
    player.wait_for_frame(0)
    player.signal("TERM")
    player.wait_for_end(INTERRUPTED)
    guest.save_screenshot(VIRTIO, "restored")


def a_monitor_that_is_plugged_in_again_gets_a_mode_set(guest: Guest) -> None:
    player = Player(guest, "for-60.mp4 --pause --drm-connector Virtual-2", BOCHS)
    player.wait_for_frame(0)
    guest.shell(f"echo off >{CONNECTOR_STATUS}; sleep 4")
    assert player.log().count("is set to") == 1
    guest.shell(f"echo detect >{CONNECTOR_STATUS}")
    wait_until("a mode set", lambda: player.log().count("is set to") == 2)
    guest.press("dot")
    player.wait_for_frame(1)
    guest.press("q")
    player.wait_for_end(0)


def the_console_is_back_after_a_kill_a_crash_or_a_hangup(guest: Guest) -> None:
    for signal, status in (("KILL", 137), ("ABRT", 134), ("HUP", INTERRUPTED)):
        player = Player(guest, "for-50.mp4 --pause")
        player.wait_for_frame(0)
        # The kernel restores its console only when the last program closes the card.
        guest.shell("exec 7</dev/dri/card0")
        player.signal(signal)
        player.wait_for_end(status)
        guest.shell("exec 7<&-")


def the_kernel_restores_the_screen_if_the_guard_is_killed_too(guest: Guest) -> None:
    player = Player(guest, "for-50.mp4 --pause")
    player.wait_for_frame(0)
    player.signal("KILL", "console-guard")
    player.signal("KILL")
    assert player.status() == 137
    assert guest.shell("cat /tmp/before") != guest.shell("cat /tmp/after")
    guest.shell("stty $(cat /tmp/before) </dev/tty1")
    check_console(guest)


def refusals_say_what_to_do(guest: Guest) -> None:
    def refusal(options: str, user: str = "") -> str:
        command = f"framestay play /opt/clips/for-60.mp4 {options}"
        command = f"su -p {user} -c '{command}'" if user else command
        return guest.shell(f"{command} </dev/null 2>&1; echo status $?")

    def check(said: str, wanted: str, status: int = 1) -> None:
        assert wanted in said and said.endswith(f"status {status}"), said

    first = "--display drm --drm-device /dev/dri/card0"
    check(refusal("--drm-mode current"), "--drm-mode needs --display drm", status=2)
    check(refusal("--display drm", user="nobody"), "permission denied; log in at")
    check(refusal("--display drm --drm-connector HDMI-A-1"), "connectors are Virtual-1 (connected)")
    check(refusal(f"{first} --drm-mode 640x360"), f"choose one of {WIDTH}x{HEIGHT}@60")
    guest.shell("exec 7</dev/dri/card0")
    check(refusal(first), "a desktop or another program holds it")
    guest.shell(f"exec 7<&-; echo off >{CONNECTOR_STATUS}")
    check(
        refusal("--display drm --drm-device /dev/dri/card1"), "no screen is connected; plug one in"
    )
    guest.shell(f"echo detect >{CONNECTOR_STATUS}")

    player = Player(guest, "for-60.mp4 --drm-scanout gpu")
    player.wait_for_end(1)
    assert "error: Virtual-1 can show no picture (gpu: " in player.log()


def a_card_that_goes_away_is_an_error(guest: Guest) -> None:
    player = Player(guest, "for-60.mp4 --pause --loop --drm-device /dev/dri/card1", BOCHS)
    player.wait_for_frame(0)
    guest.press("spc")
    guest.shell("echo 1 >/sys/class/drm/card1/device/remove")
    player.wait_for_end(1)
    assert "No such device" in player.log()


# The last takes a card away for good.
CASES: list[Callable[[Guest], None]] = [
    virtio_steps_down_to_shared_buffers,
    virtio_shows_dumb_buffers,
    a_free_card_is_found_and_reads_the_gpus_memory,
    each_file_gets_a_mode_for_its_rate,
    hdr_is_tone_mapped_for_a_connector_without_metadata,
    keys_work_and_terminals_can_be_switched,
    a_monitor_that_is_plugged_in_again_gets_a_mode_set,
    the_console_is_back_after_a_kill_a_crash_or_a_hangup,
    the_kernel_restores_the_screen_if_the_guard_is_killed_too,
    refusals_say_what_to_do,
    a_card_that_goes_away_is_an_error,
]


def run(guest: Guest, case: Callable[[Guest], None]) -> None:
    print(case.__name__.replace("_", " "), flush=True)
    try:
        case(guest)
    except AssertionError:
        guest.save_screenshot(VIRTIO, "failure")
        print(guest.shell("tail -n 20 /tmp/log | cut -c -300; dmesg | tail -n 5"), file=sys.stderr)
        print(f"The screen is in {guest.folder / 'failure.png'}.", file=sys.stderr)
        raise


def main() -> None:
    folder, *qemu = sys.argv[1:]
    parts = os.environ.get("CASES", "").split(",")
    cases = [case for case in CASES if any(part in case.__name__ for part in parts)]
    if not cases:
        sys.exit(f"No case has that in its name: {[case.__name__ for case in CASES]}")

    Path(folder).mkdir(exist_ok=True)
    size = f"xres={WIDTH},yres={HEIGHT}"
    qemu += ["-device", f"virtio-gpu-pci,id={VIRTIO},{size}"]
    qemu += ["-device", f"bochs-display,id={BOCHS},romfile=,{size}"]
    # Emulating AVX2 takes longer than doing without it.
    guest = Guest([*qemu, "-cpu", "Nehalem"], Path(folder))
    try:
        prepare(guest)
        for case in cases:
            run(guest, case)
    finally:
        guest.stop()
    print(f"All {len(cases)} cases have passed. Screenshots are in {folder}.")


if __name__ == "__main__":
    main()
