import gc
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.support import values

TOTAL = r.sum("id", expect="> 0")


@pytest.fixture
def site(tmp_path):
    """A server that does not serve ranges."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_fetched_whole_and_its_copy_removed(site, tmp_path, monkeypatch):
    pl.DataFrame({"id": [1, 2]}).write_parquet(tmp_path / "export")
    (copies := tmp_path / "copies").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(copies))
    assert values(f"{site}/export?day=1", TOTAL) == [3]
    gc.collect()
    assert not list(copies.iterdir())


def test_errors_name_the_url_without_its_query(site, tmp_path):
    (tmp_path / "ragged.csv").write_text("id,b\n1,2\n3,4\n5,6,7\n")
    for name in ("none.csv", "ragged.csv"):
        with pytest.raises(dq.SourceError, match=f"{site}/{name}") as raised:
            dq.check(f"{site}/{name}?code=hush", [TOTAL])
        assert "hush" not in str(raised.value)


def test_a_file_that_is_only_named_like_icebergs_is_json(tmp_path):
    (path := tmp_path / "orders.metadata.json").write_text('[{"id": 4}]')
    assert values(path, TOTAL) == [4]
