import pytest

import chaintag
from chaintag.cli.main import main
from chaintag.model.saving import storage
from tests.toy_tagger import ToyTagger


@pytest.fixture
def toy(monkeypatch):
    """The tagger that any --model loads."""
    tagger = ToyTagger()
    monkeypatch.setattr(storage, "load", lambda folder, **options: tagger.model)
    return tagger


@pytest.fixture(scope="session")
def hmm_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("usage") / "hmm"
    chaintag.train(tagger="hmm", output=folder)
    return folder


@pytest.fixture
def command(capsys):
    """Runs a command, checks its exit status, and gives what it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        found = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run
