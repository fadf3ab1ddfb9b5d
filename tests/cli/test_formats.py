"""Other formats read as CSV does, and no row is dropped or shifted without a word."""

import csv
import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from cli.opened import features_in, fields_in, row_numbers_in
from complabel import ComplabelError, limits
from complabel.tables import notation
from complabel.tables.giveaways import looks_like_id

CSV = "size,when,not\n0.1,2020-01-31,Émeu\n,,ox\n0,x,Émeu\n"
RECORDS = [{"size": 0.1, "when": "2020-01-31", "not": "Émeu"}, {"not": "ox"}]
RECORDS.append({"not": "Émeu", "when": "x", "size": 0})
JSON_LINES = "".join(json.dumps(record) + "\n\n" for record in RECORDS)
ARFF = """% by nobody
@RELATION pets
@attribute 'size' REAL
@attribute when date "yyyy-MM-dd"
@attribute not {Émeu,ox}
@data
0.1,2020-01-31,Émeu
?,?,ox
{1 x}
"""
FORMS = {
    "gzip": gzip.compress(CSV.encode("cp1252")),
    "JSON Lines": JSON_LINES.encode(),
    "packed JSON Lines": gzip.compress(JSON_LINES.encode()),
    "JSON": json.dumps(RECORDS, indent=2).encode("utf-8-sig"),
    "ARFF": ARFF.encode("latin-1"),
}
TSV = "note\tx\tnot\n" + "".join(f"calm\t{at}.5\t{'ab'[at % 2]}\n" for at in range(80))


@pytest.fixture
def table(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "file"

    return save


def first_column(path):
    return features_in(path)[0]


@pytest.mark.parametrize("form", FORMS)
def test_each_format_gives_the_same_fields(table, form):
    assert fields_in(table(FORMS[form])) == [line.split(",") for line in CSV.splitlines()]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMS["gzip"][:-9], "damaged or cut short"),
        (JSON_LINES + '{"not": }', "line 7, character 9: it is not valid JSON"),
        (("x,not\n" + "1,кошка\n2,собака\n" * 20).encode("cp1251"), "its encoding is not UTF-8"),
        (JSON_LINES + "[1]", "row 7: expected a JSON object"),
        (ARFF + "1,x,100%\n", "row 10 of the ARFF file is damaged"),
        (ARFF.replace("@data", ""), "not a readable ARFF file"),
        (TSV.replace("calm\t9.5", '"shy\t9.5').replace("calm\t60.5", '12"\t60.5'), "line 11: .* to line 62"),
        (TSV.replace("calm\t9.5", '"shy\t9.5').replace("calm\t10.5", '12"\t10.5'), "line 11: .* to line 12"),
        (TSV.replace("calm\t70.5", "70.5"), r"row 72, column 3 \(not\): the row ends after 2 of 3"),
        ('x,not\n12",a\n1,"open\n', "line 3: a field runs to the end of the file"),
        ("1.5,2.5,not\n0.1,3,ox\n4,2,not\n", "seems to have no header"),
    ],
)
def test_faults_are_located(table, content, message):
    with pytest.raises(ComplabelError, match=message):
        fields_in(table(content))


def test_a_number_can_name_a_column_only_in_a_real_header(table):
    assert fields_in(table("0,1,2\n1,1,0.5\n"), "1")[0] == ["0", "1", "2"]
    with pytest.raises(ComplabelError, match="no header"):
        fields_in(table("1,0.25,7.5\n1,1,0.5\n"), "1")


