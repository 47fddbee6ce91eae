"""Downloads: Google Drive through gdown, Hugging Face through its own client, the rest through requests."""

import re
import textwrap
import time
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import requests

from pointdrift.files import atomic
from pointdrift.runtime.progress import log, progress

#: Seconds to wait after each attempt in a row that brought nothing.
PAUSES = (1.0, 3.0, 9.0)
_TIMEOUT = (15, 60)
_CHUNK = 2**16


class Refused(Exception):
    """The server answered, but not with the file, and asking again at once will not help."""


class Interrupted(Exception):
    """The server could not be reached, or the transfer broke off."""


def shown(address: str) -> str:
    """An address without the password or signature that it may carry."""
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def download(address: str, file: Path) -> None:
    """Complete `file` from `address`. Raises `Refused` or `Interrupted`, with no secret in the text."""
    parts = urlsplit(address)
    if parts.scheme == "hf":
        _from_hub(*parts.path.lstrip("/").rsplit("/", 1), file=file)
    elif parts.hostname == "drive.google.com":
        _from_drive(address, file)
    else:
        _from_web(address, file)


def _from_hub(dataset: str, name: str, *, file: Path) -> None:
    import httpx2
    from huggingface_hub import errors, hf_hub_download

    with atomic(file) as scratch:
        try:
            made = hf_hub_download(dataset, name, repo_type="dataset", local_dir=scratch.parent, token=True)
        except errors.LocalTokenNotFoundError:
            raise Refused("you are not logged in to Hugging Face") from None
        except (errors.LocalEntryNotFoundError, httpx2.HTTPError, errors.XetDownloadError) as error:
            cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
            if isinstance(cause, errors.HfHubHTTPError):
                raise Refused(_answer(cause.response.status_code, cause.server_message or "")) from None
            raise Interrupted(f"the transfer failed ({type(cause).__name__})") from None
        Path(made).replace(scratch)


def _from_drive(address: str, file: Path) -> None:
    import gdown

    def show(held: int, total: int | None) -> None:
        bar.total = total
        bar.update(held - bar.n)

    file.unlink(missing_ok=True)  # gdown takes it for whole, and keeps its own partial file beside it.
    try:
        with progress(what=f"fetching {file.stem}") as bar:
            gdown.download(
                address, str(file), quiet=True, resume=True, retries=5, timeout=_TIMEOUT, progress=show
            )
    except gdown.FileURLRetrievalError as error:
        raise Refused(" ".join(str(error).split()).rstrip(".")) from None
    except (gdown.DownloadError, requests.RequestException) as error:
        raise Interrupted(" ".join(str(error).split()).rstrip(".")) from None


def _from_web(address: str, file: Path) -> None:
    # Not gdown, which cannot get past a partial file if the server sends no byte ranges.
    file.touch()
    pauses, most = iter(PAUSES), file.stat().st_size
    while True:
        try:
            return _attempt(address, file)
        except Interrupted as error:
            cause = str(error)
        except requests.RequestException as error:  # Its own text may quote the whole address.
            cut = isinstance(error, requests.exceptions.ChunkedEncodingError)
            cause = (
                "the connection was cut"
                if cut
                else f"the server could not be reached ({type(error).__name__})"
            )
        if file.stat().st_size > most:
            pauses, most = iter(PAUSES), file.stat().st_size
        if (pause := next(pauses, None)) is None:
            raise Interrupted(f"{cause}, {len(PAUSES) + 1} times in a row")
        log.info("%s: %s; trying again in %g s", shown(address), cause, pause)
        time.sleep(pause)


def _attempt(address: str, file: Path) -> None:
    held = file.stat().st_size
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={held}-"} if held else {})}
    with requests.get(address, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        status = response.status_code
        if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            file.write_bytes(b"")
        if not response.ok or response.headers.get("Content-Type", "").startswith("text/html"):
            page = next(response.iter_content(_CHUNK), b"").decode(errors="replace")
            answer = _answer(status, page.replace(urlsplit(address).query or "\0", ""))
            raise Interrupted(answer) if status >= 500 or status in (408, 416, 429) else Refused(answer)
        held = held if status == HTTPStatus.PARTIAL_CONTENT else 0
        total = held + int(response.headers.get("Content-Length", 0))
        with (
            file.open("ab" if held else "wb") as sink,
            progress(what=f"fetching {file.stem}", total=total, initial=held) as bar,
        ):
            for chunk in response.iter_content(_CHUNK):
                bar.update(sink.write(chunk))


def _answer(status: int, page: str) -> str:
    """The server's own explanation, as one short line."""
    text = re.sub(r"(?is)<(script|style).*?(</\1>|$)|<[^<>]*>|[\x00-\x1f\x7f-\x9f]", " ", page)
    words = textwrap.shorten(text, 300)
    what = f"answered {status}" if status >= 400 else "sent a web page in place of the file"
    return f'the server {what}, saying "{words}"' if words else f"the server {what}"
