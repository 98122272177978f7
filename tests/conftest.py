import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache of vectors and corpora."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHAINTAG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
