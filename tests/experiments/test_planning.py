"""What planning settles for a table: its caption's claims, its sweep, and the checks of users' files."""

from dataclasses import replace

import pytest

from complabel.config.loading import shipped_config
from complabel.errors import ComplabelError
from complabel.experiments.plan import Plan
from complabel.files import write_text
from complabel.pipeline import result_stages
from complabel.results import latex, writer
from complabel.results.describe import table_of
from complabel.results.layout import Row, Sweep
from complabel.results.summary import write_summary
from results.builders import caption_of, files_of, summary
from running import ROOT

DIGITS = {"dataset": "digits", "train": 40, "test": 20}
SHARED = "the classes share one hidden layer (d-3-K) instead of having one d-3-1 network each"
FILE = "dataset,classes,method,mean,std,trials\ndigits,all,PL,70.5,1.25,5\ndigits,all,ML,60,2,5\n"


def plan(top=None, **experiment):
    mine = {"methods": ["pl", "ml"], "trials": 2, "settings": [DIGITS], "departures": True}
    mine |= {"reading": "top-level", **experiment}
    return Plan(shipped_config({"experiments": {"mine": mine}}, top or {}))


def table(top=None, **experiment):
    return table_of(plan(top, **experiment), "mine")


def caption(folder, planned):
    claims = ("reading", "departures", "departs_elsewhere", "changes", "remarks")
    return " ".join(caption_of(summary(folder, **{name: getattr(planned, name) for name in claims})))


def markdown_lines(result):
    lines = [
        line for line in files_of(result)["table3.md"].splitlines() if line[:1] == "|" and "--" not in line
    ]
    return [[entry.strip() for entry in line.split("|")[1:-1]] for line in lines]


def test_a_departure_names_the_methods_or_settings_that_lack_it():
    linear = {"methods": {"ml": {"model": "linear"}}}
    assert table(linear).departures[0] == f"{SHARED} (only for PL)"
    settings = [DIGITS, {**DIGITS, "model": "d-3-K"}, {**DIGITS, "model": "linear", "label": "flat"}]
    assert table(settings=settings).departures[0] == f"{SHARED} (except for flat)"
    assert table(linear, settings=settings).departures[0] == f"{SHARED} (in some cells)"
    assert SHARED not in " ".join(table(model="linear").departures)


def test_a_caption_blames_a_reading_only_for_its_own_departures(tmp_path):
    overridden = table(model="d-3-1", training={"validation": "zero-one"})
    assert "“matched” reading departs from the paper's text only in ways that do not" in caption(
        tmp_path, overridden
    )
    assert "“printed” reading follows" in caption(tmp_path, table(reading="printed"))
    changed = table(reading="printed", model="d-3-K", training={"epochs": 3, "optimiser": "sgd"})
    assert caption(tmp_path, changed).endswith(
        f"This experiment, under the “printed” reading, departs from the paper's text: {SHARED}; "
        "the optimiser is SGD; training takes 3 epochs."
    )
    own = table({"readings": {"quick": {"model": "linear", "training": {"steps": 9}}}}, reading="quick")
    assert (own.departures, own.changes) == (["training takes 9 steps"], [])


def test_the_reconstructed_reading_names_what_each_table_uses():
    second, third = (table_of(plan(), name, "reconstructed") for name in ("table2", "table3"))
    assert second.departures[3:] == ["a batch's loss is summed instead of averaged"]
    assert third.departures == [
        *second.departures,
        "ordinary labels alone (α = 1) train on one K-th of their rows",
    ]
    assert second.changes == third.changes == []


