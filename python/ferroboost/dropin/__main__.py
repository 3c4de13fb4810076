"""`python -m ferroboost.dropin`."""

import os
import sys

from . import environment

USAGE = """\
usage: python -m ferroboost.dropin (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]

Runs Python with these arguments, and with ferroboost in place of the libraries inside xgboost and lightgbm."""


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments:
        sys.exit(USAGE)
    if arguments[0] in ("-h", "--help"):
        print(USAGE)
    else:
        os.execve(sys.executable, [sys.executable, *arguments], environment())


if __name__ == "__main__":
    main()
