"""`pip install ./light`: the same package, with only what tagging, evaluating and serving need.

An extra can only add requirements, hence a project of its own. It has the same name, so either install
replaces the other cleanly.
"""

import runpy
from pathlib import Path

from setuptools import setup

full = runpy.run_path(str(Path(__file__).resolve().parents[1] / "setup.py"))
extras = full["EXTRAS"]
# The same library from the same makers, without the place names and carriers that are most of its size.
tagging = [one.replace("phonenumbers", "phonenumberslite") for one in full["TAGGING"]]
differences = {
    "version": full["side_version"]("light"),
    "install_requires": tagging + extras["serve"],
    "extras_require": {
        name: extras[name]
        for name in ("decoders", "hub", "llm", "parquet", "presidio", "serve", "spacy", "spark")
    },
}
setup(**full["package"]() | differences)
