"""Check that the installed chaintag has one top-level name, and exactly the files of a checkout."""

import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

checkout = Path(sys.argv[1])
listing = ["git", "ls-files", "chaintag", "model", "data_utils", "glove"]
expected = {
    name if name.startswith("chaintag/") else f"chaintag/{name}"
    for name in subprocess.check_output(listing, cwd=checkout, text=True).splitlines()
    if not (checkout / name).is_symlink()
}
installed = {
    str(path)
    for path in files("chaintag") or ()
    if path.parts[0] != ".." and not path.parts[0].endswith(".dist-info") and path.suffix != ".pyc"
}
if installed != expected:
    sys.exit(f"Not installed: {sorted(expected - installed)}\nUnexpected: {sorted(installed - expected)}")
