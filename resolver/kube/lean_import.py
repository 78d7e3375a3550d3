"""Lets kubernetes_asyncio be imported without its generated models, none of which is used here."""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

_PACKAGE = "kubernetes_asyncio"
# The names that are taken from the client package itself, and their modules.
_EXPORTS = {"ApiClient": "api_client", "Configuration": "configuration"}


def skip_generated_models() -> None:
    """Save a third of the idle process's memory, and of its start-up time.

    The packages' `__init__` files do nothing but import everything below them, so they are
    registered without being run. That holds for the whole process: only an entry point may call
    this. It is why the dependency has an upper bound.
    """
    if _PACKAGE in sys.modules:
        return
    for name in (_PACKAGE, f"{_PACKAGE}.client", f"{_PACKAGE}.client.models"):
        spec = find_spec(name)
        assert spec is not None
        sys.modules[name] = module_from_spec(spec)
    vars(sys.modules[f"{_PACKAGE}.client"])["__getattr__"] = _export


def _export(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(name)
    return getattr(import_module(f"{_PACKAGE}.client.{_EXPORTS[name]}"), name)
