"""The `zt` command, which the wheel installs. `python -m zt` runs it too."""

import signal
import sys

from zt import _zt


def main() -> int:
    # Python's own handler would wait for the command to end.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _zt.run_command(["zt", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
