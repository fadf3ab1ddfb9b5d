"""Fails with the reason if this Python cannot install the pins. Old Pythons must parse this file."""

import os
import platform
import shlex
import subprocess
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 14)
SYSTEMS = [("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")]
OLDEST_GLIBC = (2, 28)
OLDEST_MACOS = 14  # for torch
NEWEST_WITH_ALL_WHEELS = (3, 13)  # immutables, which Snakemake needs, has none for later ones


def objection():
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        return "it is Python " + platform.python_version() + ", and they need 3.11 to 3.14"
    if platform.python_implementation() != "CPython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "they need the standard build of CPython"
    system = platform.system(), platform.machine()
    if system not in SYSTEMS:
        return "it runs on " + " ".join(system) + ", and they need Linux (x86-64 or ARM) or Apple silicon"
    libc, version = platform.libc_ver()
    if system[0] == "Linux" and (libc != "glibc" or tuple(map(int, version.split("."))) < OLDEST_GLIBC):
        return (
            "its C library is " + (libc + " " + version if libc else "unknown") + ", and they need glibc 2.28"
        )
    macos = platform.mac_ver()[0]
    if system[0] == "Darwin" and int(macos.split(".")[0]) < OLDEST_MACOS:
        return "it runs on macOS " + macos + ", and they need macOS 14 or newer"
    if sys.version_info[:2] > NEWEST_WITH_ALL_WHEELS and not can_compile():
        return "on Python 3.14, the package immutables needs a C compiler and Python's headers"
    return None


def can_compile():
    """Try the compiler that pip would use on Python's main header."""
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")
    command = [*compiler, "-fsyntax-only", "-I", sysconfig.get_path("include"), "-x", "c", "-"]
    try:
        return subprocess.run(command, input=b"#include <Python.h>\n", capture_output=True).returncode == 0
    except OSError:
        return False


if __name__ == "__main__":
    sys.exit(objection())
