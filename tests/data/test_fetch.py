import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from requests.adapters import HTTPAdapter

from pointdrift.data.sources.catalogue import SOURCES
from pointdrift.data.sources.fetch import fetch
from pointdrift.errors import InputError

TOKEN = "hf_madeUpForThisTest"
HTML = {"Content-Type": "text/html; charset=utf-8"}
ATTACHMENT = {"Content-Disposition": 'attachment; filename="a.zip"'}
MEMBERS = {
    "shapenet-pc15k": "ShapeNetCore.v2.PC15k/03001627/train/a1.npy",
    "shapenet-core": "03001627/a1/models/model_normalized.obj",
    "modelnet10": "ModelNet10/chair/train/chair_0001.off",
    "modelnet40": "ModelNet40/chair/train/chair_0001.off",
}


class Case:
    """A source whose file is a stand-in, with a checksum to match."""

    def __init__(self, name, data, folder):
        source = SOURCES[name]
        algorithm = (source.checksum or "").partition(":")[0]
        checksum = source.checksum and f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}"
        self.source = replace(source, checksum=checksum)
        self.name, self.data = name, data
        self.target = folder / "cache" / source.file.format(synset="03001627")
        self.files = {f"/{self.target.name}": data}

    def fetch(self, mirror):
        fetch(self.name, self.source, self.target, mirror if isinstance(mirror, str) else f"{mirror.url}/")
        return self.target.read_bytes()

    def fetch_from_publisher(self):
        fetch(self.name, self.source, self.target)
        return self.target.read_bytes()


@pytest.fixture
def case_of(tree, tmp_path):
    def make(name, member=None):
        data = np.random.default_rng(0).bytes(600_000).hex().encode()
        if name in MEMBERS:
            data = tree({member or MEMBERS[name]: data}, "served.zip").read_bytes()
        return Case(name, data, tmp_path)

    return make


@pytest.fixture(params=SOURCES)
def case(request, case_of):
    return case_of(request.param)


def test_a_file_is_downloaded_once(case, serve, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    server = serve(case.files)
    assert case.fetch(server) == case.data
    case.target.unlink()  # As Snakemake does before it reruns a job.
    assert case.fetch(server) == case.data
    assert len(server.seen) == 1
    assert "Authorization" not in server.seen[0][1]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_connection_resumes(case, serve, ranges):
    server = serve(case.files, ["cut", 503], ranges)
    assert case.fetch(server) == case.data
    assert server.seen[-1][1]["Range"] != "bytes=0-"


def test_a_later_run_resumes_or_starts_over(case_of, serve):
    case = case_of("modelnet40")
    server = serve(case.files, ["cut", 503, 503, 503])
    with pytest.raises(InputError, match=r"503, 3 times in a row.*mirrors\.modelnet40"):
        case.fetch(server)
    assert not case.target.exists()
    (partial,) = case.target.parent.rglob("*.partial")
    assert case.data.startswith(partial.read_bytes()) and partial.stat().st_size
    partial.write_bytes(case.data * 2)
    assert case.fetch(server) == case.data


def test_other_content_is_refused_and_deleted(case, serve):
    server = serve(dict.fromkeys(case.files, case.data[:-30]))
    cause = "checksum" if case.source.checksum else "no sound zip"
    with pytest.raises(InputError, match=cause):
        case.fetch(server)
    assert not [path for path in case.target.parent.rglob("[!.]*") if not path.is_dir()]


def test_401_is_not_retried(case, serve):
    server = serve(case.files, [401])
    with pytest.raises(InputError, match=rf"401.*mirrors\.{case.name}"):
        case.fetch(server)
    assert len(server.seen) == 1


@pytest.mark.parametrize("headers", [HTML, {}])
def test_an_error_page_is_caught(case, serve, headers):
    with pytest.raises(InputError, match="web page"):
        case.fetch(serve({}, [(200, headers, b"<!DOCTYPE html><p>Log in")]))


@pytest.mark.parametrize("status", [200, 403, 503])
def test_a_servers_own_explanation_is_passed_on(case_of, serve, status):
    page = b"<html><style>p {color: red}</style><p>Closed\x1b until\n<b>Monday</b></p>"
    with pytest.raises(InputError, match='saying "Closed until Monday"'):
        case_of("modelnet10").fetch(serve({}, [(status, HTML, page)] * 3))


@pytest.mark.parametrize("name", MEMBERS)
def test_a_download_with_a_damaged_member_is_not_kept(case_of, serve, name):
    case = case_of(name)
    damaged = case.data[:1000] + b"x" + case.data[1001:]
    with pytest.raises(InputError, match=r"(CRC|checksum).*It was deleted"):
        case.fetch(serve(dict.fromkeys(case.files, damaged)))
    server = serve(case.files)
    case.fetch(server)
    case.target.write_bytes(damaged)  # Through the link.
    assert case.fetch(server) == case.data


def test_two_runs_share_one_download(case_of, serve):
    case = case_of("modelnet10")
    server = serve(case.files)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(case.fetch, [server] * 4)) == {case.data}
    assert len(server.seen) == 1


def test_without_stanfords_host_it_says_how_to_supply_the_split(case_of, serve):
    case = case_of("shapenet-split")
    case.source = replace(case.source, address=f"{serve({}, [503] * 3).url}/all.csv")
    with pytest.raises(InputError, match=r"often down.*mirrors: \{shapenet-split: /path/to/all\.csv\}"):
        case.fetch_from_publisher()


