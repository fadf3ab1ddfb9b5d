"""Files with true labels, as users save them."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from complabel.data import store
from complabel.data.catalogue import Facts
from complabel.errors import ComplabelError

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


@pytest.mark.parametrize(
    ("encoding", "other"), [("utf-8", "−0.43"), ("utf-8", "5 €"), ("cp1252", "5 €"), ("utf-16", "−0.43")]
)
def test_class_names_survive_in_a_file_that_is_mostly_numbers(encoding, other, csv):
    names = ["cat", "dog", "Émeu", other]
    rows = [f"{row / 7:.2f},{row % 9}.5,{names[row % 4]}" for row in range(60)]
    source = csv("\n".join(["size,weight,label", *rows]).encode(encoding))
    assert set(store.facts(source).train_counts) == set(names)


def released_identity(source):
    content = hashlib.sha256(Path(source["path"]).read_bytes()).hexdigest()
    return hashlib.sha256(json.dumps([source["source"], content, source.get("target")]).encode()).hexdigest()


def test_spellings_of_one_class_are_merged_aloud_and_under_a_new_identity(csv, npz, fetched, capsys):
    names = ["cat", "Cat", "cat ", "dog"]
    text = "x,label\n" + "".join(f"{row * row}.5,{name}\n" for row, name in enumerate(names))
    for source in (csv(text), npz(X=np.eye(4), y=np.array(names))):
        assert store.facts(source).train_counts == {"cat": 3, "dog": 1}
        assert "'Cat' as 'cat'" in store.facts(source).notes[0]
        assert store.identity(source) != released_identity(source)
        assert fetched(source).labels.tolist() == [0, 0, 0, 1]
        assert "'Cat' as 'cat'" in capsys.readouterr().err
    apart = store.facts(csv(text) | {"classes": ["dog", "cat", "Cat"]})
    assert list(apart.train_counts.items()) == [("dog", 1), ("cat", 2), ("Cat", 1)]


def test_a_file_that_reads_as_before_keeps_its_identity_and_its_order_of_classes(csv, npz):
    for source in (csv(PLAIN.replace("NA", "ant")), npz(X=np.eye(3), y=np.array(["ant", "01", "Crème"]))):
        assert store.identity(source) == released_identity(source)
        assert list(store.facts(source).train_counts) == ["01", "Crème", "ant"]


def suspicious_table():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=400)
    return pd.DataFrame(
        {
            "ItemId": rng.permutation(400),
            "size": rng.normal(size=400),
            "legs": rng.integers(4, size=400),
            "wings": np.minimum(truth + rng.integers(2, size=400), 3),
            "code": (truth + 1) % 4,
            "answer": (truth + rng.integers(1, 4, size=400)) % 4,
            "crowd_label": rng.integers(4, size=400),
            "label": np.array(list("abcd"))[truth],
        }
    )


def test_ids_and_labels_never_become_features_in_silence(csv):
    source = csv(suspicious_table().to_csv(index=False))
    with pytest.raises(ComplabelError, match="give the class away: code, answer, crowd_label; list each"):
        store.facts(source)
    source |= {"measurements": ["Code", "answer", "crowd_label"]}
    (ids,) = store.facts(source).notes
    assert "Left out as ids: ItemId." in ids and store.facts(source).dim == 6
    assert store.facts(source | {"measurements": [*source["measurements"], "ItemId"]}).dim == 7
    cleaned = source | {"ignore": ["itemid", "code", "answer", "crowd_label"]}
    assert (store.facts(cleaned).dim, store.facts(cleaned).notes) == (3, ())
    assert store.identity(cleaned) != store.identity(source)


@pytest.mark.parametrize(("name", "rows_each"), [("file", 1), ("picture_id", 2)])
def test_text_ids_are_left_out_as_in_fit(csv, fetched, name, rows_each):
    table = suspicious_table()[["size", "label"]]
    source = csv(table.assign(**{name: [f"img{at // rows_each}" for at in range(400)]}).to_csv(index=False))
    assert np.array_equal(fetched(source).features[:, 0], table["size"].to_numpy(np.float32))
    assert store.facts(source).notes == (f"Left out as ids or text that seldom repeats: {name}.",)


def test_an_arrays_columns_go_by_their_numbers(npz):
    table = suspicious_table()
    source = npz(X=np.c_[np.arange(400), table["size"], table["code"]], y=table["label"].to_numpy(str))
    with pytest.raises(ComplabelError, match="give the class away: 2;"):
        store.facts(source)
    assert "Left out as ids: 0." in store.facts(source | {"ignore": ["2"]}).notes[0]
    assert store.facts(source | {"ignore": ["0", "2"]}).notes == ()


def test_in_parquet_the_index_is_no_feature_and_a_list_is_several(tmp_path, fetched):
    table = suspicious_table().set_index("ItemId")
    table[["size", "label"]].assign(embedding=table[["legs", "wings"]].to_numpy().tolist()).to_parquet(
        tmp_path / "mine.parquet"
    )
    dataset = fetched({"source": "parquet", "path": str(tmp_path / "mine.parquet"), "target": "label"})
    assert np.array_equal(dataset.features, table[["size", "legs", "wings"]].to_numpy(np.float32))


def test_a_tiny_class_an_untested_class_and_unused_arrays_are_pointed_out(npz):
    y = np.repeat([0, 1, 2], [30, 30, 1])
    x = np.random.default_rng(0).normal(size=(61, 2))
    unused, tiny, untested = store.facts(npz(X=x, y=y, X_test=-x[:2], y_test=[0, 2], candidates=y)).notes
    assert "not used: candidates" in unused
    assert "few or no rows" in tiny and tiny.endswith(": 2 (1).")
    assert "no test row" in untested and untested.endswith(": 1.")


def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path, refusal):
    empty = sparse.csr_array((1000, 1000))
    np.savez_compressed(tmp_path / "packed.npz", X=empty.toarray())
    sparse.save_npz(tmp_path / "sparse.npz", empty)
    io.savemat(tmp_path / "packed.mat", {"data": empty.toarray()}, do_compression=True)
    for name in ("packed.npz", "sparse.npz", "packed.mat"):
        assert "limits.unpacked_mb" in refusal(
            {"source": name[-3:], "path": str(tmp_path / name)}, unpacked_mb=3
        )


def test_numbers_as_class_names_keep_their_spelling_and_sort_by_value(csv):
    facts = store.facts(csv("label,x\n10,1\n9,1\n01,1\n1,1\n9,2\n"))
    assert facts == Facts(1, {"01": 1, "1": 1, "9": 2, "10": 1}, None)
    assert list(facts.train_counts) == ["01", "1", "9", "10"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *[
            (PLAIN.replace("-4", cell), "row 3, column 2 (height): expected a finite number")
            for cell in ("", "tall", "nan", "inf", "1e39", "1_0", "-")
        ],
        ("Title\n\n" + PLAIN.replace("-4", "?"), "row 5, column 2"),
        (PLAIN.replace(",01\n", ",\n"), "row 3, column 3 (label): the class is missing"),
        (PLAIN.replace("1.5", "1,5"), "row 2, column 4: 'NA' has no column name"),
        (PLAIN.replace("NA", '"NA'), "line 2: a field runs to the end of the file"),
        (PLAIN.replace("NA", '"N\nA"'), "row 2, column 3 (label): the class spans lines"),
        (SEMICOLONS.replace("0,001", "0.001"), "row 4, column 2 (height): expected a finite number"),
        ("x;label\n1,234;a\n7;b\n", "row 2, column 1 (x): '1,234' could be 1234 or 1.234"),
        (PLAIN.replace("label", "kind"), "named 'label'; the header seems to be: width, height, kind"),
        (PLAIN.replace("width", "label"), "columns 1 and 3 are both named"),
        (PLAIN + "1240.75,-1.999,Total\n", "row 5 holds the sums"),
        ("width,label\n", "no rows"),
        ("", "expected a header"),
        (b"\x89PNG\x14\x00\x00\x00\x81", "not a text file"),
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
        ({"X": np.eye(2), "y": [0, 1], "X_test": np.eye(1), "y_test": [0]}, "but the test rows 1"),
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


def test_a_coordinate_named_y_is_no_label(csv):
    table = suspicious_table()[["size", "label"]].assign(y=np.arange(400) * 7 % 50)
    assert store.facts(csv(table.to_csv(index=False))).dim == 2
