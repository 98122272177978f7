"""The same as `chaintag train`; `--help` lists the options."""

import sys

from chaintag.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
