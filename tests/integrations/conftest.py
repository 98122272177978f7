import pytest

import chaintag
from tests.usage.conftest import command, toy  # noqa: F401


@pytest.fixture(scope="session")
def crf_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("integrations") / "saved"
    chaintag.train(tagger="crf", output=folder)
    return folder


@pytest.fixture(scope="session")
def crf_tagger(crf_folder):
    return chaintag.load(crf_folder)
