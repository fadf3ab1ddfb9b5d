import pytest

from complabel.data import csv_file


@pytest.mark.parametrize(
    ("encoding", "other"), [("utf-8", "−0.43"), ("utf-8", "5 €"), ("cp1252", "5 €"), ("utf-16", "−0.43")]
)
def test_class_names_survive_in_a_file_that_is_mostly_numbers(tmp_path, encoding, other):
    names = ["cat", "dog", "Émeu", other]
    rows = [f"{row / 7:.2f},{row % 9}.5,{names[row % 4]}" for row in range(60)]
    path = tmp_path / "animals.csv"
    path.write_text("\n".join(["size,weight,kind", *rows]), encoding=encoding)
    assert set(csv_file.read(path, "kind").class_names) == set(names)
