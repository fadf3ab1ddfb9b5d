"""The kernels' cache on disk, tried on a kernel that compiles in a moment."""

import numba
import pytest

from complabel.training.fused.compiling import kernel


def double(value):
    return 2 * value


def is_loaded():
    """As a new process would find it."""
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [is_loaded(), is_loaded()] == [False, True]
    (path,) = tmp_path.rglob("*.kernel")
    return path


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-50], lambda data: data[:900] + b"\0" * 64 + data[964:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_file_is_compiled_again(cached, damage):
    cached.write_bytes(damage(cached.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]


def test_another_processor_has_a_file_of_its_own(cached, monkeypatch):
    before = cached.read_bytes()
    monkeypatch.setattr("numba.core.codegen.JITCPUCodegen.magic_tuple", lambda _: ("another", "processor"))
    assert not is_loaded()
    (other,) = set(cached.parent.glob("*.kernel")) - {cached}
    assert cached.read_bytes() == before
    other.write_bytes(before)  # even a file that was swapped is not run
    assert not is_loaded()
