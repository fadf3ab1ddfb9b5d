import re

import pytest

from complabel.errors import ComplabelError
from complabel.results.summary import RowFacts, read_summary, summarise, write_summary
from results.builders import diverged, one_cell, planned, record, run, summary


def test_numbers_and_facts_come_from_the_records(tmp_path):
    result = summary(tmp_path, ordinary=144)
    first = result.cells[0]
    assert (first.accuracies, first.mean, first.std) == ([80.0, 81.0, 82.0], 81.0, 1.0)
    assert [cell.bold for cell in result.cells] == [False, True, True, True, True, True]
    assert result.rows == [RowFacts(16, 5, 719, 144, 200)] * 3


def test_the_tables_own_test_and_level_decide_bold(tmp_path):
    correct = [[[500, 700, 900], [490, 689, 891]]]
    for changes, bold in [({}, False), ({"test": "welch"}, True), ({"level": 0.001}, True)]:
        assert summary(tmp_path, correct, **changes).cells[1].bold == bold


def test_blocks_of_trials_are_joined_in_order_and_surplus_trials_ignored(tmp_path):
    late = record("late", [run(2, 0.1, 300), diverged(3, 0.1)])
    early = record("early", [run(1, 0.1, 200), run(0, 0.1, 100)])
    (cell,) = summarise(one_cell(tmp_path, late, early, trials=3), tmp_path).cells
    assert (cell.accuracies, cell.diverged) == ([10.0, 20.0, 30.0], 0)


@pytest.mark.parametrize(
    ("second", "problem"), [(2, "trial 1 is missing"), (0, "trial 0 appears more than once")]
)
def test_each_trial_must_appear_once(tmp_path, second, problem):
    table = one_cell(tmp_path, record("a", [run(0, 0.1, 1)]), record("b", [run(second, 0.1, 1)]), trials=2)
    with pytest.raises(ComplabelError, match=rf"{problem}.*a\.jsonl.*b\.jsonl"):
        summarise(table, tmp_path)


def test_a_table_that_lacks_a_cell_is_refused(tmp_path):
    table = planned(tmp_path)
    del table.cells[2]
    with pytest.raises(ComplabelError, match="does not list the records of each of its cells"):
        summarise(table, tmp_path)


def as_released(text):
    """The first release wrote no checksum, so its records get as far as the later checks."""
    return re.sub(r', "checksum": "\w+"', "", text)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda text: None, "cannot read"),
        (lambda text: "", "damaged"),
        (lambda text: text[:-30], "damaged"),
        (lambda text: "".join(text.splitlines(keepends=True)[:-1]), "not the 3 that were planned"),
        (lambda text: text.replace('"format": 1', '"format": 99'), "Upgrade"),
        (lambda text: text.replace("r1c1", "other"), "belongs to job other"),
        (lambda text: as_released(text).replace('"dim": 16', '"dim": 17'), "dim is 16 and 17"),
        (lambda text: as_released(text).replace("digest2", "other"), "trial 2 differs"),
        (lambda text: text.replace('"test_correct": 720', '"test_correct": 920'), "checksum"),
    ],
    ids=[
        "missing",
        "empty",
        "cut in a line",
        "cut at a line",
        "newer",
        "foreign",
        "other size",
        "unpaired",
        "edited",
    ],
)
def test_a_bad_record_is_named(tmp_path, damage, problem):
    table = planned(tmp_path)
    path = tmp_path / "r1c1.jsonl"
    text = damage(path.read_text())
    if text is None:
        path.unlink()
    else:
        path.write_text(text)
    with pytest.raises(ComplabelError, match=problem) as error:
        summarise(table, tmp_path)
    assert str(path) in str(error.value)


@pytest.mark.parametrize("correct", [[[[1, 2], [3, 5]]], [[[1], [3]]]], ids=["two trials", "one trial"])
def test_a_summary_survives_its_file(tmp_path, correct):
    original = summary(tmp_path, correct)
    write_summary(tmp_path / "summary.json", original)
    assert read_summary(tmp_path / "summary.json") == original


@pytest.mark.parametrize("text", [None, "", "[]", '{"format": 1}', '{"format": 99}'])
def test_a_bad_summary_is_named(tmp_path, text):
    path = tmp_path / "summary.json"
    if text is not None:
        path.write_text(text)
    with pytest.raises(ComplabelError, match=r"summary\.json"):
        read_summary(path)
