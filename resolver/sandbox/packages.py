"""Programs from conda-forge, installed once into the user's cache folder."""

import asyncio
import fcntl
import os
import platform
import re
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from resolver.sandbox.errors import SandboxUnavailable

Progress = Callable[[str], object]


def cache_directory() -> Path:
    if chosen := os.environ.get("KUBE_RESOLVER_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kube-resolver"


def install(*specs: str, progress: Progress | None = None) -> Path:
    """Return a folder that holds the programs of these packages, downloading them if need be.

    `progress` is told of each step, and turns on download bars where there is a terminal.
    """
    prefix = cache_directory() / "programs" / re.sub(r"[^\w.+=<>-]+", "_", "+".join(sorted(specs)))
    # Written last, so that an interrupted install is never taken for a whole one.
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"

    _check_machine()
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / f"{prefix.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _run_download(specs, prefix, progress)
                complete.touch()
    except Exception as error:  # rattler's errors share no base class.
        cause = " ".join(str(error).split())
        raise SandboxUnavailable(
            f"could not install {', '.join(specs)} from conda-forge ({cause}); "
            f"check the version, the network and that {cache_directory()} is writable"
        ) from error
    return prefix / "bin"


def _check_machine() -> None:
    machine = f"{platform.system()} {platform.machine()}"
    if machine != "Linux x86_64":
        raise SandboxUnavailable(
            f"the sandbox's programs are built for Linux x86_64, and this is {machine}; "
            "use a cluster of your own or a snapshot"
        )
    if find_spec("rattler") is None:
        raise SandboxUnavailable(
            "the sandbox extra is not installed; in a clone, run: pip install '.[sandbox]'"
        )


def _run_download(specs: Sequence[str], prefix: Path, progress: Progress | None) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # Event loops do not nest.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, _download(specs, prefix, progress)).result()
    return asyncio.run(_download(specs, prefix, progress))


async def _download(specs: Sequence[str], prefix: Path, progress: Progress | None) -> None:
    import rattler

    if progress:
        progress(f"Looking up {', '.join(specs)} on conda-forge")
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache_directory() / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    if progress:
        megabytes = sum(record.size or 0 for record in records) / 1e6
        progress(f"Downloading {megabytes:.0f} MB into {cache_directory()} (only this once)")
    await rattler.install(
        records,
        prefix,
        cache_dir=cache_directory() / "packages",
        show_progress=progress is not None,
    )
