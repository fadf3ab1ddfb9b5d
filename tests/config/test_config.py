"""The shipped configuration against the paper, and the messages for a faulty one."""

import csv
import textwrap

import pytest

from complabel.errors import ComplabelError
from complabel.results.describe import table_of
from planning import keys, plan_of, setting, specs
from running import ROOT, TINY


@pytest.mark.parametrize("reading", ["matched", "printed"])
def test_the_plan_is_the_papers(reading):
    plan, planned, runs = plan_of({"reading": reading}), {}, 0
    for name in plan.config.run:
        table = table_of(plan, name)
        assert bool(table.departures) == (reading == "matched")
        for cell, spec in zip(table.cells, specs(plan, name), strict=True):
            row, split, recipe = table.rows[cell.row], spec["split"], spec["recipe"]
            sizes = split["train"], spec["ordinary"], split["test"], len(split["trials"])
            planned[table.number, row.dataset, row.classes, table.columns[cell.column].label] = sizes
            runs += len(split["trials"]) * len(recipe["weight_decays"])
            assert (recipe["steps"], recipe["batch_size"], spec["engine"]) == (5000, 100, "fused")
            assert recipe["model"]["per_class"] == (reading == "printed" and name != "table1")
    with (ROOT / "config/published/ishida2017.csv").open() as file:
        sizes = "train_per_class", "ordinary_per_class", "test_per_class", "trials"
        published = {
            (row["table"], row["dataset"], row["classes"], row["method"]): tuple(
                int(row[key]) for key in sizes
            )
            for row in csv.DictReader(file)
        }
    for method in ("PC/sigmoid", "PL", "ML"):
        published["2", "usps", "even", method] = (542, 0, 147, 20)  # the footnoted row
    assert (planned, len(planned), runs) == (published, 176, 7920)


def test_the_opt_in_experiment_crosses_every_loss_and_data_set():
    crossed = specs(plan_of({"run": "everything"}), "everything")
    assert (
        len({(spec["split"]["dataset"], spec["recipe"]["risk"], spec["recipe"]["loss"]) for spec in crossed})
        == 8 * 6
    )


def test_a_method_overrides_the_experiment_and_that_the_reading():
    plan = plan_of(
        TINY,
        "experiments: {tiny: {training: {validation: zero-one, steps: 7}}}",
        "methods: {cl: {model: linear, training: {steps: 9}}}",
    )
    recipes = [spec["recipe"] for spec in specs(plan, "tiny")[:2]]
    seen = [
        (each["steps"], each["validation"], each["class_factor"], each["model"]["hidden"]) for each in recipes
    ]
    assert seen == [(9, "zero-one", False, 0), (7, "zero-one", False, 3)]


def test_spellings_of_one_value_give_one_key():
    spellings = [
        "{weight_decay: [1e-4, 1]}",
        "{weight_decay: [1.0, 0.0001]}",
        "{weight_decay: ['1.0e-4', '1', 1]}",
    ]
    plans = [plan_of(TINY, f"search: {text}") for text in spellings]
    assert specs(plans[0], "tiny")[0]["recipe"]["weight_decays"] == (1e-4, 1.0)
    assert keys(plans[0], "tiny") == keys(plans[1], "tiny") == keys(plans[2], "tiny")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            "raeding: printed",
            r"raeding: unknown key 'raeding' \(did you mean reading\?\); valid: run, reading",
        ),
        ("training: {step: 3}", r"training.step: unknown key .* valid: .* steps, batch_size"),
        (
            "methods: {ml: {search: {weight_decays: 1}}}",
            "methods.ml.search.weight_decays: .* valid: draws, first, weight_decay, .* steps",
        ),
        (
            setting("dataset: digits, trian: 4, test: 4"),
            r"tiny.settings\[0\].trian: .* valid: .*dataset, train",
        ),
        (setting("dataset: digits, test: 4"), r"settings\[0\].train: this key is required"),
        ("reading: exact", "reading: unknown reading 'exact'; valid: printed, matched"),
        ("run: table4", "run: unknown experiment 'table4'.* valid: table1"),
        ("run: [tiny, tiny]", "appears twice"),
        ("engine: fast", "engine: .*'auto', 'fused', 'torch' or 'plain'"),
        (
            "experiments: {tiny: {methods: [pcs]}}",
            "experiments.tiny.methods: unknown method 'pcs'.* valid: ova-sigmoid",
        ),
        ("experiments: {tiny: {model: mlp}}", "experiments.tiny.model: .* valid: linear, d-3-1, d-3-K"),
        ("experiments: {tiny: {trials: 0}}", "experiments.tiny.trials: .*greater than or equal to 1, got 0"),
        ("experiments: {tiny: {trials: yes}}", "experiments.tiny.trials: expected a number"),
        ("search: {weight_decay: [.nan]}", r"search.weight_decay\[0\]: "),
        ("training: 5", "training: expected keys and values, got 5"),
        ("methods: {cl: {loss: squared-hinge}}", "methods.cl.loss: .* symmetric loss; valid: sigmoid, ramp"),
        ("methods: {ml: {alpha: 0.5}}", "methods.ml.alpha: the risk ml cannot use ordinary labels"),
        ("models: {wide: {kind: mlp}}", "models.wide.hidden: mlp needs this key"),
        ("models: {d-3-K: {kind: module, hidden: null, factory: 'absent:f'}}", "no Python file for absent:f"),
        ("datasets: {mine: {source: openml, id: 3, path: x}}", "datasets.mine.path: unknown key for openml"),
        ("datasets: {mnist: {source: openml, id: 3}}", "a built-in data set has this name"),
        (
            setting("dataset: mnst, train: 4, test: 4"),
            r"dataset: unknown data set 'mnst' \(did you mean mnist",
        ),
        (
            setting("dataset: satimage, classes: [1, 6], train: 4, test: 4"),
            "classes: .* no class '6'; valid: 1, 2, 3, 4, 5, 7",
        ),
        (setting("dataset: usps, classes: [1, 1], train: 4, test: 4"), "classes: the class 1 appears twice"),
        (
            setting("dataset: usps, train: 556, test: 4"),
            r"\[0\].train: class 8 of usps has 542 training rows, not 556",
        ),
        (setting("dataset: usps, train: 40, test: 148"), r"\[0\].test: class 7 of usps has 147 test rows"),
        (setting("dataset: drive, train: 5000, test: 320"), "has 5319 rows for training and test together"),
        (
            setting("dataset: usps, train: 40, test: 4"),
            "ordinary: 0 ordinary labels a class are too few for the method ol-cl",
        ),
        (setting("dataset: usps, train: 40, ordinary: 41, test: 4"), "ordinary: it counts rows among the 40"),
    ],
)
def test_a_fault_gets_one_short_message_with_its_path(override, message):
    with pytest.raises(ComplabelError, match=message) as caught:
        plan_of(TINY, override)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["../up", "a'b", 'a"b', "$HOME", "a b", "a/b", "-x", ".", "a\n", "{x}"])