def test_a_caption_tells_of_searches_splits_and_given_labels():
    assert table().remarks == []
    assert table(search={"learning_rate": [0.1, 0.01]}).remarks == [
        "Each trial selects weight decay and learning rate by validation, from a grid of 3 × 2 values."
    ]
    drawn = table(search={"weight_decay": 0.1, "batch_size": [10, 20, 30, 40], "draws": 7})
    assert drawn.remarks == ["Each trial selects batch size by validation, from 7 random draws."]
    assert drawn.changes == []
    assert table(settings=[{"dataset": "lost", "test_share": 0.2}], methods=["proden"]).remarks == [
        "The training labels came with the data, and are used as they are.",
        "The test rows are a random 20% of the data, whatever their class.",
    ]


def test_a_subheading_follows_an_overridden_alpha():
    settings = [{**DIGITS, "ordinary": 10}]
    planned = table({"methods": {"ol": {"alpha": 0.9}}}, methods=["ol", "ol-cl"], settings=settings)
    assert [column.subheading for column in planned.columns] == ["(α = 0.9)", "(α = ½)"]


@pytest.mark.parametrize(
    ("labels", "printed"),
    [
        (["5", "1-5", "even"], ["5 cls", "1 ∼ 5", "even #"]),
        (["5", "70", "700"], None),
        (["100-200", "1-5", "odd"], None),
        (["even", "skewed", "all"], None),
    ],
)
def test_a_label_takes_the_notation_for_classes_only_if_it_describes_them(tmp_path, labels, printed):
    result = summary(tmp_path, rows=[Row("pen", "PEN", label) for label in labels])  # with five classes each
    assert [line[1] for line in markdown_lines(result)] == [
        "Class" if printed else "Setting",
        *(printed or labels),
    ]
    assert ("cls" in latex.render(result)) == bool(printed)


def test_the_trials_of_a_caption_are_those_of_its_settings(tmp_path):
    rows = [Row("a", "A", "all", trials=2), Row("b", "B", "all", trials=1)]
    words = " ".join(caption_of(summary(tmp_path, [[[1, 2, 3], [4, 5, 6]]] * 2, rows)))
    assert "of 2 trials (1 for B)" in words
    assert "With one trial, only the highest" in words


def test_sizes_say_whether_they_count_one_class_or_all(tmp_path):
    by_class = summary(tmp_path, rows=[Row("pen", "PEN", f"s{n}", uneven=True) for n in range(3)])
    totals = [replace(facts, train_rows=3599, test_rows=1001) for facts in by_class.rows]
    by_share, mixed = replace(by_class, rows=totals), replace(by_class, rows=[totals[0], *by_class.rows[1:]])
    for result, sizes, words in [
        (by_class, ["719", "200"], "its test rows, on average over the classes."),
        (by_share, ["3599", "1001"], "all training and validation rows, and “# test” all test rows."),
        (mixed, ["3599 in all", "1001 in all"], "a class's training and validation rows"),
    ]:
        assert markdown_lines(result)[1][3:5] == sizes
        assert words in " ".join(caption_of(result))


def test_the_table_stage_writes_each_trials_choices_and_prints_the_warnings(tmp_path, capsys):
    write_summary(tmp_path / "summary.json", replace(summary(tmp_path), warnings=["one class"]))
    result_stages.table(tmp_path / "summary.json", tmp_path)
    assert capsys.readouterr().err == "warning: one class\n"
    assert (tmp_path / "table3.choices.csv").read_text().splitlines()[:2] == [
        "table,dataset,classes,method,trial,weight_decay,step,validation,accuracy",
        "3,wave,1-5,OL,0,0.1,10,0.5,80.000000",
    ]


def test_cells_of_two_readings_say_which_is_which(tmp_path):
    both = [summary(tmp_path, [[[1, 2]]], reading=name) for name in ("printed", "matched")]
    ends = [line.rpartition(",")[2] for line in files_of(*both)["cells.csv"].splitlines()]
    assert ends == ["reading", "printed", "matched"]
    assert files_of(*both)["trials.csv"].endswith(",matched\n")


