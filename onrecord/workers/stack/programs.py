"""Server programs from conda-forge, installed into the user's cache folder without conda."""

import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from onrecord.errors import SettingsError, UnavailableError
from onrecord.settings import cache_folder
from onrecord.workers.stack.waiting import complete, exclusive, spinner

_PLATFORMS = {("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "x86_64"), ("darwin", "arm64")}


@dataclass(frozen=True)
class Program:
    """A self-contained executable in a conda-forge package."""

    package: str
    version: str
    executable: str


TEMPORAL = Program("temporalio-cli", "1.7.0", "temporal")
SEAWEEDFS = Program("seaweedfs", "4.18", "weed")


def install(program: Program) -> Path:
    """The path of the executable, which is downloaded first if it is not in the cache."""
    folder = cache_folder() / "programs" / f"{program.package}-{program.version}"
    executable = folder / "bin" / program.executable
    if executable.exists():
        return executable
    require_supported_platform()
    name = f"{program.package} {program.version}"
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(folder.parent / "lock"):
            if not executable.exists():
                with spinner(f"Installing {name} from conda-forge (once)"):
                    _install(program, folder)
    except Exception as error:  # Rattler's exceptions have no base class of their own.
        raise UnavailableError(
            f"Could not install {name} from conda-forge into {folder.parent}: {error}\n"
            "The first start needs the network and 1 GB of disk. Check both (HTTPS_PROXY and "
            "SSL_CERT_FILE are honoured), then run the command again."
        ) from error
    return executable


def require_supported_platform() -> None:
    if (sys.platform, platform.machine()) not in _PLATFORMS:
        raise SettingsError(
            f"The embedded stack runs on Linux and macOS (x86-64 and Arm), not on {sys.platform} "
            f"{platform.machine()}. On Windows use WSL; or name an existing Temporal and bucket "
            "(docs/installing.md)."
        )


def _install(program: Program, folder: Path) -> None:
    """The folder appears whole or not at all."""
    scratch = folder.with_name("partial")
    for leftover in (scratch, folder):  # From an interrupted install, or a cache cleaner.
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        complete(_download(program, scratch)).rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


async def _download(program: Program, scratch: Path) -> Path:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"{program.package} =={program.version}"],
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    prefix = scratch / "prefix"
    await rattler.install(
        records,
        prefix,
        cache_dir=scratch / "packages",
        execute_link_scripts=False,
        show_progress=False,
    )
    return prefix
