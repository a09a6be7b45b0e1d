import gzip
import io
import random
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import fsspec
import pytest

from firth import Corpus, InputError
from firth.io.streams import display_name, open_input, open_output

SUFFIXES = [".gz", ".bz2", ".xz", ".zst"]
DATA = random.Random(0).randbytes(50_000).hex().encode()
REQUESTS = Counter()


def read(location):
    with open_input(location) as stream:
        return stream.read()


def written(path, data=DATA):
    with open_output(path) as stream:
        stream.write(data)
    return path.read_bytes()


@pytest.fixture(scope="module")
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            route = self.path.split("?")[0]
            body = DATA if route in ("/plain", "/short") else gzip.compress(DATA)
            body = body[: len(body) // 2] if route == "/encoded-half" else body
            REQUESTS[route] += 1
            is_busy = route == "/busy" and REQUESTS[route] < 3
            self.send_response(404 if route == "/missing" else 503 if is_busy else 200)
            self.send_header("Content-Length", str(len(body) + (route == "/short")))
            if route.startswith("/encoded"):
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_compression_is_recognised_by_content_in_joined_archives(tmp_path, suffix):
    archive = written(tmp_path / f"a{suffix}")
    assert len(archive) < len(DATA)
    (tmp_path / "b.txt").write_bytes(archive * 2)
    assert read(tmp_path / "b.txt") == DATA * 2


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damaged_archives_are_named(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    archive = written(path)
    path.write_bytes(archive[:-20])
    with pytest.raises(InputError, match=rf"a\{suffix}: it is cut off"):
        read(path)
    path.write_bytes(archive[:9000] + bytes([archive[9000] ^ 1]) + archive[9001:])
    with pytest.raises(InputError, match=rf"a\{suffix}: its compressed data is corrupt"):
        read(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.gz"
    old = written(path)
    with pytest.raises(KeyError), open_output(path) as stream:
        stream.write(b"new")
        raise KeyError
    assert path.read_bytes() == old
    assert list(tmp_path.iterdir()) == [path]


def test_standard_streams_stay_open(monkeypatch, capsysbinary):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(DATA))))
    with open_output("-") as stream:
        stream.write(read("-"))
    assert capsysbinary.readouterr().out == DATA
    assert not sys.stdin.closed


@pytest.mark.parametrize("route", ["plain", "archive", "encoded", "busy"])
def test_downloads(server, route):
    assert read(f"http://{server}/{route}?a=b") == DATA


@pytest.mark.parametrize(
    ("route", "cause"),
    [("missing", "404"), ("short", "download failed"), ("encoded-half", "cut off")],
)
def test_failed_downloads_keep_their_secrets(server, route, cause):
    with pytest.raises(InputError, match=f"http://{server}/{route}: .*{cause}") as caught:
        read(f"http://me:secret@{server}/{route}?token=secret")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://key:se/c@ret@bucket/a.txt", "s3://bucket/a.txt"),
        ("https://token@host/a@b.txt#part", "https://host/a@b.txt"),
        ("https://host:8000/a.txt?user=me@home&key=secret", "https://host:8000/a.txt"),
        ("https://host:8000/@me/a.txt", "https://host:8000/@me/a.txt"),
        ("az://box/a.txt?sig=se/cret", "az://box/a.txt"),
        ("zip://a.txt::https://me:secret@host/a.zip?key=secret", "zip://a.txt::https://host/a.zip"),
        ("simplecache::https://me:secret@[::1]/a?secret", "simplecache::https://[::1]/a"),
        ("s3://bucket/part-?.txt", "s3://bucket/part-?.txt"),
    ],
)
def test_display_name(url, shown):
    assert display_name(url) == shown


def test_a_remote_file_is_fetched_once(server):
    corpus = Corpus(f"http://{server}/once")
    assert list(corpus) == list(corpus) == [DATA.decode()]
    assert REQUESTS["/once"] == 1


def test_zstd_with_a_long_window(tmp_path):
    header = b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3])
    (tmp_path / "a").write_bytes(header + (3 << 3 | 1).to_bytes(3, "little") + b"fox")
    assert read(tmp_path / "a") == b"fox"


def test_object_stores_have_patterns_and_folders():
    store = fsspec.filesystem("memory")
    store.pipe({"/box/b.gz": gzip.compress(b"b\n"), "/box/a/a.txt": b"a\n", "/box/.c": b"c\n"})
    try:
        assert list(Corpus("memory://box")) == list(Corpus("memory://box/*")) == ["a\n", "b\n"]
        assert Corpus("memory://box/*.gz").locations == ("memory://box/b.gz",)
        with pytest.raises(InputError, match="no files in memory://box/d"):
            Corpus("memory://box/d")
    finally:
        store.rm("/box", recursive=True)
    with pytest.raises(InputError, match="cannot read nonesuch://a"):
        Corpus("nonesuch://a")
