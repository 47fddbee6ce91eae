"""Job records: what a workflow job was given and what it made, by content.

A record lies in `records/`, in the results folder or the cache, so it travels with the files it describes.
`reruns` compares it with the present to decide whether the job runs again.
"""

import dataclasses
import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock

from pointdrift.data.prepared import CATEGORY_FILE
from pointdrift.errors import InputError
from pointdrift.files import StrPath, read_versioned, versioned, write_text

FORMAT_VERSION = 1
Json = dict[str, Any]
#: Parameters that say where a job runs and where its data lies, and so change no result.
_CIRCUMSTANCES = ("device", "source")
_CACHED = ("fetched", "repacked", "prepared", "points")
_LARGE_BYTES = 1 << 20
_KNOWN_DIGESTS = Path(".snakemake", "pointdrift-digests")


@dataclasses.dataclass(frozen=True)
class Records:
    """The records of one results folder and of its cache."""

    results: Path
    cache: Path

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Records":
        return cls(Path("results", settings["name"]), Path(settings["cache"]))

    def is_cached(self, file: StrPath) -> bool:
        return any(Path(file).is_relative_to(self.cache / kind) for kind in _CACHED)

    def path(self, output: StrPath) -> Path:
        """The record of the job whose first output this is."""
        root = self.cache if self.is_cached(output) else self.results
        return root / "records" / f"{Path(output).relative_to(root)}.json"

    def read(self, output: StrPath) -> Json:
        """Empty if there is no whole record."""
        try:
            return read_versioned(self.path(output), self.path(output).read_bytes(), FORMAT_VERSION)[1]
        except (FileNotFoundError, json.JSONDecodeError, UnicodeError, KeyError, TypeError):
            return {}

    def write(self, output: StrPath, record: Json) -> None:
        if (record := {"version": version(), **record}) != self.read(output):
            write_text(self.path(output), versioned(FORMAT_VERSION, record, indent=1) + "\n")

    def origin(self, entry: StrPath, params: Json) -> str:
        """What an entry of the cache is made from. Its path names the data and the state of its files."""
        return _of_json([Path(entry).relative_to(self.cache).as_posix(), params])

    def describe_input(self, file: StrPath, training: bool) -> Json:
        if not self.is_cached(file):
            return {"digest": digest(file)}
        made = self.read(file)
        # A download has no record. Its name fixes its content.
        content = _points_digest(Path(file), training) if made else None
        return {"digest": content, "origin": self.origin(file, made.get("params", {}))}

    @contextmanager
    def recording(self, job: Any) -> Iterator[bool]:
        """Record the job of a script's `snakemake` object. Yields whether there is anything to do."""
        if "code" not in job.params.keys():  # noqa: SIM118 (`in` looks at the values)
            yield True
            return
        first, training = job.output[0], is_training(job.output)
        shared = self.is_cached(first)
        self.path(first).parent.mkdir(parents=True, exist_ok=True)
        # Another run may have made an entry of the cache since this one was planned, or be making it now.
        with FileLock(f"{self.path(first)}.lock") if shared else nullcontext():
            given = {
                "params": describe_params(job.params),
                "source": job.params.get("source"),
                "inputs": [self.describe_input(file, training) for file in job_inputs(job)],
            }
            if shared:
                if (given | {"outputs": describe_outputs(job.output)}).items() <= self.read(first).items():
                    yield False
                    return
                if Path(first).name == CATEGORY_FILE:
                    shutil.rmtree(Path(first).parent, ignore_errors=True)
            if training:  # What a killed job leaves is then known to be no finished model.
                self.write(first, given | {"outputs": None})
            yield True
            self.write(first, given | {"outputs": describe_outputs(job.output)})


@cache
def version() -> str:
    return metadata.version("pointdrift")


def is_training(outputs: Any) -> bool:
    return outputs.get("model") is not None


def job_inputs(job: Any) -> list[str]:
    """Without the file by whose date `reruns` starts the job."""
    return [file for file in job.input if file != job.input.get("outdated")]


def describe_params(params: Mapping[str, Any]) -> Json:
    """As JSON, in which a `Path` stands for its content."""

    def plain(value: Any) -> Any:
        return digest(value) if isinstance(value, Path) else dataclasses.asdict(value)

    kept = {name: value for name, value in params.items() if name not in _CIRCUMSTANCES}
    return json.loads(json.dumps(kept, default=plain))


def describe_outputs(files: Iterable[StrPath]) -> list[str | None]:
    return [digest(file) for file in files]


def digest(file: StrPath) -> str | None:
    """Of a file, or of a folder's visible files and their names. None if it does not exist."""
    path = Path(file)
    if not path.exists():
        return None
    if path.name == "run.json":  # Every run adds to it, which is no reason to redo anything.
        from pointdrift.workflow.provenance import latest_settings

        return _of_json(latest_settings(path))
    if path.name == CATEGORY_FILE:
        path = path.parent
    if not path.is_dir():
        return _file_digest(path)
    members = {found.relative_to(path).as_posix(): found for found in path.rglob("[!.]*") if found.is_file()}
    return _of_json({name: _file_digest(found) for name, found in members.items()})


def _points_digest(entry: Path, training: bool) -> str | None:
    """Of an entry of the cache, without the names and remarks that must not retrain a model."""
    if entry.suffix == ".parquet":
        from pointdrift.parquet import read_parquet

        return hashlib.sha256(read_parquet(entry)[0].to_numpy().tobytes()).hexdigest()
    if training:
        return _of_json([digest(entry.with_name("train.npy")), json.loads(entry.read_bytes())["up"]])
    return digest(entry)


def _file_digest(path: Path) -> str:
    """A large file is read again only after it was written, moved or touched."""
    state = path.stat()
    key = _of_json([str(path.absolute()), state.st_size, state.st_mtime_ns, state.st_ctime_ns])
    known = _KNOWN_DIGESTS / key if state.st_size > _LARGE_BYTES else None
    if known and known.exists():
        return known.read_text()
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if known:
        with suppress(InputError):  # In a folder that cannot be written, it is read each time.
            write_text(known, found)
    return found


def _of_json(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
