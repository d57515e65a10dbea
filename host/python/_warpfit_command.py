"""What pip installs as the command. It lies outside the package, whose imports take a while."""

import os
import signal
import sys


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec keeps that.
        signal.signal(number, signal.SIG_DFL)
    os.execv(f"{__file__.rpartition('/')[0]}/warpfit/warpfit", sys.argv)
