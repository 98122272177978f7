"""`pip install ./addons`: the same package on the last stack that tensorflow-addons supports.

That is Python 3.11, TensorFlow 2.15 and Keras 2. An extra cannot ask for another Python, hence a project of
its own.
"""

import re
import runpy
from pathlib import Path

from setuptools import setup

full = runpy.run_path(str(Path(__file__).resolve().parents[1] / "setup.py"))
# These replace the full install's requirements of the same name, if it has one.
HELD_BACK = {
    "backports.zstd": ">=1.9",
    "keras": "==2.15.*",
    "ml_dtypes": "==0.3.*",
    "numpy": ">=1.26.4,<2",
    "onnx": "==1.18.*",  # a later onnx or onnx-ir cannot be imported beside this TensorFlow's ml_dtypes
    "onnx-ir": "==0.1.4",
    "scipy": ">=1.17.1",
    "tensorflow": "==2.15.1",
    "tensorflow-addons": "==0.23.0",
}
requirements = full["package"]()["install_requires"]
shared = [one for one in requirements if re.split("[<>=]", one)[0] not in HELD_BACK]
extras = {name: full["EXTRAS"][name] for name in ("gpu", "llm", "serve", "transformers")}
differences = {
    "version": full["side_version"]("addons"),
    "python_requires": "==3.11.*",
    "classifiers": ["Programming Language :: Python :: 3.11"],
    "install_requires": shared + [name + versions for name, versions in HELD_BACK.items()],
    # pip picks the latest of these that fits this stack. TensorFlow 2.15 brings its own TensorBoard.
    "extras_require": extras | {"parquet": ["pyarrow<26"], "tensorboard": []},
}
setup(**full["package"]() | differences)
