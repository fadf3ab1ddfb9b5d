"""The Makefile and its set-up script, with a stand-in for Python that records its calls."""

import os
import runpy
import shutil
import subprocess

import pytest

import running

PYTHON = """\
#!/bin/sh
printf '[%s]' "$@" >>calls && echo >>calls
case "$*" in
*check_python.py) [ ! -e unsuited ] || { echo it is Python 3.9.2 >&2 && exit 1; } ;;
"-m venv"*) mkdir -p "$3/bin" "$3/lib" && cp "$0" "$3/bin/python" ;;
*--requirement*) [ ! -e interrupted ] ;;
esac
"""


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "mon dépôt"
    shutil.copytree(running.ROOT / "envs", folder / "envs")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(running.ROOT / name, folder)
    (folder / "python").write_text(PYTHON)
    (folder / "python").chmod(0o755)
    return folder


def make(clone, *arguments):
    """The result, and the calls of Python. The make that runs these tests must not pass on its variables."""
    (clone / "calls").write_text("")
    command = ["make", f"PYTHON={clone / 'python'}", *arguments]
    done = subprocess.run(
        command, cwd=clone, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )
    return done, (clone / "calls").read_text()


def test_the_environment_is_installed_once_and_again_when_the_pins_change(clone):
    assert "[--editable]" in make(clone, "demo")[1]
    assert make(clone, "demo")[1] == "[-m][complabel][reproduce][--cores][all][--demo]\n"
    (clone / "envs/requirements.txt").write_text("numpy==2.0\n")
    assert "[--requirement]" in make(clone, "demo")[1]


def test_an_interrupted_installation_starts_afresh(clone):
    (clone / "interrupted").touch()
    done, calls = make(clone, "demo")
    assert done.returncode != 0
    assert "reproduce" not in calls
    (clone / "interrupted").unlink()
    (clone / ".venv/lib/half-written").touch()
    assert "[--editable]" in make(clone, "demo")[1]
    assert not (clone / ".venv/lib/half-written").exists()


def test_an_unsuited_python_is_refused_at_once_and_another_is_named(clone):
    (clone / "unsuited").touch()
    done, _ = make(clone, "demo")
    assert "cannot take the pinned packages: it is Python 3.9.2" in done.stderr
    assert "make demo PYTHON=python3.1" in done.stderr
    assert not (clone / ".venv").exists()


def mac(version):
    return {
        "platform.system": lambda: "Darwin",
        "platform.machine": lambda: "arm64",
        "platform.mac_ver": lambda: (version, ("", "", ""), "arm64"),
    }


def objection_with(changes):
    objection = runpy.run_path(running.ROOT / "envs/check_python.py")["objection"]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in changes.items():
            patch.setattr(name, value)
        return objection()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sys.version_info": (3, 10, 4)}, "need 3.11 to 3.14"),
        ({"sys.version_info": (3, 15, 0)}, "need 3.11 to 3.14"),
        ({"platform.python_implementation": lambda: "PyPy"}, "CPython"),
        ({"platform.system": lambda: "Darwin", "platform.machine": lambda: "x86_64"}, "on Darwin x86_64"),
        ({"platform.system": lambda: "Windows"}, "on Windows"),
        ({"platform.system": lambda: "Linux", "platform.libc_ver": lambda: ("", "")}, "glibc 2.28"),
        ({"platform.system": lambda: "Linux", "platform.libc_ver": lambda: ("glibc", "2.17")}, "glibc 2.17"),
        (mac("13.6.1"), "macOS 13.6.1, and they need macOS 14"),
    ],
)
def test_what_the_pins_do_not_cover(changes, reason):
    assert reason in objection_with(changes)


@pytest.mark.parametrize("changes", [{}, mac("14.0"), mac("26.1")])
def test_what_the_pins_cover(changes):
    assert objection_with(changes) is None


@pytest.mark.parametrize(("compiler", "works"), [("true", True), ("false", False), ("no-such-cc", False)])
def test_only_python_3_14_needs_a_compiler(compiler, works, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    assert objection_with({"sys.version_info": (3, 13, 0)}) is None
    reason = objection_with({"sys.version_info": (3, 14, 0)})
    assert reason is None if works else "C compiler and Python's headers" in reason


def test_a_mirror_arrives_as_one_argument(clone):
    assert "[--config][mirror=l'été 2017]\n" in make(clone, "tables", "MIRROR=l'été 2017")[1]
    assert "[--mirror][l'été 2017]\n" in make(clone, "verify", "MIRROR=l'été 2017")[1]
    assert "mirror" not in make(clone, "tables", "verify")[1]
