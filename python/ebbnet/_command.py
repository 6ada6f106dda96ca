"""The `ebb` command, which is a native program inside the package."""

from __future__ import annotations

import os
import signal
import sys
from typing import NoReturn

from ._library import packaged_file


def main() -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(packaged_file("bin/ebb"), ["ebb", *sys.argv[1:]])
