import subprocess
import sys

import pytest
import yaml
from snakemake.cli import get_argument_parser

import running
from complabel.cli.command import snakemake_arguments

DEMO = running.ROOT / "config/demo.yaml"


def parsed(*given, demo=False):
    return get_argument_parser().parse_args(snakemake_arguments(given, demo))


def complabel(folder, *arguments, flags=()):
    command = [sys.executable, *flags, "-m", "complabel", *arguments]
    environment = {"PYTHONPATH": str(running.ROOT / "src"), "PATH": "/usr/bin:/bin", "HOME": str(folder)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")


def test_help_shows_examples_and_imports_nothing_heavy(tmp_path):
    done = complabel(tmp_path, "--help", flags=["-X", "importtime"])
    assert "complabel reproduce --cores 2 --demo" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "complabel.cli" in imported
    assert not imported & {"torch", "numba", "numpy", "snakemake"}


def test_the_demo_does_not_swallow_a_target():
    options = parsed("demo2", "--cores", "2", demo=True)
    assert (list(options.targets), options.configfile) == (["demo2"], [DEMO])


@pytest.mark.parametrize("given", [["--configfile", "a"], ["--configfile=a"], ["--configfiles", "a"]])
def test_a_users_configuration_overrides_the_demo(given):
    assert [str(path) for path in parsed(*given, demo=True).configfile] == [str(DEMO), "a"]


def test_a_profile_is_the_bundled_one_unless_the_folder_has_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundled = [str(running.ROOT / "profiles/slurm")]
    assert parsed("--profile", "slurm").profile == parsed("--profile=slurm").profile == bundled
    assert parsed("--profile", "site").profile == ["site"]
    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm/config.yaml").touch()
    assert parsed("--profile", "slurm").profile == ["slurm"]


def test_the_demo_prints_its_tables_but_not_after_a_failure(tmp_path):
    small = {"run": ["demo3"], "training": {"steps": 20}, "experiments": {"demo3": {"methods": ["cl"]}}}
    (tmp_path / "small.yaml").write_text(yaml.safe_dump(small))
    arguments = ["reproduce", "--demo", "--cores", "2", "--configfile", "small.yaml"]
    done = complabel(tmp_path, *arguments)
    assert done.returncode == 0, done.stderr
    table = (tmp_path / "results/tables/demo3.md").read_text(encoding="utf-8")
    assert done.stdout.count(table) == complabel(tmp_path, *arguments).stdout.count(table) == 1

    failed = complabel(tmp_path, *arguments, "--config", "sead=1")
    assert failed.returncode == 1
    assert "sead" in failed.stderr
    assert table not in failed.stdout