@pytest.mark.parametrize("name", ["shapenet-pc15k", "shapenet-core"])
@pytest.mark.parametrize("member", ["../out.off", "/tmp/out.off", "a\\..\\..\\out.off"])
def test_a_path_that_escapes_is_refused(case_of, serve, name, member):
    case = case_of(name, member)
    with pytest.raises(InputError, match="outside the archive"):
        case.fetch(serve(case.files))
    assert not case.target.exists()


@pytest.fixture
def drive(serve, monkeypatch, tmp_path):
    """Start a mock of Google Drive, and turn all of gdown's requests to it."""

    def start(data, faults):
        server = serve({"/download?confirm=t": data}, faults, headers=ATTACHMENT)
        send = HTTPAdapter.send

        def to_loopback(adapter, request, **options):
            request.url = server.url + request.path_url
            return send(adapter, request, **{**options, "proxies": {}})

        monkeypatch.setattr(HTTPAdapter, "send", to_loopback)
        gdown = import_module("gdown.download")
        monkeypatch.setattr(gdown, "DEFAULT_COOKIES_FILE", str(tmp_path / "cookies.txt"))
        monkeypatch.setattr(gdown, "_wait_or_cancel", lambda **_: None)
        return server

    return start


def test_drive_is_confirmed_and_resumed_in_a_later_run(case_of, drive):
    case = case_of("shapenet-pc15k")
    form = '<form id="download-form" action="https://drive.usercontent.google.com/download">'
    confirm = (200, HTML, f'{form}<input type="hidden" name="confirm" value="t"></form>'.encode())
    server = drive(case.data, [confirm, "cut", 503, confirm])
    with pytest.raises(InputError, match="run again"):
        case.fetch_from_publisher()
    assert case.fetch_from_publisher() == case.data
    assert server.seen[0][0] == "/uc?id=1sw9gdk_igiyyt7MqALyxZhRrtPvAn0sX"
    assert int(server.seen[-1][1]["Range"][6:-1]) > 0


def test_drives_quota_is_passed_on(case_of, drive):
    drive(b"", [(200, HTML, b'<p class="uc-error-subcaption">Too many users have this file.</p>')])
    with pytest.raises(InputError, match=r"Too many users have this file.*mirrors\.shapenet-pc15k"):
        case_of("shapenet-pc15k").fetch_from_publisher()


@pytest.fixture
def hub(serve, monkeypatch, tmp_path):
    """Start a mock of Hugging Face, for a user whose login is stored."""

    def start(*faults):
        server = serve({}, faults)
        (tmp_path / "token").write_text(TOKEN)
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        for name, value in {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_TOKEN_PATH": str(tmp_path / "token"),
            "HF_STORED_TOKENS_PATH": str(tmp_path / "tokens"),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        return server

    return start


def test_the_stored_login_goes_to_hugging_face_alone(case_of, serve, hub):
    case = case_of("shapenet-core")
    store = serve({"/blob": case.data}, ["cut"])
    found = {"X-Repo-Commit": "0" * 40, "X-Linked-Etag": "1" * 64, "X-Linked-Size": len(case.data)}
    publisher = hub((302, {"Location": f"{store.url}/blob".replace("127.0.0.1", "localhost"), **found}, b""))
    assert case.fetch_from_publisher() == case.data
    ((path, headers),) = publisher.seen
    assert path == "/datasets/ShapeNet/ShapeNetCore/resolve/main/03001627.zip"
    assert headers["Authorization"] == f"Bearer {TOKEN}"
    assert not [headers for _, headers in store.seen if TOKEN in str(headers)]
    assert [path.name for path in case.target.resolve().parent.glob("[!.]*")] == ["03001627.zip"]


@pytest.mark.parametrize("code", ["GatedRepo", "Other"])
def test_hugging_faces_refusal_is_passed_on_without_the_token(case_of, hub, caplog, code):
    caplog.set_level(logging.DEBUG, "pointdrift")
    hub((403, {"X-Error-Code": code, "X-Error-Message": "Your request awaits review."}, b""))
    with pytest.raises(InputError, match=r"403.*awaits review.*accept the licence") as raised:
        case_of("shapenet-core").fetch_from_publisher()
    assert TOKEN not in f"{raised.value}{caplog.text}"


def test_no_login_says_how_to_log_in(case_of, hub, tmp_path):
    case, publisher = case_of("shapenet-core"), hub()
    (tmp_path / "token").unlink()
    with pytest.raises(InputError, match=r"not logged in.*hf auth login"):
        case.fetch_from_publisher()
    assert not publisher.seen


def test_no_server_and_a_mirrors_password(case_of, serve):
    server = serve({})
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"could not be reached.*Check the network") as raised:
        case_of("modelnet10").fetch(server.url.replace("//", "//me:hunter2@") + "/a.zip?key=hunter2")
    assert "hunter2" not in str(raised.value)


def test_a_local_copy_is_checked_and_left_alone(case, tree):
    folder = tree({case.target.name: case.data})
    assert case.fetch(str(folder)) == case.data
    assert case.target.resolve() == folder / case.target.name
    (folder / case.target.name).write_bytes(b"other")
    with pytest.raises(InputError, match=rf"Correct mirrors\.{case.name}"):
        case.fetch(str(folder))
    assert (folder / case.target.name).read_bytes() == b"other"
