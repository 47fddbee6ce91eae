"""Progress on long work: a bar on a terminal, an occasional line in a workflow job."""

import logging
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

log = logging.getLogger("pointdrift")


class _Lines:
    def write(self, text: str) -> None:
        if text.strip():
            log.info(text.strip())


def progress(items: Iterable[Any] | None = None, *, what: str, **options: Any) -> tqdm:
    """A tqdm that stays silent on quick work. `options` are tqdm's, such as `total`."""
    if log.handlers:  # Jobs share one terminal, where their bars would overwrite each other.
        layout = "{desc}: {percentage:.0f}%, {remaining} left{postfix}"
        options |= {"bar_format": layout, "position": 0}  # Nested bars would move the cursor.
        return tqdm(items, what, file=_Lines(), delay=20, mininterval=20, **options)
    return tqdm(items, what, disable=None, delay=1, leave=False, **options)
