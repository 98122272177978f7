import os
import shutil
from pathlib import Path

import pytest

import chaintag
from tests.usage.conftest import command, toy  # noqa: F401

ROOT = Path(__file__).parents[2]
NEURAL = ROOT / "tests" / "released" / "format2" / "bilstm"


@pytest.fixture(scope="session")
def node_example(tmp_path_factory):
    """A copy of the example, with its package."""
    if "CHAINTAG_NODE_MODULES" not in os.environ:
        pytest.skip("CHAINTAG_NODE_MODULES names no folder with node_modules")
    folder = tmp_path_factory.mktemp("node")
    for script in (ROOT / "examples" / "node").glob("*.mjs"):
        shutil.copy(script, folder)
    (folder / "node_modules").symlink_to(Path(os.environ["CHAINTAG_NODE_MODULES"], "node_modules"))
    return folder


@pytest.fixture(scope="session")
def crf_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("integrations") / "saved"
    chaintag.train(tagger="crf", output=folder)
    return folder


@pytest.fixture(scope="session")
def crf_tagger(crf_folder):
    return chaintag.load(crf_folder)