def test_an_archive_that_unpacks_past_the_limit(table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(ComplabelError, match="limit of 1,000 bytes"):
        fields_in(table(gzip.compress(TSV.encode() * 9)))


def test_long_and_many_lined_remarks_are_read(table):
    remarks = ["word " * 40_000 + "end", ("line" * 25 + "\n") * 50_000 + "end", "hello, you\nthere, too"]
    rows = fields_in(table("x,note,not\n" + "".join(f'1,"{remark}",a\n' for remark in remarks)))
    assert [row[1] for row in rows[1:]] == remarks


def test_short_rows_are_refused_unless_all_end_at_one_column(table):
    with pytest.raises(ComplabelError, match=r"row 2, column 3 \(y\): the row ends after 2 of 3"):
        fields_in(table("not,x,y\na,1\nb,2,3\nb,4\n"))
    assert fields_in(table("not,x,y\na,1\nb,4\n"))[1:] == [["a", "1", ""], ["b", "4", ""]]


def test_a_row_need_not_reach_the_unnamed_columns(table):
    assert fields_in(table("not,x,\na,1\n,,\nb,2,\n")) == [["not", "x"], ["a", "1"], ["b", "2"]]


@pytest.mark.parametrize(
    ("odd", "rows"),
    [
        *((line, []) for line in ("", "   ", ",,", " , ,", ",", "x,n,not")),
        ("1.5,2,cat,", [["1.5", "2", "cat"]]),
        (' 1.5, "2,5", émeu ', [["1.5", "2,5", "émeu"]]),
        ('1.5,2,"a ""b"", c"', [["1.5", "2", 'a "b", c']]),
        ('1.5,2,12"', [["1.5", "2", '12"']]),
    ],
)
@pytest.mark.parametrize("at", [0, 100, 200])
def test_an_odd_line_anywhere_leaves_the_others_and_their_numbers(table, odd, rows, at):
    plain = [[f"{row / 8}", f"{row % 7}", "ox"] for row in range(200)]
    lines = list(map(",".join, plain))
    found = table("\r\n".join(["Title", "x,n,not", *lines[:at], odd, *lines[at:]]))
    assert fields_in(found)[1:] == plain[:at] + rows + plain[at:]
    assert row_numbers_in(found) == [line for line in range(3, 204) if rows or line != 3 + at]


def test_typed_files_keep_long_ids_and_leading_zeros(table):
    frame = pd.DataFrame({"id": pd.array([2**60 + 1, None]), "not": ["01", "1"]})
    lines = f'{{"id": {2**60 + 1}, "not": "01"}}\n{{"not": "1"}}'
    for source in (frame, frame.to_parquet(), lines):
        found = fields_in(source if source is frame else table(source))
        assert found[1:] == [[str(2**60 + 1), "01"], ["", "1"]]


def test_a_sparse_column_and_one_that_is_also_the_index_are_features(table):
    frame = pd.DataFrame({"x": [0.5, 0], "not": ["a", "b"]})
    assert first_column(frame.astype({"x": "Sparse[float]"})).values.tolist() == [0.5, 0]
    assert fields_in(table(frame.set_index("x", drop=False).to_parquet()))[0] == ["", "x", "not"]


def as_parquet(**columns):
    file = pa.BufferOutputStream()
    parquet.write_table(pa.table(columns), file)
    return file.getvalue().to_pybytes()


@pytest.mark.parametrize("kind", [pa.string_view(), pa.binary_view(), pa.large_string()])
def test_an_empty_row_is_skipped_whatever_type_holds_the_text(table, kind):
    found = table(as_parquet(x=[1, None, 2], **{"not": pa.array(["a", None, "b"], kind)}))
    assert fields_in(found)[1:] == [["1", "a"], ["2", "b"]]


def test_a_float32_class_keeps_the_name_that_released_models_have(table):
    found = table(as_parquet(x=[1, 2, 3, 4], **{"not": pa.array([0.1, 1e-7, 2, np.nan], pa.float32())}))
    assert [fields[1] for fields in fields_in(found)[1:]] == ["0.1", "1e-7", "2", ""]


def test_a_date_that_python_cannot_hold_is_named(table):
    with pytest.raises(ComplabelError, match="date value out of range"):
        fields_in(table(as_parquet(x=pa.array([10**15], pa.timestamp("ms")), **{"not": ["a"]})))


def test_numbers_too_large_for_a_feature_are_text_in_a_typed_file_too(table):
    for content in ("x,not\n1e+300,a\n", '{"x": 1e300, "not": "a"}'):
        assert first_column(table(content)).vocabulary == ("", "1e+300")


def test_a_field_past_the_limit(table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FIELD_BYTES", 1000)
    csv.field_size_limit(1000)  # every reading raises it to the limit again
    with pytest.raises(ComplabelError, match=r"line 2: field larger than field limit \(1000\)"):
        fields_in(table("x,not\n" + "1" * 5000 + ",a,\n"))


def test_json_values_may_change_their_type_late(table):
    values = [*range(1500), 2.5, 2**70, "\ud83d", None]
    found = table("".join(json.dumps({"x": value, "not": "a"}) + "\n" for value in values))
    assert [x for x, _ in fields_in(found)[1:]] == [*map(str, values[:-2]), "?", ""]


@pytest.mark.parametrize("name", [None, "sample"])
@pytest.mark.parametrize("index", [pd.Index([7, 3]), pd.RangeIndex(7, 2, -4)])
def test_the_index_of_a_frame_comes_first(table, index, name):
    found = table(pd.DataFrame({"x": [1, 2], "not": ["a", "b"]}, index.rename(name)).to_parquet())
    assert fields_in(found) == [[name or "", "x", "not"], ["7", "1", "a"], ["3", "2", "b"]]


@pytest.mark.parametrize(
    ("field", "entries"),
    [
        *((text, ["a, b", "é"]) for text in ("['a, b', 'é']", '["a, b","\\u00e9"]', "['a, b' 'é']")),
        *((text, ["a", "b"]) for text in ("('a', 'b')", "{'a', 'b'}", '{"choices": ["a", "b"]}')),
        ("[ 1.  -2e-3\n nan]", ["1.", "-2e-3", "nan"]),
        ("[]", []),
        *((text, None) for text in ("[unknown]", "(0, 5)", "[0, 5)", "['a'", "[1-2]")),
    ],
)
def test_lists_in_a_field(field, entries):
    assert notation.entries(field) == entries


def test_a_column_of_lists_gives_its_numbers(table):
    frame = pd.DataFrame({"v": [[0.5, 2], None, [3, None]], "not": list("aba")})
    for content in (
        frame.to_parquet(),
        frame.to_csv(index=False),
        frame.to_json(orient="records", lines=True),
    ):
        np.testing.assert_array_equal(
            first_column(table(content)).values, [[0.5, 2], [np.nan] * 2, [3, np.nan]]
        )
    with pytest.raises(
        ComplabelError, match=r"row 32, column 1 \(v\): expected a list of 2 numbers, found 1"
    ):
        first_column(table("v;not\n" + "[1, 2];a\n" * 30 + "[1];b\n"))


def test_codes_of_which_most_are_numbers_are_text(table):
    tickets = [f"{'' if at % 5 else 'B/7 '}{1000 + at}" for at in range(100)]
    column = first_column(table("ticket,not\n" + "".join(f"{ticket},a\n" for ticket in tickets)))
    assert [column.vocabulary[code] for code in column.values] == tickets


SHUFFLED = np.random.default_rng(0).permutation(400)


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        *((name, SHUFFLED, True) for name in ("id", "ItemId", "itemID", "HITId", "ID_user", "row", "No.")),
        ("item_id", SHUFFLED // 10, True),
        ("_input_hash", SHUFFLED * -1e6, True),
        *((name, 1_000_000 + 997 * SHUFFLED, name == "ticket") for name in ("ticket", "price")),
        ("invoice", 2_024_000_000 + SHUFFLED, True),
        ("row number", SHUFFLED, True),
        ("cell number", np.sort(SHUFFLED * 7 % 300), False),
        ("anything", np.arange(400), True),
        *((name, SHUFFLED, False) for name in ("humid", "Acid", "width")),
        ("uv_index", SHUFFLED % 11, False),
        ("heat index", SHUFFLED / 7, False),
        ("shop_id", SHUFFLED % 3, False),
    ],
)
def test_ids_are_told_from_features(name, values, is_id):
    assert looks_like_id(name, values.astype(np.float32)) == is_id
