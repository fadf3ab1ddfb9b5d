import csv
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from complabel.cli import main

FIXTURES = Path(__file__).parent / "fixtures"


class Shell:
    """Runs commands in this process, in the test's own folder."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line):
        status, printed = main(shlex.split(line)), self._capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    def json(self, line):
        return json.loads(self(f"{line} --json"))

    def refusal(self, line):
        """The one line of a command that fails and changes no file."""
        Path("out").write_text("precious")
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        status, printed = main(shlex.split(line)), self._capsys.readouterr()
        assert (status, printed.out) == (1, "")
        assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
        (message,) = printed.err.splitlines()
        return message

    @staticmethod
    def write(name, rows):
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)

    @staticmethod
    def read(name):
        with Path(name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """The folder starts with pets.model, saved in format 1, and pets.csv, which it has not seen."""
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("complabel.tables.progress.DELAY_SECONDS", 600)
    return Shell(capsys)


@pytest.fixture
def blobs():
    """Makes rows of well separated classes, each with its class and one uniform complementary label."""

    def make(count, classes=("ant", "bee", "cow"), seed=0):
        rng, rows = np.random.default_rng(seed), []
        for true in rng.integers(len(classes), size=count):
            angle = 2 * np.pi * true / len(classes)
            x, y = rng.normal([5 * np.cos(angle), 5 * np.sin(angle)]).round(5)
            wrong = (true + rng.integers(1, len(classes))) % len(classes)
            rows.append({"x": x, "y": y, "class": classes[true], "not": classes[wrong]})
        return rows

    return make
