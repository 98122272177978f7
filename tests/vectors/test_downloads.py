import hashlib
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from chaintag.download import DownloadError, download
from chaintag.glove import load_vectors
from tests.file_server import serve_files

BODY = bytes(range(256)) * 4000
SHA256 = hashlib.sha256(BODY).hexdigest()
ARCHIVE = "/stanfordnlp/glove/resolve/main/glove.6B.zip"
WAYS_OUT = "--vectors PATH.*--vectors none"


def test_a_file_is_fetched_once_even_by_several_runs(tmp_path, capsys):
    files = {"/old": lambda request: request.answer(302, headers={"Location": "/new"}), "/new": BODY}
    with serve_files(files) as (url, asked), ThreadPoolExecutor(3) as pool:
        paths = list(pool.map(lambda _: download(f"{url}/old", tmp_path / "a" / "b", SHA256), range(3)))
    assert [path.read_bytes() for path in paths] == [BODY] * 3
    assert asked == ["/old", "/new"]
    assert "100%" in capsys.readouterr().err


def test_a_copy_with_the_wrong_checksum_is_fetched_again(tmp_path):
    (tmp_path / "a").write_bytes(BODY[:-1])
    with serve_files({"/a": BODY}) as (url, _):
        assert download(f"{url}/a", tmp_path / "a", SHA256).read_bytes() == BODY


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (BODY[:-1], "checksum"),
        (None, "404"),
        (lambda request: request.answer(200, BODY[:99], {"Content-Length": len(BODY)}), "broke"),
    ],
    ids=["other bytes", "missing", "cut"],
)
def test_a_failed_download_leaves_no_file(tmp_path, answer, cause):
    with serve_files({"/a": answer}) as (url, _), pytest.raises(DownloadError, match=cause):
        download(f"{url}/a", tmp_path / "a", SHA256)
    assert {path.name for path in tmp_path.iterdir()} <= {"a.lock"}


def test_glove_sets_share_one_download_and_then_work_offline(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "z", "w") as archive:
        for size in (50, 100):
            archive.writestr(f"glove.6B.{size}d.txt", "the" + " 0.5" * size)
    with serve_files({ARCHIVE: (tmp_path / "z").read_bytes()}) as (url, asked):
        monkeypatch.setenv("HF_ENDPOINT", url)
        first = load_vectors("glove.6B.100d")
    assert (first.name, first.dimension, asked) == ("glove.6B.100d", 100, [ARCHIVE])
    assert load_vectors("glove.6B.50d").dimension == 50


def test_without_a_network_the_message_names_the_ways_out(monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(DownloadError, match=f"no connection.*{WAYS_OUT}"):
            load_vectors("glove.6B.100d")


def test_a_login_page_is_not_kept_as_the_archive(cache, monkeypatch):
    with serve_files({ARCHIVE: b"<html>Sign in</html>"}) as (url, _):
        monkeypatch.setenv("HF_ENDPOINT", url)
        with pytest.raises(DownloadError, match=f"login page.*{WAYS_OUT}"):
            load_vectors("glove.6B.100d")
    assert not list(cache.rglob("*.zip"))
