"""A column that trains on the true classes is shown, and compared with nothing."""

from dataclasses import replace

import pytest

from complabel.config.loading import shipped_config
from complabel.errors import ComplabelError
from complabel.experiments.records import write_record
from complabel.results import latex, markdown
from complabel.results.describe import presented
from complabel.results.figures import ranks_figure
from complabel.results.layout import Column, Row
from complabel.results.summary import summarise
from results.builders import caption_of, planned, record, run, styled, summary
from results.test_overall import CORRECT

ROWS = [Row("pen", "PEN", f"r{index}") for index in range(len(CORRECT))]
RIVALS = [Column(name.lower(), name, name) for name in "ABCD"]
TOP = Column("top", "Top", "Top", ceiling=True)


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """One table without a ceiling, and with one as its first column."""
    topped = [[[990, 995, 999], *setting] for setting in CORRECT]
    return (
        summary(tmp_path_factory.mktemp("without"), CORRECT, ROWS, columns=RIVALS),
        summary(tmp_path_factory.mktemp("with"), topped, ROWS, columns=[TOP, *RIVALS]),
    )


def test_it_changes_no_bold_and_no_p_value(both):
    without, topped = ([(c.bold, c.p_value, c.holm_p_value) for c in each.cells] for each in both)
    assert topped[::5] == [(False, None, None)] * 4
    del topped[::5]
    assert topped == without


def test_it_changes_no_rank_win_or_friedman_test(both):
    plain, shown = (styled(each, summary=["mean", "rank"], against="b", friedman=True) for each in both)
    without, topped = (latex.grid_of(each).totals for each in (plain, shown))
    assert {kind: texts[1:] for kind, texts in topped.items()} == without
    assert [texts[0] for texts in topped.values()] == ["99.5", "–", "–"]
    assert [text for text in caption_of(shown) if text not in caption_of(plain)] == [
        "Top is a ceiling: it trains on the true classes, and takes no part in boldface, tests or ranks."
    ]
    names = [[text.get_text() for text in ranks_figure(each).axes[0].texts] for each in both]
    assert names[0] == names[1] != []


def test_best_and_second_best_are_among_the_others(both):
    tex = latex.render(styled(both[1], emphasis="best", spread="none"))
    assert r"& 99.5 & \underline{\smash{71.0}\vphantom{0}} & \textbf{71.1} & 65.8 & 65.0 \\" in tex


def test_it_need_not_share_the_others_labels(tmp_path):
    table = planned(tmp_path, [[[9, 9], [1, 2], [5, 6]]], columns=[TOP, *RIVALS[:2]])
    runs = [replace(run(trial, 0.1, 9), digest="true classes") for trial in range(2)]
    write_record(tmp_path / "r0c0.jsonl", record("r0c0", runs))
    assert [cell.bold for cell in summarise(table, tmp_path).cells] == [False, False, True]


def test_a_table_of_ceilings_alone_has_no_bold(tmp_path):
    text = markdown.render(summary(tmp_path, [[[1, 2]]], columns=[TOP]))
    assert "Bold" not in text
    assert text.count("**") == 2  # around the table's name


@pytest.mark.parametrize(
    ("style", "message"),
    [({"against": "top"}, "top is a ceiling"), ({"friedman": True}, "not counting a ceiling")],
)
def test_a_style_that_would_compare_it_is_refused(both, style, message):
    table = replace(both[1].table, columns=[TOP, *RIVALS[:2]])
    with pytest.raises(ComplabelError, match=message):
        presented(shipped_config({"experiments": {"table3": {"latex": style}}}), table)