@pytest.mark.parametrize(
    ("key", "values", "axis", "numbers"),
    [
        ("train", [20, 80, "all"], "Training rows a class", [20, 80, 159]),
        ("classes", [[1, 2, 3], [1, 2, 3, 4], None], "Classes", [3, 4, 10]),
        ("label_model", [{}, {"noise": 0.05}], "Share of noisy labels", [0, 0.05]),
        ("label_model", [{}, {"per_row": 3}], "Complementary labels a row", [1, 3]),
        ("classes", [[1, 2, 3], [4, 5, 6]], None, None),
        ("label_model", [{}, {"per_row": 3, "noise": 0.05}], None, None),
        ("model", ["linear", "d-3-K"], None, None),
    ],
)
def test_settings_that_differ_in_one_number_are_a_sweep(key, values, axis, numbers):
    settings = [{**DIGITS, key: value, "label": f"s{index}"} for index, value in enumerate(values)]
    assert table(settings=settings, methods=["scl-nl"]).sweep == (axis and Sweep(axis, "settings", numbers))


def test_methods_that_differ_in_one_number_are_a_sweep():
    assert table_of(plan(), "alpha").sweep.values == [0, 0.25, 0.5, 0.75, 1]
    assert table_of(plan(), "table2").sweep is None


def test_styles_merge_by_key_and_change_no_job():
    common = {
        "latex": {"decimals": 3, "spread": "se", "against": "ol", "friedman": True, "headings": {"pl": "P"}}
    }
    styled = table(common, latex={"decimals": 0, "headings": {"ml": "M"}, "caption": "Mine"}, figure=True)
    assert styled.presentation.style == {
        "decimals": 0,
        "spread": "se",
        "headings": {"pl": "P", "ml": "M"},
        "caption": "Mine",
    }
    assert styled.cells == table().cells
    assert writer.files_of(styled)[4:] == [
        "tables/mine.notes.tex",
        "figures/mine.png",
        "figures/mine.pdf",
    ]


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ({"decimal": 2}, r"mine\.latex\.decimal: unknown key 'decimal' \(did you mean decimals"),
        ({"float": "figure"}, r"latex\.float: .*'longtable'"),
        ({"caption": {"latex": "x"}}, r"latex\.caption: expected text, or \{raw"),
        ({"caption": {"raw": r"\cite{x"}}, "braces"),
        ({"headings": {"pl": {"raw": "95% CI"}}}, r"headings\.pl: .*per cent"),
        ({"headings": {"pk": "P"}}, "unknown heading 'pk'"),
        ({"label": "a}b"}, r"latex\.label: expected ASCII"),
        ({"against": "ol"}, r"latex\.against: .*'ol'; valid: pl, ml"),
        ({"friedman": True}, "at least 3 methods"),
        ({"template": "absent.j2"}, r"latex\.template: cannot read absent\.j2"),
    ],
)
def test_a_faulty_style_is_named(style, message):
    with pytest.raises(ComplabelError, match=message):
        table(latex=style)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\n\\BLOCK{for x in methods}", "own.j2, line 2: Unexpected end"),
        (b"\\VAR{rows}", "unknown field 'rows'; valid: name"),
        (b"\\VAR{name|shout}", "No filter named 'shout'"),
        (b"\xff\xfe", "UTF-8"),
        (b" ", "empty"),
    ],
)
def test_a_broken_template_is_named(tmp_path, text, message):
    (tmp_path / "own.j2").write_bytes(text)
    with pytest.raises(ComplabelError, match=message):
        table(latex={"template": str(tmp_path / "own.j2")})


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        "\ufeffTheir Table 4\n\n" + FILE.replace(",", ";").replace(".", ",").upper(),
        FILE.replace("classes,", "").replace("all,", "").replace("70.5", "70.5 %"),
        "table,dataset,classes,method,mean,std,trials\n1,digits,all,PL,1,1,1\n"
        "mine,digits,all,ML,60,2,5\nmine,digits,all,PL,70.5,1.25,5\n",
    ],
)
def test_published_numbers_are_found_by_their_names(tmp_path, text):
    (tmp_path / "theirs.csv").write_text(text, encoding="utf-8")
    assert table(published=str(tmp_path / "theirs.csv")).presentation.published == [
        {"mean": 70.5, "std": 1.25, "trials": 5},
        {"mean": 60, "std": 2, "trials": 5},
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ML", "XL", r"mine\.published: .*no line with dataset 'digits', classes 'all' and method 'ML'"),
        ("ML", "PL", "method 'PL' twice, in rows 2 and 3"),
        ("70.5", "n/a", r"row 2, column 4 \(mean\): expected a finite number"),
        ("70.5", "705", "from 0 to 100"),
        ("2,5", "2,0", "number of trials"),
        ("method", "algorithm", "no column is named 'method'"),
    ],
)
def test_a_faulty_published_file_is_named(tmp_path, old, new, message):
    (tmp_path / "theirs.csv").write_text(FILE.replace(old, new))
    with pytest.raises(ComplabelError, match=message):
        table(published=str(tmp_path / "theirs.csv"))


