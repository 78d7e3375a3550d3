"""How a command line names objects."""

from collections.abc import Iterator
from contextlib import contextmanager

from resolver.model.errors import BadRequest


def one_object(words: list[str]) -> tuple[str, str]:
    """As kubectl takes it: KIND/NAME or KIND NAME; and a bare name is a pod's."""
    parts = words[0].split("/") if len(words) == 1 else words
    if len(parts) > 2 or not all(parts):
        raise BadRequest("name one object, as NAME, KIND/NAME or KIND NAME; -n gives its namespace")
    return (parts[0], parts[1]) if len(parts) == 2 else ("pod", parts[0])


@contextmanager
def hinting() -> Iterator[None]:
    """Over HTTP a pod is NAMESPACE/NAME, so people type that here too."""
    from resolver.cluster.names import UnknownKind

    try:
        yield
    except UnknownKind as error:
        raise BadRequest(f"{error}. If it is a namespace, use -n") from None
