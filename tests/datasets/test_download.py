"""Downloads, against a server of our own on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pooch
import pytest

from lddmlib.datasets import DataUnavailableError, download, load

CONTENT = b"1," * 35 + b"D1\n" + b"2," * 35 + b"D2\n"


def compress(data):
    """A valid .Z file of nine-bit literal codes, which holds for fewer than 256 bytes."""
    codes = sum(byte << 9 * place for place, byte in enumerate(data))
    return b"\x1f\x9d\x90" + codes.to_bytes(-(-9 * len(data) // 8), "little")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.requests > self.server.faulty_requests:
            self.server.fault = None
        if self.server.fault == "silence":
            self.server.release.wait(5)
            return
        body = CONTENT.replace(b"D2", b"D3") if self.server.fault == "wrong" else CONTENT
        body = compress(body) if self.path.endswith(".Z") else body
        self.send_response({"gone": 404, "busy": 503}.get(self.server.fault, 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:40] if self.server.fault == "cut" else body)

    def log_message(self, *args):
        pass


@pytest.fixture(params=["soybean.data", "soybean.data.Z"])
def server(request, monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.requests, server.release = None, 0, threading.Event()
        server.faulty_requests = 99
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("LDDMLIB_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path)
        monkeypatch.setattr(download, "UCI", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setitem(download.ADDRESSES, "soybean-small.data", request.param)
        monkeypatch.setitem(download.CHECKSUMS, "soybean-small.data", hashlib.sha256(CONTENT).hexdigest())
        yield server
        server.release.set()
        server.shutdown()


def test_downloads_once(server):
    for _ in range(2):
        X, y = load("soybean")
        assert (X.shape, y.tolist()) == ((2, 35), ["D1", "D2"])
    assert server.requests == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("wrong", "does not match"), ("gone", "404"), ("cut", "IncompleteRead"), ("silence", "timed out")],
)
def test_failure_names_the_cause_and_the_remedy_and_keeps_nothing(
    server, tmp_path, monkeypatch, fault, cause
):
    server.fault = fault
    with monkeypatch.context() as patch:
        patch.setattr(download, "TIMEOUT", 0.05 if fault == "silence" else 20)
        with pytest.raises(DataUnavailableError, match=f"{cause}.*\nPut soybean-small.data.*LDDMLIB_DATA"):
            load("soybean")
    assert list(tmp_path.iterdir()) == []
    server.fault = None
    assert len(load("soybean")[1]) == 2


@pytest.mark.parametrize("fault", ["busy", "cut"])
def test_a_passing_fault_is_outlasted(server, fault):
    server.fault, server.faulty_requests = fault, 2
    assert len(load("soybean")[1]) == 2
    assert server.requests == 3


def test_a_folder_that_cannot_be_made_is_named(server, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "file")
    with pytest.raises(DataUnavailableError, match=r"Could not download .*Errno|WinError"):
        load("soybean")


def test_local_folder_is_checked_and_nothing_is_downloaded(server, tmp_path, monkeypatch):
    monkeypatch.setenv("LDDMLIB_DATA", str(tmp_path))
    with pytest.raises(DataUnavailableError, match="is missing"):
        load("soybean")
    (tmp_path / "soybean-small.data").write_bytes(CONTENT[:-3])
    with pytest.raises(DataUnavailableError, match="wrong checksum"):
        load("soybean")
    (tmp_path / "soybean-small.data").write_bytes(CONTENT)
    assert len(load("soybean")[1]) == 2
    assert server.requests == 0
