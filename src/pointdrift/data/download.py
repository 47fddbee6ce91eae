"""Downloads that resume after a cut and pass Google Drive's confirmation page."""

import time
from html.parser import HTMLParser
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

import requests

from pointdrift.progress import log, progress

#: Seconds to wait after each attempt in a row that brought nothing.
PAUSES = (1.0, 3.0, 9.0)
_TIMEOUT = (15, 60)
_CHUNK = 2**16


class Refused(Exception):
    """The server answered, but not with the file, and asking again will not help."""


def shown(address: str) -> str:
    """An address without the password or signature that it may carry."""
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def download(address: str, file: Path, token: str | None = None) -> None:
    """Complete `file` from `address`. Raises `Refused` or `ConnectionError`, with no secret in the text."""
    file.touch()
    pauses, most = iter(PAUSES), file.stat().st_size
    while True:
        try:
            with requests.Session() as session:
                return _attempt(session, address, file, token)
        except requests.RequestException as error:
            cause = _cause(error)  # Its own text may quote the whole address.
        if file.stat().st_size > most:
            pauses, most = iter(PAUSES), file.stat().st_size
        if (pause := next(pauses, None)) is None:
            raise ConnectionError(f"{cause}, {len(PAUSES) + 1} times in a row")
        log.info("%s: %s; trying again in %g s", shown(address), cause, pause)
        time.sleep(pause)


def _attempt(session: requests.Session, address: str, file: Path, token: str | None) -> None:
    def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
        # requests drops this header when a redirect changes the host, port or scheme.
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    held = file.stat().st_size
    session.headers.update({"Accept-Encoding": "identity", **({"Range": f"bytes={held}-"} if held else {})})
    response = session.get(address, auth=authorise if token else None, stream=True, timeout=_TIMEOUT)
    if _is_page(response) and (confirmed := _Confirmation(response).address):
        response = session.get(confirmed, stream=True, timeout=_TIMEOUT)
    with response:
        status = response.status_code
        if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            file.write_bytes(b"")
        elif 400 <= status < 500 and status not in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            meaning = {401: ", unauthorised", 403: ", forbidden", 404: ", not found"}.get(status, "")
            raise Refused(f"the server answered {status}{meaning}")
        response.raise_for_status()
        if _is_page(response):
            raise Refused("the server sent a web page in place of the file")
        _save(response, file, held if status == HTTPStatus.PARTIAL_CONTENT else 0)


def _save(response: requests.Response, file: Path, held: int) -> None:
    total = held + int(response.headers.get("Content-Length", 0))
    what = f"fetching {file.name.removesuffix('.partial')}"
    with file.open("ab" if held else "wb") as sink, progress(what=what, total=total, initial=held) as bar:
        for chunk in response.iter_content(_CHUNK):
            bar.update(sink.write(chunk))


def _is_page(response: requests.Response) -> bool:
    return response.ok and response.headers.get("Content-Type", "").startswith("text/html")


def _cause(error: requests.RequestException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection was cut"
    return f"the server could not be reached ({type(error).__name__})"


class _Confirmation(HTMLParser):
    """Where the form leads that Google Drive shows for a file too large to scan for viruses."""

    def __init__(self, page: requests.Response) -> None:
        super().__init__()
        self._action, self._fields = page.url, dict[str, str]()
        self.feed(page.text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {key: value or "" for key, value in attrs}
        if tag == "form":
            self._action = urljoin(self._action, values.get("action", ""))
        elif tag == "input" and values.get("type") == "hidden":
            self._fields[values.get("name", "")] = values.get("value", "")

    @property
    def address(self) -> str | None:
        query = "&".join(filter(None, [urlsplit(self._action).query, urlencode(self._fields)]))
        return urlsplit(self._action)._replace(query=query).geturl() if "confirm=" in query else None
