"""Programs from conda-forge, installed once for all homes."""

import asyncio
import contextlib
import fcntl
import logging
import os
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from ...core.errors import DwellError

log = logging.getLogger(__name__)


def programs(package: str, major_version: int, remedy: str = "Check the network.") -> Path:
    """The folder that holds the package's programs."""
    cache = platformdirs.user_cache_path("dwell", use_site_for_root=True)
    prefix = cache / f"{package}-{major_version}"
    installed = prefix / ".installed"
    if not installed.exists():
        # Whatever root's umask, an unprivileged account must be able to run these.
        umask = os.umask(0o022)
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with exclusive(cache / "install.lock"):
                if not installed.exists():
                    log.info("Installing %s %s into %s", package, major_version, prefix)
                    asyncio.run(_install(f"{package} {major_version}.*", prefix, cache, remedy))
                    installed.touch()
        finally:
            os.umask(umask)
    return prefix / "bin"


@contextlib.contextmanager
def exclusive(lock_file: Path) -> Iterator[None]:
    with lock_file.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


async def _install(wanted: str, prefix: Path, cache: Path, remedy: str) -> None:
    import rattler

    try:
        packages = await rattler.solve(
            ["conda-forge"],
            [wanted],
            gateway=rattler.Gateway(cache_dir=cache / "channel"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(packages, prefix, cache_dir=cache / "packages", show_progress=False)
    except Exception as error:  # rattler's errors share no base class
        raise DwellError(
            f"{wanted} could not be installed from conda-forge ({error}). {remedy}"
        ) from error
