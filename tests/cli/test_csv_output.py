"""The formula guard, which every CSV file that we write goes through."""

import csv
import io

import pytest

from complabel.files import NUMBER_OR_ID, csv_text, guarded, unguarded


@pytest.mark.parametrize(
    "field", ["=1+1", " =1", "\t=1", "+A1", "-", "-1+2", "@SUM(A1)", "-f()", "-a|b", "- 1"]
)
def test_formulas_get_an_apostrophe_that_reading_drops(field):
    assert guarded(field) == guarded(field, NUMBER_OR_ID) == "'" + field
    assert unguarded(guarded(field)) == field


@pytest.mark.parametrize(
    "field", ["", "-1", "+1.5", "-.5", "-1,5", "-1e-07", "-1,234.5", "a=b", "'tis", "-v0x", "--a_B"]
)
def test_numbers_and_other_text_stay(field):
    assert guarded(field, NUMBER_OR_ID) == unguarded(field) == field


def test_rows_read_back_whole():
    text = csv_text([["a,b", "c\rd"], ["=x", '"']])
    assert list(csv.reader(io.StringIO(text))) == [["a,b", "c\nd"], ["'=x", '"']]
