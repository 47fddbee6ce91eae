"""The run record, `run.json`: the settings, code, machine and data behind a folder of results.

Its top level describes the latest run. `earlier` lists the runs before it, newest first, because a folder
can hold results of several. A result comes from the last run that started before it was written.
"""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pointdrift.data.prepared import open_prepared
from pointdrift.errors import InputError
from pointdrift.files import PROJECT, StrPath, read_versioned, versioned, write_text
from pointdrift.gpus import describe_gpus

FORMAT_VERSION = 1
Json = dict[str, Any]


def without_secrets(settings: Mapping[str, Any]) -> Json:
    """Cut each mirror's address to its host, since any other part can hold a password or a token."""

    def host(mirror: str) -> str:
        parts = urlsplit(mirror)
        if not parts.netloc:
            return mirror
        # A password with a slash in it ends the host early, so no part of such an address is safe.
        cut_early = mirror.count("@") > parts.netloc.count("@")
        return f"{parts.scheme}://{'' if cut_early else parts.netloc.rpartition('@')[2] + '/'}..."

    return {**settings, "mirrors": {name: host(mirror) for name, mirror in settings["mirrors"].items()}}


def start_run(path: StrPath, settings: Json) -> None:
    """Record a new run before its first job, so that the record holds even if the run is killed."""
    _write(path, [_describe_run(settings), *_read(path)])


def note_data(path: StrPath, data: Iterable[str]) -> None:
    """Add the prepared data sets to the latest run. One that the cache lacks keeps its earlier entry."""
    runs = _read(path)
    known = {_name(entry["stamp"].rpartition(" ")[0]): entry for run in runs[::-1] for entry in run["data"]}
    entries = []
    for file in map(Path, data):
        entry = known.get(_name(file))
        if file.exists() and (entry or {}).get("stamp") != _stamp(file):
            entry = {**_describe_data(file), "stamp": _stamp(file)}
        entries.append(entry)
    runs[0]["data"] = list(filter(None, entries))
    _write(path, runs)


def complete_run(path: StrPath, settings: Json, data: Iterable[str]) -> None:
    """Describe the latest run from inside a job. In a Snakemake module, nothing has started it."""
    runs, latest = _read(path), _describe_run(settings)
    if runs and all(runs[0][key] == latest[key] for key in ("settings", "commit")):
        started = runs.pop(0)
        latest |= {"started": started["started"], "data": started["data"]}
    _write(path, [latest, *runs])
    note_data(path, data)


def latest_settings(path: StrPath) -> Json:
    return _read(path)[0]["settings"]


def _read(path: StrPath) -> list[Json]:
    try:
        latest = read_versioned(path, Path(path).read_bytes(), FORMAT_VERSION)[1]
        earlier = latest.pop("earlier")
    except FileNotFoundError:
        return []
    except (json.JSONDecodeError, UnicodeError, KeyError) as error:
        raise InputError(f"{path}: is not a whole run record ({error}). Move it away.") from error
    return [latest, *earlier]


def _write(path: StrPath, runs: list[Json]) -> None:
    """Keep the file's date: to Snakemake, a new one would make the report out of date after every run."""
    before = Path(path).stat() if Path(path).exists() else None
    record = {**runs[0], "earlier": runs[1:]}
    write_text(path, versioned(FORMAT_VERSION, record, indent=1, ensure_ascii=False) + "\n")
    if before:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def _describe_run(settings: Json) -> Json:
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings,
        "commit": _commit(),
        "versions": _versions(),
        "hardware": _hardware(),
        "data": [],
    }


def _commit() -> str | None:
    """Ends in `-dirty` if tracked files were edited. None for a package that came from no repository."""
    if (PROJECT / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, cwd=PROJECT, capture_output=True, text=True).stdout.strip() or None
    origin = json.loads(metadata.distribution("pointdrift").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")


def _versions() -> dict[str, str]:
    required = [line for line in metadata.requires("pointdrift") or [] if "extra ==" not in line]
    names = ["pointdrift", *(re.split(r"[^\w.-]", line)[0] for line in required)]
    found = {name: package.version for name in names for package in [*metadata.distributions(name=name)][:1]}
    return {"python": platform.python_version(), **found}


def _hardware() -> Json:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "system": platform.platform(),
        "processor": model[1] if model else platform.machine(),
        "cores": os.cpu_count(),
        "memory_gb": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9, 1),
        "gpus": describe_gpus(),
    }


def _name(path: StrPath) -> tuple[str, ...]:
    """A prepared data set's place within the cache, which may lie elsewhere on another machine."""
    return Path(path).parts[-1 if Path(path).suffix == ".parquet" else -4 :]


def _stamp(path: Path) -> str:
    """Changes when the data is prepared again. While it holds, gigabytes need not be read for a digest."""
    return f"{path} {path.stat().st_mtime_ns}"


def _describe_data(path: Path) -> Json:
    """A prepared category's folder, or a 2D data set's file. The digest covers the points, split by split."""
    from pointdrift.parquet import read_parquet  # Here, so that planning a run does not wait for pandas.

    if path.suffix != ".parquet":
        category = open_prepared(path)
        name, source, findings, arrays = category.name, category.source, category.findings, category.splits
    else:
        points, metadata = read_parquet(path)
        name, source, findings = metadata["name"], metadata["source"], []
        arrays = {axis: points[axis].to_numpy().copy() for axis in points}
    digest = hashlib.sha256()
    for key, array in sorted(arrays.items()):
        digest.update(f"{key} {array.dtype} {array.shape}".encode())
        digest.update(array.data)
    return {"name": name, "source": source, "digest": digest.hexdigest(), "findings": findings}
