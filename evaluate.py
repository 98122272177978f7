"""The same as `chaintag evaluate`; `--help` lists the options."""

import sys

from chaintag.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
