import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from wuglab.dataset.downloads import DATA_MIRROR_VARIABLE, download_dataset, fetch_content
from wuglab.errors import InputError, WuglabError
from wuglab.languages.base import Download

CONTENT = b"lemma\nwug\n"


@pytest.fixture
def local_download(tmp_path, monkeypatch):
    """A `Download` from a local HTTP server, and the path of the file that is served."""
    monkeypatch.delenv(DATA_MIRROR_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served_path = tmp_path / "list.tsv"
    served_path.write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        download = Download(
            url=f"http://127.0.0.1:{server.server_port}/list.tsv",
            sha256=hashlib.sha256(CONTENT).hexdigest(),
            relative_path="author/list.tsv",
            read_rows=lambda content, context: context.parse_table(content),
        )
        yield download, served_path
        server.shutdown()


def test_downloaded_file_is_cached(local_download, tmp_path):
    download, served_path = local_download
    assert fetch_content(download, tmp_path / "cache") == CONTENT
    served_path.unlink()
    assert fetch_content(download, tmp_path / "cache") == CONTENT


def test_file_with_wrong_hash_is_rejected_and_not_cached(local_download, tmp_path):
    download, served_path = local_download
    served_path.write_bytes(b"something else")
    with pytest.raises(WuglabError, match="not the expected file"):
        fetch_content(download, tmp_path / "cache")
    assert not (tmp_path / "cache" / download.relative_path).exists()


def test_download_error_explains_mirror_setup(local_download, tmp_path):
    download, served_path = local_download
    served_path.unlink()
    with pytest.raises(WuglabError, match=r"save it as author/list\.tsv .* set WUGLAB_DATA_MIRROR"):
        fetch_content(download, tmp_path / "cache")


def test_mirror_takes_precedence_and_is_hash_checked(local_download, tmp_path, monkeypatch):
    download, served_path = local_download
    mirror_path = tmp_path / "mirror" / download.relative_path
    mirror_path.parent.mkdir(parents=True)
    served_path.rename(mirror_path)
    monkeypatch.setenv(DATA_MIRROR_VARIABLE, str(tmp_path / "mirror"))
    assert fetch_content(download, tmp_path / "cache") == CONTENT
    mirror_path.write_bytes(b"something else")
    with pytest.raises(WuglabError, match="is not the expected file"):
        fetch_content(download, tmp_path / "cache")


def test_unknown_download_error_suggests_closest_name():
    with pytest.raises(InputError, match="did you mean 'en-wugs'"):
        download_dataset("en-wug")
