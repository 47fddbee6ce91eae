"""Progress on long work: a bar on a terminal, and an occasional line in a log or a workflow job."""

import logging
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

log = logging.getLogger("pointdrift")
#: Seconds before the first line, and between later ones.
_FIRST_LINE, _NEXT_LINE = 5, 20


class _Bar(tqdm):
    """tqdm's own lock starts a process, which complains of a leak after Ctrl-C."""


_Bar.set_lock(threading.RLock())


class _Lines:
    due = 0.0

    def write(self, text: str) -> None:
        if text.strip() and time.monotonic() >= self.due:
            self.due = time.monotonic() + _NEXT_LINE
            if log.handlers:
                log.info(text.strip())
            else:
                print(text.strip(), file=sys.stderr, flush=True)


def progress(items: Iterable[Any] | None = None, *, what: str, **options: Any) -> tqdm:
    """A tqdm that stays silent on quick work. `options` are tqdm's, such as `total`."""
    if not log.handlers and sys.stderr.isatty():  # Jobs share a terminal, where bars would overwrite others.
        return _Bar(items, what, delay=1, leave=False, **options)
    layout = "{desc}: {percentage:.0f}%, {remaining} left{postfix}"
    options |= {"bar_format": layout, "position": 0}  # Nested bars would move the cursor.
    return _Bar(items, what, file=_Lines(), delay=_FIRST_LINE, mininterval=1, **options)
