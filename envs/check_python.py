"""Fails with the reason if this Python has no wheels of the pins. Old Pythons must parse this file."""

import platform
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 14)
SYSTEMS = [("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")]
OLDEST_GLIBC = (2, 28)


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
    return None


if __name__ == "__main__":
    sys.exit(objection())
