"""The processor and libraries that produced a record. Equal ones give equal numbers."""

import platform
import resource
import sys
from pathlib import Path


def describe_environment() -> dict[str, str]:
    """Name the processor, and the numerical libraries that this process has loaded."""
    libraries = [name for name in ("numpy", "numba", "llvmlite", "torch") if name in sys.modules]
    versions: dict[str, str] = {name: str(sys.modules[name].__version__) for name in libraries}
    return {"processor": processor(), "python": platform.python_version(), **versions}


def processor() -> str:
    try:
        lines = Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines()
    except OSError:
        return f"{platform.processor()} ({platform.machine()})"
    info = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    # Virtual machines often give one name to several generations.
    details = [f"{key} {info[key]}" for key in ("cpu family", "model", "CPU part") if key in info]
    details += [flag for flag in ("avx2", "avx512f") if flag in info.get("flags", "").split()]
    return f"{info.get('model name', platform.machine())} ({', '.join(details)})"


def peak_memory_mb() -> float:
    """Of this process. On Linux, getrusage would count the parent's memory too."""
    try:
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    except (OSError, IndexError):
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # in bytes on macOS
