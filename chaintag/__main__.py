"""`python -m chaintag`."""

import sys

from chaintag.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
