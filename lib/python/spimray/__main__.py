"""The `spimray` command that comes with the package."""

import os
import signal
import sys

from ._library import find


def main() -> None:
    program = find("bin/spimray")
    if program is None:
        sys.exit("spimray: error: the package lacks its command; install it again")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["spimray", *sys.argv[1:]])


if __name__ == "__main__":
    main()
