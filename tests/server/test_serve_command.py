import re
import signal
import socket
import subprocess
import sys

import pytest
import requests

import chaintag
from chaintag.cli.main import main

pytest.importorskip("fastapi", reason="the server's tests need the extra `serve`")


def test_serves_a_model_folder_on_loopback_until_ctrl_c(tmp_path):
    tagger = chaintag.train(tagger="hmm", output=tmp_path / "saved")
    command = ["serve", "--model", tmp_path / "saved", "--port", "0", "--allow-host", "tagger.example"]
    server = subprocess.Popen([sys.executable, "-m", "chaintag", *command], stderr=subprocess.PIPE, text=True)
    try:
        (url,) = re.findall(r"Ready at (http://127\.0\.0\.1:\d+)/", server.stderr.readline())
        text = "Maria flew to London."
        answer = requests.post(f"{url}/tag", json={"text": text}).json()
        assert answer["sentences"] == [sentence.to_json() for sentence in tagger.tag_text(text)]
        for host, status in {"localhost:1": 200, "tagger.example": 200, "other.example": 400}.items():
            assert requests.get(f"{url}/health", headers={"Host": host}).status_code == status
    finally:
        server.send_signal(signal.SIGINT)
        _, errors = server.communicate(timeout=60)
    assert "Traceback" not in errors


def test_mistakes_get_a_message(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in [
            (["--port", str(taken.getsockname()[1])], "Choose another --port"),
            (["--port", "70000"], "0 to 65535"),
            (["--allow-host", "http://a.example"], "no scheme or port"),
            (["--port", "0", "--model", str(tmp_path / "absent")], "no model folder"),
        ]:
            assert main(["serve", *arguments]) == 2
            assert message in capsys.readouterr().err


def test_without_the_extra_the_message_names_it(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "chaintag.server.listening", raising=False)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(["serve"]) == 2
    assert 'pip install ".[serve]"' in capsys.readouterr().err
