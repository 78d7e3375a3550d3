"""Read a file, a folder, standard input or a request body."""

import mmap
import os
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NoReturn

from resolver.snapshot.documents import documents
from resolver.snapshot.encoding import Buffer, to_utf8
from resolver.snapshot.errors import MAX_BYTES, MIB, InputError, NotKubernetes
from resolver.snapshot.manifests import DumpedObject, EmptyList, manifests

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")


def read_path(path: str) -> Iterator[DumpedObject | EmptyList]:
    """The objects in a file, in the manifest files below a folder, or on standard input (`-`)."""
    name = "standard input" if path == "-" else path
    try:
        if path == "-":
            yield from _read(_drain(sys.stdin.buffer), name)
        elif Path(path).is_dir():
            yield from _read_folder(Path(path))
        else:
            yield from _read(_load(Path(path)), name)
    except OSError as error:
        raise InputError(error.filename or name, error.strerror or "cannot be read") from None


def read_bytes(
    data: bytes, name: str, max_bytes: int = MAX_BYTES
) -> Iterator[DumpedObject | EmptyList]:
    """The objects in `data`, which errors and places call `name`."""
    return _read(data, name, max_bytes)


def _read(
    data: Buffer, name: str, max_bytes: int = MAX_BYTES, *, skip_others: bool = False
) -> Iterator[DumpedObject | EmptyList]:
    found = documents(to_utf8(data, name, max_bytes), name)
    first_two = list(islice(found, 2))
    if not first_two:
        raise NotKubernetes(name, "it is empty")
    for number, document in enumerate(chain(first_two, found), 1):
        place = f"{name}, document {number}" if len(first_two) > 1 else name
        try:
            yield from manifests(document, place)
        except NotKubernetes:
            if not skip_others:
                raise


def _read_folder(folder: Path) -> Iterator[DumpedObject | EmptyList]:
    empty = True
    for file in sorted(_manifest_files(folder)):
        try:
            for entry in _read(_load(file), str(file), skip_others=True):
                empty = False
                yield entry
        except NotKubernetes:
            continue
    if empty:
        raise InputError(str(folder), f"no Kubernetes objects in any {', '.join(_SUFFIXES)} file")


def _manifest_files(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> NoReturn:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        # Hidden entries are .git, macOS's `._` files, and a mounted ConfigMap's second copy.
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            file = Path(parent, name)
            wanted = name.lower().removesuffix(".gz").endswith(_SUFFIXES)
            if wanted and not name.startswith(".") and file.is_file():
                yield file


def _load(path: Path) -> Buffer:
    with path.open("rb") as file:
        # A mapped file takes only page cache, which the kernel can have back at any time.
        if os.fstat(file.fileno()).st_size > 16 * MIB:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return _drain(file)


def _drain(stream: BinaryIO) -> bytearray:
    """Read to the end, or until it is clear that the stream is over the limit."""
    data = bytearray()
    while len(data) <= MAX_BYTES and (chunk := stream.read(MIB)):
        data += chunk
    return data