def test_a_shipped_file_that_lacks_a_cell_gives_a_note_and_no_comparison(capsys):
    assert table(published="liu2023").presentation.published == []
    assert "no line with dataset 'digits'" in capsys.readouterr().err


def test_no_reference_table_is_written_unless_all_can_be(tmp_path):
    (tmp_path / "own.j2").write_text(r"\VAR{settings[3].heading}")
    (tmp_path / "source").mkdir()
    for name in ("label_models", "later_methods"):  # only the first has a fourth setting
        (tmp_path / "source" / name).symlink_to(ROOT / "results/reference" / name)
    config = shipped_config({"latex": {"template": str(tmp_path / "own.j2")}})
    stated = config.model_dump(mode="json", exclude_unset=True, by_alias=True)
    with pytest.raises(ComplabelError, match=r"own\.j2, line 1"):
        result_stages.reference_tables(tmp_path / "source", tmp_path / "out", stated)
    assert not (tmp_path / "out").exists()


def test_a_variant_inherits_all_but_its_names_and_what_it_states():
    base = {
        "risk": "lws",
        "label": "Base",
        "training": {"epochs": 9, "batch_size": 7},
        "search": {"beta": [1, 2], "first": {"beta": 2}},
    }
    methods = {
        "base": base,
        "fixed": {"varies": "base", "options": {"beta": 0}, "training": {"steps": 3}},
        "further": {"varies": "fixed", "training": {"batch_size": 8}},
        "whole": {"varies": "base", "risk": "lws"},
    }
    settings = [{"dataset": "digits", "train": 20, "test": 5}]
    experiment = {"model": "linear", "methods": list(methods), "trials": 1, "settings": settings}
    plan = Plan(shipped_config({"methods": methods, "experiments": {"mine": experiment}}))
    recipes = [job.spec.recipe for job in plan.jobs_of("mine")]
    assert [(dict(each.options)["beta"], each.epochs or each.steps, each.batch_size) for each in recipes] == [
        *((1, 9, 7), (2, 9, 7)),
        *((0, 3, 7), (0, 3, 8), (2, 5000, 100)),
    ]


def test_short_runs_of_any_model_share_a_job_and_finished_single_ones_stay_in_use(tmp_path):
    def jobs(steps):
        settings = [{"dataset": "usps", "train": 20, "test": 5}]
        experiment = {"model": "lenet", "methods": ["op"], "trials": 2, "settings": settings}
        config = shipped_config({"training": {"steps": steps}, "experiments": {"mine": experiment}})
        return Plan(config, tmp_path).jobs_of("mine")

    (shared,) = jobs(60)
    assert len(jobs(1000)) == 6
    singles = [replace(shared, spec=spec).record for spec in shared.spec.single_runs()]
    for record in singles:
        write_text(tmp_path / record, "")
    assert [job.record for job in jobs(60)] == singles
