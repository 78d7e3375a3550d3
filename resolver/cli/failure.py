"""How a command fails: one line that names the cause, and an exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from resolver.kube.errors import ConfigError
from resolver.model.errors import NotFound, ResolverError


class Failure(Exception):
    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except (Failure, ConfigError, ResolverError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        status = 1 if isinstance(error, NotFound) else 2
        raise typer.Exit(error.status if isinstance(error, Failure) else status) from None


def printable(text: str) -> str:
    """Text from a cluster must not be able to move the cursor, or to fake a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
