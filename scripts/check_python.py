"""Exits with the reason if onrecord's libraries have no builds for the Python that runs this.

The Makefile chooses its Python with it, so it must also run on ones that are too old.
"""

import platform
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 14)


def problem(python, system, machine, release, *, free_threaded=False):
    """`release` is the version of macOS, or on Linux that of glibc, which may be empty."""
    version = tuple(int(part) for part in release.split(".")[:2] if part.isdigit())
    if system == "darwin" and machine != "arm64":
        return (
            "onrecord does not install on an Intel Mac, or with an Intel Python under Rosetta. "
            "Use a Python for Apple silicon, or Docker: see docs/production.md."
        )
    if system == "darwin" and version < (14,):
        return f"onrecord needs macOS 14 or newer, and this is {release}."
    if system == "linux" and (machine not in ("x86_64", "aarch64") or version < (2, 28)):
        return "On Linux, onrecord needs x86-64 or 64-bit Arm, and glibc 2.28 or newer (not musl)."
    if free_threaded or not OLDEST <= python <= NEWEST:
        found = "{}.{}{}".format(*python, " (free-threaded)" if free_threaded else "")
        return (
            "onrecord needs Python {}.{} to {}.{}, and found {}. ".format(*OLDEST, *NEWEST, found)
            + "Install one, or name it: make PYTHON=/path/to/python3.13"
        )
    return None


if __name__ == "__main__":
    sys.exit(
        problem(
            sys.version_info[:2],
            sys.platform,
            platform.machine(),
            platform.mac_ver()[0] or platform.libc_ver()[1],
            free_threaded=bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
        )
    )
