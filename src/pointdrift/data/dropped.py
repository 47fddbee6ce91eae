"""What is left out of a set of clouds is mentioned once, not once per file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pointdrift.data.names import listed
from pointdrift.runtime.progress import log

_COUNTS: ContextVar[Counter[str] | None] = ContextVar("dropped", default=None)


def note_dropped(things: Iterable[str], count: int = 0) -> None:
    if things := dict.fromkeys(things, count):
        with noting_dropped("A cloud"):
            _COUNTS.get().update(things)  # type: ignore[union-attr]


@contextmanager
def noting_dropped(where: object = None) -> Iterator[list[str]]:
    """The outermost block's list gets one sentence, if anything is dropped. With `where`, it is logged."""
    counts, sentences = Counter[str](), list[str]()
    token = _COUNTS.set(counts if (outer := _COUNTS.get()) is None else outer)
    try:
        yield sentences
    finally:
        _COUNTS.reset(token)
    if things := [f"{count:,} {thing}" if count else thing for thing, count in counts.most_common()]:
        sentences.append(f"Left out: {listed(things, 12)}.")
        if where:
            log.warning("%s: %s", where, *sentences)
