"""Runs the HTTP application on a free loopback port, in a thread of the test."""

import socket
import threading
from contextlib import contextmanager

import pytest


@contextmanager
def running_server(tagger):
    """Yields the server's URL."""
    uvicorn = pytest.importorskip("uvicorn", reason="the server's tests need the extra `serve`")
    from chaintag.server.app import create_app

    server = uvicorn.Server(uvicorn.Config(create_app(tagger), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
