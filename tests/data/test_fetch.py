import hashlib
import logging
from dataclasses import replace

import numpy as np
import pytest

from pointdrift.data.fetch import fetch
from pointdrift.data.sources import SOURCES
from pointdrift.errors import InputError

TOKEN = "hf_madeUpForThisTest"
HTML = {"Content-Type": "text/html; charset=utf-8"}
MEMBERS = {
    "shapenet-pc15k": "ShapeNetCore.v2.PC15k/03001627/train/a1.npy",
    "shapenet-core": "03001627/a1/models/model_normalized.obj",
    "modelnet10": "ModelNet10/chair/train/chair_0001.off",
    "modelnet40": "ModelNet40/chair/train/chair_0001.off",
}


class Case:
    """A source whose file is a stand-in, with a checksum or size to match. Its address is the mirror's."""

    def __init__(self, name, data, folder):
        source = SOURCES[name]
        algorithm = (source.checksum or "").partition(":")[0]
        checksum = source.checksum and f"{algorithm}:{hashlib.new(algorithm, data).hexdigest()}"
        self.source = replace(source, checksum=checksum, size=source.size and len(data))
        self.name, self.data = name, data
        self.target = folder / "cache" / source.file.format(synset="03001627")
        self.files = {f"/{self.target.name}": data}

    def fetch(self, mirror):
        fetch(self.name, self.source, self.target, mirror if isinstance(mirror, str) else f"{mirror.url}/")
        return self.target.read_bytes()

    def fetch_from_publisher(self, server):
        fetch(self.name, replace(self.source, address=f"{server.url}/"), self.target)
        return self.target.read_bytes()


@pytest.fixture
def case_of(tree, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", f"{TOKEN}\n")

    def make(name, member=None):
        data = np.random.default_rng(0).bytes(150_000).hex().encode()
        if name in MEMBERS:
            data = tree({member or MEMBERS[name]: data}, "served.zip").read_bytes()
        return Case(name, data, tmp_path)

    return make


@pytest.fixture(params=SOURCES)
def case(request, case_of):
    return case_of(request.param)


def test_a_file_is_downloaded_once(case, serve):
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
    cause = "checksum" if case.source.checksum else "bytes" if case.source.size else "no sound zip"
    with pytest.raises(InputError, match=cause):
        case.fetch(server)
    assert not [path for path in case.target.parent.rglob("*") if not path.is_dir()]


def test_401_is_not_retried(case, serve):
    server = serve(case.files, [401])
    with pytest.raises(InputError, match=rf"401.*mirrors\.{case.name}"):
        case.fetch(server)
    assert len(server.seen) == 1


@pytest.mark.parametrize("headers", [HTML, {}])
def test_an_error_page_is_caught(case, serve, headers):
    with pytest.raises(InputError, match="web page"):
        case.fetch(serve({}, [(200, headers, b"<!DOCTYPE html><p>Quota exceeded")]))


@pytest.mark.parametrize("name", MEMBERS)
@pytest.mark.parametrize("member", ["../out.off", "/tmp/out.off", "a\\..\\..\\out.off"])
def test_a_path_that_escapes_is_refused(case_of, serve, name, member):
    case = case_of(name, member)
    with pytest.raises(InputError, match="outside the archive"):
        case.fetch(serve(case.files))
    assert not case.target.exists()


def test_drives_confirmation_form_is_followed(case_of, serve):
    case = case_of("shapenet-pc15k")
    store = serve({"/download?id=1&confirm=t&uuid=u": case.data})
    fields = "".join(
        f'<input type="hidden" name="{k}" value="{v}">'
        for k, v in [("id", 1), ("confirm", "t"), ("uuid", "u")]
    )
    page = f'<form action="{store.url}/download" method="get"><input type="submit">{fields}</form>'
    assert case.fetch(serve({}, [(200, HTML, page.encode())])) == case.data


def test_the_token_goes_to_the_publisher_alone(case_of, serve):
    case = case_of("shapenet-core")
    store = serve({"/blob": case.data})
    publisher = serve({}, [(302, {"Location": f"{store.url}/blob"}, b"")])
    assert case.fetch_from_publisher(publisher) == case.data
    assert publisher.seen[0][1]["Authorization"] == f"Bearer {TOKEN}"
    assert TOKEN not in str(store.seen[0][1])


@pytest.mark.parametrize(
    ("token", "cause"), [("", "is not set"), (f"{TOKEN}\nx", "characters"), (TOKEN, "401")]
)
def test_a_token_fault_says_what_to_do_and_keeps_the_secret(
    case_of, serve, monkeypatch, caplog, token, cause
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(InputError, match=f"{cause}.*Accept the licence") as raised:
        case_of("shapenet-core").fetch_from_publisher(serve({}, [503, 401]))
    assert TOKEN not in f"{raised.value}{caplog.text}"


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
