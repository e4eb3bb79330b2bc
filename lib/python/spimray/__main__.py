"""The `spimray` command that comes with the package."""

import os
import signal
import sys

from ._library import environment, find


def main() -> None:
    program = find("bin/spimray")
    if program is None:
        sys.exit("spimray: error: the package lacks its command; install it again")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    os.execve(program, ["spimray", *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
