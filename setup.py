"""The package. The folders model/, data_utils/ and glove/ are installed inside `chaintag`, since users
often have a model.py of their own; the links in chaintag/ give a checkout the same view.
"""

import os
import re
from pathlib import Path
from typing import Any

from setuptools import find_packages, setup

ROOT = Path(__file__).resolve().parent
VERSION = re.findall(r'__version__ = "(.+)"', (ROOT / "chaintag/version.py").read_text("utf-8"))[0]
FOLDERS = ("model", "data_utils", "glove")

# Each lower bound is the latest release, unless a comment says what holds it back.
TAGGING = [
    "filelock>=4.7",
    "icu4py>=1.2",
    "jinja2>=3.1.6",
    "numpy>=2.4.6",  # the latest that Presidio allows
    "onnxruntime>=1.32",
    "openpyxl>=3.1.5",
    "phonenumbers>=9.0.46",
    "python-stdnum>=2.2",
    "pyyaml>=6.0.5",
    "regex>=2027.1.3",
    "requests>=2.34.2",
    "tqdm>=4.70.2",
    "wcwidth>=0.9.7",
    "xlfmt==0.1.0",  # a first release, so a later one may change anything
]
DECODING = ["numba>=0.68.1", "scipy>=1.18.1"]  # the classical taggers, and n-best lists
TRAINING = [
    "huggingface_hub>=2.9",
    "ml_dtypes>=0.7",
    "numpy<2.6",  # TensorFlow 2.22 installs beside a later one, and then fails to import
    "onnx>=1.24",
    "onnx-ir>=1.2",
    "safetensors>=0.8",
    "seqeval>=1.2.2",
    "tokenizers>=0.23.3",  # the latest that transformers allows
    # Capped at the newest versions tested, for model/neural/private_apis.py.
    "keras>=3.16,<3.17",
    "tensorflow>=2.22.1,<2.23",
]

EXTRAS = {
    "decoders": DECODING,  # for the light install
    "gpu": ["tensorflow[and-cuda]"],
    "hub": ["huggingface_hub>=2.9"],  # for the light install
    "llm": ["openai>=3.77"],
    "parquet": ["pyarrow>=27"],
    "presidio": ["presidio-analyzer>=2.2.366", "presidio-anonymizer>=2.2.366"],
    "serve": ["fastapi>=0.170.12", "fastapi-offline>=1.7.7", "pydantic>=2.14.4", "uvicorn>=0.59"],
    "spacy": ["spacy>=3.8.21"],
    "spark": ["pyspark>=4.3", "pyarrow>=27"],
    "tensorboard": ["tensorboard>=2.22"],
    "transformers": ["sentencepiece>=0.2.3", "torch>=2.16", "transformers>=5.27.1"],
}
EXTRAS["test"] = [
    "grimp>=3.21",
    "httpx>=0.29",
    "hypothesis>=6.179",
    "pandas>=3.1.2",
    "playwright>=1.66.1",
    "pytest>=9.2",
    "pytest-xdist>=3.9",
    *(one for name, requirements in EXTRAS.items() if name != "gpu" for one in requirements),
]
EXTRAS["dev"] = [
    *EXTRAS["test"],
    "import-linter>=2.18",
    "mypy>=2.5",
    "ruff>=0.17.8",
    "types-requests>=2.33",
]
EXTRAS["bench"] = [
    "cleanlab>=2.9.0",
    "matplotlib>=3.11.2",
    "nltk>=3.10.4",
    "python-crfsuite>=0.9.12",
    "sentencex>=1.0.32",
    "syntok>=1.4.4",
    *EXTRAS["spacy"],
]


def package() -> dict[str, Any]:
    """The arguments of `setup`, with paths from the current folder. light/ and addons/ start from them."""
    folders = {"chaintag": "chaintag"} | {f"chaintag.{folder}": folder for folder in FOLDERS}
    linked = [f"{folder}*" for folder in FOLDERS]
    packages = list(folders)
    for name, folder in folders.items():
        inner = find_packages(str(ROOT / folder), exclude=linked if folder == "chaintag" else ())
        packages += [f"{name}.{one}" for one in inner]
    return {
        "name": "chaintag",
        "version": VERSION,
        "description": "Train a sequence tagger on your own data, and ship it as a SavedModel or as ONNX",
        "long_description": (ROOT / "README.md").read_text("utf-8"),
        "long_description_content_type": "text/markdown",
        "license": "MIT",
        "python_requires": "==3.14.*",  # TensorFlow and onnxruntime have no builds for 3.15 yet
        "packages": packages,
        "package_dir": {name: Path(os.path.relpath(ROOT / at)).as_posix() for name, at in folders.items()},
        "include_package_data": False,
        "package_data": {
            "chaintag": ["py.typed"],
            "chaintag.data_utils": ["sample/*"],
            "": ["*.html", "*.css", "*.js"],
            "chaintag.server": ["static/*"],
        },
        "install_requires": TAGGING + DECODING + TRAINING,
        "extras_require": EXTRAS,
        "entry_points": {
            "console_scripts": ["chaintag = chaintag.cli.main:main"],
            "spacy_factories": ["chaintag = chaintag.integrations.spacy:make_component"],
        },
        "classifiers": [
            "Programming Language :: Python :: 3.14",
            "Topic :: Scientific/Engineering :: Artificial Intelligence",
            "Topic :: Text Processing :: Linguistic",
        ],
    }


def side_version(name: str) -> str:
    """The version of light/ or addons/. It sorts below the full install's, so that pip prefers that one."""
    return f"{VERSION}.dev0+{name}"


if __name__ == "__main__":
    setup(**package())
