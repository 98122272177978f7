import pytest

# Folders whose tests share a model that is trained once for the session.
_ONE_WORKER = ("neural", "transformer", "spark")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under `-n 2 --dist loadgroup`, keep together the tests that share costly fixtures."""
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            folder = item.path.parent.name
            is_shared = folder in _ONE_WORKER and item.path.stem != "test_distributed"
            item.add_marker(pytest.mark.xdist_group(folder if is_shared else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache of vectors and corpora."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHAINTAG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
