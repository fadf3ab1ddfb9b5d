"""CSV and .npz files as users save them."""

import numpy as np
import pytest

from complabel.data import store
from complabel.data.catalogue import Facts

PLAIN = "width,height,label\n1.5,2,NA\n1234.25,-4,01\n5,0.001,Crème\n"
SEMICOLONS = PLAIN.replace(",", ";").replace(".", ",")
SAVED = {
    "plain": PLAIN.encode(),
    "utf-8 with BOM": PLAIN.encode("utf-8-sig"),
    "latin-1": PLAIN.encode("latin-1"),
    "utf-16 with tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "windows": PLAIN.replace("\n", "\r\n").encode(),
    "old mac": PLAIN.replace("\n", "\r").encode(),
    "decimal commas": SEMICOLONS.encode(),
    "thousands points": SEMICOLONS.replace("1234", "1.234").encode(),
    "thousands commas": PLAIN.replace("1234.25", '"1,234.25"').encode(),
    "quoted decimal commas": "".join(f'"{line}"\n' for line in SEMICOLONS.split())
    .replace(";", '","')
    .encode(),
    "spaces between": PLAIN.replace(",", "   ").encode(),
    "stray spaces": PLAIN.replace(",", " , ").replace("\n", " \n").encode(),
    "title rows": ("One label for each of my many plants\nlabel,,\n\n" + PLAIN).encode(),
    "empty rows": PLAIN.replace("\n", "\n,,\n\n").encode(),
    "empty columns": PLAIN.replace("\n", ",,\n").encode(),
    "letter case": PLAIN.replace("label", "LABEL").encode(),
    "header again": PLAIN.replace("NA\n", "NA\nwidth,height,label\n").encode(),
    "row names": "".join(f"{row or ''},{line}\n" for row, line in enumerate(PLAIN.split())).encode(),
}


@pytest.fixture
def csv(tmp_path):
    def save(content):
        (tmp_path / "mine.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return {"source": "csv", "path": str(tmp_path / "mine.csv"), "target": "label"}

    return save


@pytest.fixture
def npz(tmp_path):
    def save(**arrays):
        np.savez(tmp_path / "mine.npz", **arrays)
        return {"source": "npz", "path": str(tmp_path / "mine.npz")}

    return save


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_rows(form, csv, fetched):
    dataset = fetched(csv(SAVED[form]))
    assert np.array_equal(dataset.features, np.float32([[1.5, 2], [1234.25, -4], [5, 0.001]]))
    assert [dataset.class_names[label] for label in dataset.labels] == ["NA", "01", "Crème"]


def test_numbers_as_class_names_keep_their_spelling_and_sort_by_value(csv):
    facts = store.facts(csv("label,x\n10,1\n9,1\n01,1\n1,1\n9,2\n"))
    assert facts == Facts(1, {"01": 1, "1": 1, "9": 2, "10": 1}, None)
    assert list(facts.train_counts) == ["01", "1", "9", "10"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *[
            (PLAIN.replace("-4", cell), "line 3, column 2 (height): expected a finite number")
            for cell in ("", "tall", "nan", "inf", "1e39", "1_0", "-")
        ],
        ("Title\n\n" + PLAIN.replace("-4", "?"), "line 5, column 2"),
        (PLAIN.replace(",01\n", ",\n"), "line 3, column 3 (label): the class is missing"),
        (PLAIN.replace("1.5", "1,5"), "line 2, column 4: 'NA' has no column name"),
        (PLAIN.replace("NA", '"NA'), "line 2, column 3 (label): the class spans lines"),
        (SEMICOLONS.replace("0,001", "0.001"), "line 4, column 2 (height): expected a finite number"),
        ("x;label\n1,234;a\n7;b\n", "line 2, column 1 (x): '1,234' could be 1234 or 1.234"),
        (PLAIN.replace("label", "kind"), "named 'label'; the header seems to be: width, height, kind"),
        (PLAIN.replace("width", "label"), "columns 1 and 3 are both named"),
        (PLAIN + "1240.75,-1.999,Total\n", "line 5 ('Total') holds the sums"),
        ("width,label\n", "no rows"),
        ("", "expected a header"),
        (b"PK\x03\x04\x14\x00\x00\x00", "not a text file"),
    ],
)
def test_a_fault_in_a_csv_file_is_located(content, message, csv, refusal):
    found = refusal(csv(content))
    assert message in found and "mine.csv" in found


def test_npz_with_a_split_and_images(npz, fetched):
    images = np.arange(12).reshape(3, 2, 2)
    source = npz(X=images[:2], y=np.array([10.0, 2.0]), x_test=images[2:], y_test=np.array([[2]]))
    assert fetched(source).features.tolist() == images.reshape(3, 4).tolist()
    assert store.facts(source) == Facts(4, {"2": 1, "10": 1}, {"2": 1, "10": 0})


def test_npz_without_a_split(npz):
    assert store.facts(npz(X=np.eye(2), y=np.array([b"cat", b"dog"]))) == Facts(2, {"cat": 1, "dog": 1}, None)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": np.eye(2), "y": [0, 1]}, "expected an array X, found: data, y"),
        ({"X": np.eye(2), "y": [0, 1], "X_test": np.eye(2)}, "expected an array y_test"),
        ({"X": np.eye(2), "y": [0, 1], "X_test": np.eye(1), "y_test": [0]}, "X_test has 1"),
        ({"X": np.eye(2), "y": [0]}, "one label for each of 2 rows"),
        ({"X": [1, 2], "y": [0, 1]}, "rows by features"),
        ({"X": [[1, 2], [np.nan, 4]], "y": [0, 1]}, "X[1, 0] is nan"),
        ({"X": np.eye(2), "y": [0, np.nan]}, "y[1] is nan"),
        ({"X": np.eye(2), "y": np.array(["a", "b"], object)}, "pickle"),
    ],
)
def test_a_fault_in_an_npz_file_is_named(arrays, message, npz, refusal):
    found = refusal(npz(**arrays))
    assert message in found and "mine.npz" in found


def test_another_kind_of_file_is_not_taken_for_npz(csv, refusal):
    assert "not written by numpy.savez" in refusal({"source": "npz", "path": csv(PLAIN)["path"]})
