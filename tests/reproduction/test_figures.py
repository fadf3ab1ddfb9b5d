"""The figures that no report shows."""

from functools import partial

import numpy as np

from complabel.methods.registry import CURVE_COLUMNS
from complabel.results.describe import table_of
from complabel.results.figures import learning_figure, write_figure
from reproduction.made_up import paper_plan


def test_each_setting_gets_three_panels_with_a_line_for_each_trial(tmp_path):
    table = table_of(paper_plan(), "table2")
    points = [dict(zip(CURVE_COLUMNS, line, strict=True)) for line in np.arange(12.0).reshape(3, 4)]
    curves = {(0, 0): [points, points], (0, 1): [points], (1, 0): [points]}
    logging = curves | {(0, 1): [[point | {"pull": 7} for point in points]]}
    assert [axes.get_ylabel() for axes in learning_figure(table, logging).axes][3::4] == ["pull"] * 2
    panels = learning_figure(table, curves).axes
    assert [len(axes.lines) for axes in panels] == [3, 3, 3, 1, 1, 1]
    assert [axes.lines[0].get_ydata()[0] for axes in panels[:3]] == [1, 2, 3]
    write_figure(partial(learning_figure, table, curves), tmp_path, "curves")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
