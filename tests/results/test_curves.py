"""Sweeps with baselines: which number planning finds, and what the figure draws."""

from dataclasses import replace

import pytest

from complabel.errors import ComplabelError
from complabel.results.figures import table_figure
from complabel.results.layout import Column, Presentation, Row, Sweep
from results.builders import summary
from results.test_captions import DIGITS, planned

BETAS = {f"b{beta}": {"risk": "lws", "options": {"beta": beta}} for beta in (1, 2, 4)}


def drawn(result):
    """Each panel's lines by their names in the legend: a curve's points, or the height of a level line."""
    figure = table_figure(result)
    texts, handles = figure.legends[0].get_texts(), figure.legends[0].legend_handles
    names = {handle.get_color(): text.get_text() for handle, text in zip(handles, texts, strict=True)}
    return {
        axes.get_title(): {
            names[line.get_color()]: line.get_xydata().tolist()
            if line.get_transform() == axes.transData
            else line.get_ydata()[0]
            for line in axes.lines
        }
        for axes in figure.axes
    }


@pytest.mark.parametrize(
    ("methods", "values"),
    [
        (["b1", "b2", "b4", "pl"], [1, 2, 4, None]),
        (["pl", "b4", "fwd", "b1", "b2"], [None, 4, None, 1, 2]),
        (["b1", "b2"], [1, 2]),
        (["b1", "b2", "pl"], None),
        (["b1", "b2", "b4", "wide1", "wide2"], None),  # two curves, of which one must not become level lines
    ],
)
def test_methods_beside_a_sweep_are_baselines(methods, values):
    wide = {f"wide{beta}": BETAS[f"b{beta}"] | {"model": "d-3-K"} for beta in (1, 2)}
    sweep = planned({"methods": BETAS | wide}, methods=methods).sweep
    assert sweep == (values and Sweep("beta", "methods", values))


def test_a_sweep_of_settings_allows_another_setting_and_a_method_that_it_does_not_reach():
    settings = [{**DIGITS, "label": f"s{steps}", "training": {"steps": steps}} for steps in (10, 20, 40)]
    fixed = {"methods": {"pl": {"training": {"steps": 99}}}}
    assert planned(fixed, settings=settings).sweep == Sweep("Steps", "settings", [10, 20, 40])
    assert planned(settings=[*settings, {**DIGITS, "model": "d-3-K"}]).sweep.values == [10, 20, 40, None]


def test_a_ceiling_is_never_a_point_and_never_prevents_a_curve():
    table = planned({"methods": BETAS}, methods=["b1", "b2", "supervised"])
    assert [column.ceiling for column in table.columns] == [False, False, True]
    assert table.sweep == Sweep("beta", "methods", [1, 2, None])
    settings = [{**DIGITS, "label_model": {"partial_rate": rate}} for rate in (0.1, 0.5)]
    table = planned(methods=["supervised", "proden"], settings=settings)
    assert table.sweep == Sweep("Partial rate", "settings", [0.1, 0.5])


def test_over_methods_each_setting_has_its_curve_and_its_reference_lines(tmp_path):
    columns = [Column(f"w{n}", f"W{n}", "W") for n in (1, 2, 3)]
    columns += [Column("pl", "PL", "PL"), Column("top", "Top", "Top", ceiling=True)]
    correct = [[[100], [200], [300], [250], [900]], [[110], [210], [310], [260], [910]]]
    sweep = Sweep("lam", "methods", [1, 2, 3, None, None])
    rows = [Row("a", "A", "all"), Row("b", "B", "all")]
    assert drawn(summary(tmp_path, correct, rows, columns=columns, sweep=sweep)) == {
        "A": {"W": [[1, 10], [2, 20], [3, 30]], "PL": 25, "Top": 90},
        "B": {"W": [[1, 11], [2, 21], [3, 31]], "PL": 26, "Top": 91},
    }


@pytest.mark.parametrize(("second", "ceiling"), [(900, 90), (950, [[1, 90], [2, 95]])])
def test_over_settings_a_ceiling_is_level_unless_its_results_differ(tmp_path, second, ceiling):
    columns = [Column("pl", "PL", "PL"), Column("top", "Top", "Top", ceiling=True)]
    rows, sweep = [Row("a", "A", name) for name in "xy"], Sweep("n", "settings", [1, 2])
    result = summary(tmp_path, [[[100], [900]], [[100], [second]]], rows, columns=columns, sweep=sweep)
    assert drawn(result) == {"A": {"PL": [[1, 10], [2, 10]], "Top": ceiling}}


def test_over_settings_another_setting_is_a_reference_line(tmp_path):
    rows, sweep = [Row("a", "A", name) for name in "xyz"], Sweep("n", "settings", [1, 2, None])
    result = summary(
        tmp_path, [[[100]], [[200]], [[700]]], rows, columns=[Column("m", "M", "M")], sweep=sweep
    )
    assert drawn(result) == {"A": {"M": [[1, 10], [2, 20]], "M, z": 70}}


@pytest.mark.parametrize("sweep", [None, Sweep("lam", "methods", [1, 2])])
def test_the_axes_take_the_users_labels(tmp_path, sweep):
    shown = planned(figure={"x": "λ in $", "y": "Top-1"}).presentation
    result = summary(tmp_path, [[[1], [2]]], sweep=sweep)
    [axes] = table_figure(replace(result, table=replace(result.table, presentation=shown))).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("λ in $", "Top-1")


def test_the_figure_key_is_a_switch_or_labels():
    shown = [planned(figure=value).presentation for value in (True, "true", {}, False)]
    assert [each.figure for each in shown] == [True, True, True, False]
    assert shown[0].axis_labels == Presentation().axis_labels
    for value, message in [("λ", r"figure: expected true, false, or"), ({"xlabel": "λ"}, "valid: x, y")]:
        with pytest.raises(ComplabelError, match=message):
            planned(figure=value)
