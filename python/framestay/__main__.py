"""The `framestay` command, which is also `python -m framestay`."""

import signal
import sys

from ._loading import native


def main() -> None:
    """Runs the program with this process's arguments, and ends the process."""
    # Python's own handler would only note a Ctrl-C, for code that never runs again.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    native.main([sys.executable, "-m", "framestay"], sys.argv[1:])


if __name__ == "__main__":
    main()