def test_a_name_that_is_not_a_plain_word_is_refused(name):
    for section, entry in (
        ("experiments", TINY["experiments"]["tiny"]),
        ("datasets", {"source": "openml", "id": 1}),
    ):
        with pytest.raises(ComplabelError, match="is not a valid name"):
            plan_of({section: {name: entry}})


def test_an_experiment_cannot_take_the_name_of_a_rule():
    with pytest.raises(ComplabelError, match="the workflow itself uses this name"):
        plan_of({"experiments": {"pdf": TINY["experiments"]["tiny"]}})


@pytest.mark.parametrize(
    ("faulty", "paths"),
    [
        (
            "{sead: 1, methods: {broken: {loss: ramp}}, experiments: {tiny: {trials: 0}}}",
            ["sead", "methods.broken.risk", "experiments.tiny.trials"],
        ),
        (
            "experiments: {tiny: {methods: [cl, prodn], settings: [{dataset: digit, train: 4, test: 2}]}}",
            ["experiments.tiny.methods", "experiments.tiny.settings[0].dataset"],
        ),
        (
            """
            methods: {own: {risk: 'absent:loss'}}
            experiments:
              tiny: {methods: [cl, pl, own], settings: [{dataset: digits, train: 400, test: 20}]}
            """,
            ["methods.own.risk", "experiments.tiny.settings[0].train"],
        ),
    ],
    ids=["keys and types", "names", "planning"],
)
def test_the_faults_of_one_kind_are_reported_together_and_each_only_once(faulty, paths):
    with pytest.raises(ComplabelError, match=f"the configuration has {len(paths)} faults") as caught:
        plan_of(TINY, textwrap.dedent(faulty))
    assert {line.split(":")[0].strip() for line in str(caught.value).splitlines()[1:]} == set(paths)


@pytest.mark.parametrize(
    ("override", "limit"),
    [
        ("experiments: {tiny: {trials: 1e9}}", "trials"),
        ("experiments: {tiny: {settings: [{dataset: digits, train: 9, test: 9, trials: 1e9}]}}", "trials"),
        ("models: {d-3-K: {hidden: 1e9}}", "hidden"),
        ("training: {steps: 1e12}", "steps"),
        ("training: {batch_size: 1e9}", "batch_size"),
        ("{experiments: {tiny: {trials: 9999, search: {draws: 9999}}}}", "jobs"),
        (
            f"{{trials_per_job: 1, experiments: {{tiny: {{trials: 1000, search: "
            f"{{weight_decay: 1, steps: {list(range(1, 1001))}}}}}}}}}",
            "jobs",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_an_absurd_size_is_refused_with_the_limit_to_raise(override, limit):
    with pytest.raises(ComplabelError, match=rf"the limit is [\d,]+, and the key limits.{limit} raises it"):
        plan_of(TINY, override)


def test_a_limit_can_be_raised():
    plan = plan_of(TINY, "{limits: {hidden: 1e6}, models: {d-3-K: {hidden: 200000}}}")
    assert specs(plan, "tiny")[0]["recipe"]["model"]["hidden"] == 200_000


def test_an_experiment_can_borrow_the_settings_of_another():
    borrowing = "experiments: {more: {model: linear, methods: [proden], trials: 1, settings: %s}}"
    assert len(specs(plan_of(TINY, borrowing % "tiny", "run: more"), "more")) == 2
    with pytest.raises(
        ComplabelError, match=r"more\.settings: expected a list of settings, or the name of an"
    ):
        plan_of(TINY, borrowing % "tinny")


def test_classes_that_a_table_would_lose_are_named(tmp_path):
    rows = [
        f"{i % 11},{kind}" for kind, count in (("ant", 60), ("bee", 60), ("cow", 4)) for i in range(count)
    ]
    (tmp_path / "mine.csv").write_text("\n".join(["x,kind", *rows]))

    def notes(text):
        data = {"datasets": {"mine": {"source": "csv", "path": str(tmp_path / "mine.csv"), "target": "kind"}}}
        return plan_of(
            TINY, data, setting(f"dataset: mine, {text}"), "experiments: {tiny: {methods: cl}}"
        ).notes()

    assert notes("classes: [ant, bee], train: 20, test: 20")[-1].endswith(
        "leaves out these classes of mine: cow."
    )
    assert notes("test_share: 0.2")[-1].endswith("a trial may test none of their rows: cow.")
