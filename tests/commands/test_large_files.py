"""Arrow splits the bulk of a large file, and must give exactly what the careful reader gives."""

import numpy as np
import pytest

from complabel.data.tabular import plain_blocks, reading
from complabel.data.tabular.columns import ColumnReader
from complabel.errors import ComplabelError

LINES = [f"{i / 8},{i % 7},{['cat', 'dog'][i % 2]}" for i in range(450)]
ODD_LINES = [
    *[
        "",
        "   ",
        ",,",
        " , ,",
        "x,n,pet",
        "1.5,2",
        "1.5,2,cat,4",
        "1.5,2,cat,",
        '1.5,2,"c,\nat"',
        '"1.5,2,cat',
    ],
    *(
        f"{number},2,cat"
        for number in ["", "NA", " 2.5 ", "+.5", "1e3", "1_0", "0x10", "inf", "nan", "1e39", "−1"]
    ),
    *["1.5,2, émeu ", "1.5,2,", "1.5,2.25,cat", "\ufeff1.5,2,cat"],
]


def outcome(path):
    try:
        table, numbers = reading.open_table(path, "pet"), []
        reader = ColumnReader(table, range(3))
        for block in reading.blocks(table):
            reader.add(block)
            numbers += block.rows
        return numbers, table.notes, [(each.values, each.vocabulary) for each in reader.finish()]
    except ComplabelError as error:
        return str(error)


@pytest.mark.parametrize("at", [50, 100, 300, 450])
@pytest.mark.parametrize("odd", ODD_LINES)
def test_an_odd_line_anywhere_reads_the_same(odd, at, tmp_path, monkeypatch):
    path = tmp_path / "rows.csv"
    path.write_text("\r\n".join(["Title", "x,n,pet", *LINES[:at], odd, *LINES[at:]]), encoding="utf-8")
    monkeypatch.setattr(reading, "FIRST_BLOCK_FIELDS", 1)
    monkeypatch.setattr(plain_blocks, "PLAIN_BLOCK_FIELDS", 1)
    quick = outcome(path)
    monkeypatch.setattr(plain_blocks, "_columns", lambda *_: None)
    np.testing.assert_equal(quick, outcome(path))


def test_plain_lines_are_left_to_arrow(tmp_path, monkeypatch):
    (tmp_path / "rows.csv").write_text("\n".join(["x,n,pet", *LINES]))
    monkeypatch.setattr(reading, "FIRST_BLOCK_FIELDS", 1)
    _, rest = reading.blocks(reading.open_table(tmp_path / "rows.csv", "pet"))
    assert rest.rows == range(102, 452)
    assert rest.columns[0].numbers().tolist() == [i / 8 for i in range(100, 450)]
