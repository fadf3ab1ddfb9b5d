"""What a user gives beside the data: YAML as it was typed, and code with the files that it imports."""

import pytest

from complabel.config import typed_yaml
from complabel.config.schema import Config
from complabel.errors import ComplabelError
from complabel.keys import user_code_digest


def test_text_stays_as_typed_and_other_values_keep_their_types():
    text = """
    seed: &both 010
    mirror: null
    run: no
    training: {class_factor: no, learning_rate: 1.10}
    experiments:
      01:
        title: *both
        settings:
          - &first {classes: [no, yes, 01, 1.10, 1e3, 12:30, 2017-12-04, True], train: 40}
          - {<<: *first, label: 1.0}
    """
    classes = ["no", "yes", "01", "1.10", "1e3", "12:30", "2017-12-04", "True"]
    first = {"classes": classes, "train": 40}
    assert typed_yaml.load(text, Config) == {
        "seed": 8,
        "mirror": None,
        "run": "no",
        "training": {"class_factor": False, "learning_rate": 1.1},
        "experiments": {"01": {"title": "010", "settings": [first, first | {"label": "1.0"}]}},
    }


def test_a_key_that_stands_twice_is_refused_with_its_lines():
    text = "experiments:\n  mine:\n    training: {steps: 5}\n    trials: 2\n    training: {batch_size: 9}"
    with pytest.raises(ComplabelError, match="the key training stands twice, on lines 3 and 5"):
        typed_yaml.load(text, Config)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("line", "helper"),
    [
        ("import helper", "helper.py"),
        ("from helper import *", "helper.py"),
        ("def later():\n    from tools import deep", "tools/deep.py"),
        ("import tools.deep as deep", "tools/__init__.py"),
        ("import tools.deep", "tools/deeper.py"),
    ],
)
def test_editing_an_imported_file_changes_the_key(write, line, helper):
    write("mine.py", f"{line}\ndef loss(): pass\n")
    write("tools/deep.py", "import mine\nfrom . import deeper\n")  # a cycle, too
    write(helper, "SCALE = 1\n")
    first = user_code_digest(["mine:loss"], {})
    write(helper, "SCALE = 1  # a comment\n")
    write("unused.py", "SCALE = 2\n")
    assert user_code_digest(["mine:loss"], {}) == first
    write(helper, "SCALE = 2\n")
    assert user_code_digest(["mine:loss"], {}) != first


def test_libraries_in_the_working_folder_are_no_part_of_the_key(write, monkeypatch, tmp_path):
    write("mine.py", "import library\nimport complabel\ndef loss(): pass\n")
    first = user_code_digest(["mine:loss"], {})
    write(".venv/lib/site-packages/library.py", "VERSION = 2\n")
    write("src/complabel/__init__.py", "VERSION = 2\n")
    for folder in (".venv/lib/site-packages", "src"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    assert user_code_digest(["mine:loss"], {}) == first


def test_a_misspelt_function_and_a_broken_import_are_named(write):
    write("mine.py", "from math import exp\ndef squared(): pass\n")
    assert user_code_digest(["mine:exp"], {})
    with pytest.raises(ComplabelError, match=r"mine.py defines no sqared \(did you mean squared\?\)"):
        user_code_digest(["mine:sqared"], {})
    write("mine.py", "import helper\ndef squared(): pass\n")
    write("helper.py", "\ndef (")
    with pytest.raises(ComplabelError, match=r"helper.py, line 2"):
        user_code_digest(["mine:squared"], {})


def test_a_neighbour_on_the_python_path_is_followed(write, monkeypatch, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    monkeypatch.syspath_prepend(elsewhere)
    write(elsewhere / "far.py", "import neighbour\ndef loss(): pass\n")
    write(elsewhere / "neighbour.py", "SCALE = 1\n")
    first = user_code_digest(["far:loss"], {})
    write(elsewhere / "neighbour.py", "SCALE = 2\n")
    assert user_code_digest(["far:loss"], {}) != first


def test_packages_that_pip_put_into_a_folder_of_the_users_are_not_read(write):
    write("mine.py", "import sys\nsys.path.append('site')\nimport huge, helper\ndef loss(): pass\n")
    write("site/huge/__init__.py", "def (")
    write("site/huge-1.0.dist-info/RECORD", "huge/__init__.py,,\n")
    write("site/helper.py", "SCALE = 1\n")
    first = user_code_digest(["mine:loss"], {})
    write("site/helper.py", "SCALE = 2\n")
    assert user_code_digest(["mine:loss"], {}) != first
