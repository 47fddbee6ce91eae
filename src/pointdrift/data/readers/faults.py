"""Reading on past a bad file, so that one message lists them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from pointdrift.errors import InputError


class Faults:
    """Collects the InputErrors of its `noted` blocks, and raises them as one at its own end."""

    def __init__(self, where: object) -> None:
        self.where = where
        self.messages: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and len(self.messages) == 1:
            raise InputError(self.messages[0])
        if kind is None and self.messages:
            title = f"{self.where}: {len(self.messages):,} shapes cannot be read. Mend or remove each:"
            raise InputError("\n  ".join([title, *self.messages]))

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.messages.append(str(error))
