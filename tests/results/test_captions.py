"""The protocol that the caption of a user's own experiment states."""

from dataclasses import replace

import pytest
import yaml

from complabel.results import latex
from complabel.results.describe import table_of
from complabel.results.reference import folders, read_tables
from planning import plan_of
from results.builders import caption_of, summary
from running import ROOT

DIGITS = {"dataset": "digits", "train": 40, "test": 20}


def planned(top=None, **experiment):
    mine = {"model": "linear", "methods": ["pl", "fwd"], "trials": 2, "settings": [DIGITS], **experiment}
    return table_of(plan_of({"run": ["mine"], "experiments": {"mine": mine}}, top or {}), "mine")


def test_an_own_experiment_states_its_protocol_and_no_departure(tmp_path):
    table, result = planned(training={"steps": 200}), summary(tmp_path)
    own = replace(result.table, protocol=table.protocol, remarks=table.remarks)
    assert caption_of(replace(result, table=own))[4:] == [
        "A training row has one complementary label.",
        "Complementary labels are drawn uniformly.",
        "The features are standardised on the training rows.",
        "The model is linear.",
        "Training uses Adam, a learning rate of 0.001, batches of 100 rows and 200 steps.",
        "Validation holds out 25% of the training rows, runs after every step and keeps the model with the "
        "lowest zero-one risk.",
        "Each trial selects weight decay by validation, from a grid of 3 values.",
    ]


@pytest.mark.parametrize(
    ("experiment", "words"),
    [
        ({"model": "d-3-1"}, "one hidden layer of 3 ReLU units for each class."),
        ({"training": {"epochs": 3, "validate_every": "epoch"}}, "and 3 epochs."),
        ({"training": {"validate_every": 50}}, "runs every 50 steps"),
        (
            {"training": {"optimiser": "sgd", "learning_rate": 5e-5}},
            "momentum 0.9, a learning rate of 0.00005,",
        ),
        (
            {"training": {"schedule": "cosine"}, "search": {"weight_decay": 10}},
            "schedule, a weight decay of 10,",
        ),
        ({"training": {"validation": "covering"}}, "the highest covering rate."),
        ({"training": {"standardise": "file"}}, "test rows included"),
        ({"label_model": {"bias": "weak", "noise": 0.04}}, "with a weak bias, but 4% name the true class."),
        (
            {"methods": ["pl", "pc-sigmoid"], "reading": "matched"},
            "not multiplied by the number of wrong classes (only for PC).",
        ),
        ({"methods": ["ol-cl"], "settings": [{**DIGITS, "ordinary": 10}]}, "has its true label or one"),
    ],
)
def test_the_protocol_follows_what_is_trained(experiment, words):
    assert words in " ".join(planned(**experiment).protocol)


def test_a_searched_key_is_not_stated_as_if_it_were_fixed():
    table = planned(search={"epochs": [1, 2], "learning_rate": [0.1, 0.01], "optimiser": ["adam", "sgd"]})
    assert "Training uses batches of 100 rows." in table.protocol
    fixed = planned({"methods": {"pl": {"training": {"batch_size": 7}}}}, search={"batch_size": [5, 9]})
    assert "batches of 7 rows (only for PL) and" in " ".join(fixed.protocol)


def test_what_differs_between_cells_is_named_with_them():
    longer = {**DIGITS, "label": "long", "training": {"steps": 9000}}
    own_model = {"methods": {"fwd": {"model": "d-500-K"}}}
    protocol = planned(own_model, settings=[longer, DIGITS, {**DIGITS, "label": "again"}]).protocol
    assert "and 5000 steps (for long, 9000 steps)." in " ".join(protocol)
    assert "The model is linear (for FWD, a network with one hidden layer of 500 ReLU units)." in protocol


def test_given_labels_are_not_said_to_be_drawn():
    table = planned(settings=[{"dataset": "lost", "test_share": 0.2}], methods=["proden"])
    assert not any("drawn" in text or "row has" in text for text in table.protocol)


def test_only_the_2017_tables_and_their_studies_speak_of_departures():
    plan = plan_of()
    benchmarks = yaml.safe_load((ROOT / "config/benchmarks.yaml").read_text("utf-8"))["experiments"].keys()
    assert {name for name, each in plan.config.experiments.items() if not each.departures} == benchmarks
    for folder in folders(ROOT / "results/reference"):
        for table in read_tables(folder):
            assert bool(table.protocol) == (table.name in benchmarks), table.name


@pytest.mark.parametrize(
    ("experiment", "words"),
    [
        ({"label_model": {"partial_rate": 0.3}}, "Each wrong class is a candidate with a chance of 0.3."),
        ({"label_model": {"per_row": {"from": 1, "to": 3}}}, "has 1 to 3 complementary labels."),
        ({"label_model": {"per_row": 2}, "methods": ["cc", "op"]}, "counts as an example (only for OP)."),
        (
            {"methods": ["fwd", "flat"]},
            "assumes a uniform transition matrix (only for flat).",
        ),
        (
            {"settings": [DIGITS | {"classes": [1, 2, 3], "train": [90, 9, 30]}]},
            "from 9 to 90 training rows.",
        ),
        ({"training": {"validation": "oracle"}}, "sees the true classes of the held-out rows."),
        ({"training": {"validation": "oracle"}, "departures": True}, "sees the true classes of the held-out"),
    ],
)
def test_later_protocols_are_stated(experiment, words):
    table = planned({"methods": {"flat": {"risk": "fwd", "matrix": "uniform"}}}, **experiment)
    assert words in " ".join([*table.protocol, *table.remarks, *table.disclosures])


def test_an_oracle_is_disclosed_even_in_the_authors_own_caption(tmp_path):
    table, result = planned(training={"validation": "oracle"}, latex={"caption": "Mine."}), summary(tmp_path)
    own = replace(result.table, disclosures=table.disclosures, presentation=table.presentation)
    assert "Mine. Selection is by an oracle" in " ".join(latex.render(replace(result, table=own)).split())
