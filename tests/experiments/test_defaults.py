"""What a user's experiment gets if it says nothing."""

from dataclasses import replace

import numpy as np
import pytest
import yaml

from complabel.errors import ComplabelError
from complabel.experiments.labelling import rows_and_labels
from complabel.experiments.plan import Plan
from complabel.experiments.runs import trial_problem
from complabel.results.describe import table_of
from planning import dataset_of, keys, leave_record, plan_of, trained
from results.builders import caption_of

DIGITS = {"dataset": "digits", "classes": [0, 1, 2], "train": 40, "test": 20}
QUICK = {"training": {"steps": 40, "learning_rate": 0.05}, "search": {"weight_decay": 0}}


def planned(*overrides, setting=DIGITS, **experiment):
    mine = {"model": "linear", "methods": ["pc-sigmoid"], "trials": 2, "settings": [setting], **experiment}
    return plan_of({"run": ["mine"], "experiments": {"mine": mine}}, *overrides)


def spec_of(*overrides, **experiment):
    return planned(*overrides, **experiment).jobs_of("mine")[0].spec


def test_an_experiment_follows_a_reading_only_if_it_names_one():
    (spec,) = {spec_of({"reading": reading}) for reading in ("printed", "matched", "reconstructed")}
    assert spec == spec_of(reading="printed") != spec_of(reading="matched")
    assert spec.recipe.loss_weights(10) == (0, 9)  # Eq. 8
    assert spec_of({"reading": "reconstructed"}, reading="top-level") == spec_of(reading="reconstructed")
    with pytest.raises(ComplabelError, match=r"mine\.model: this key is required; valid: linear, d-3-1"):
        planned(model=None)


@pytest.mark.parametrize(
    ("setting", "score"),
    [
        (DIGITS, "zero-one"),
        (DIGITS | {"label_model": {"per_row": 2}}, "covering"),
        (DIGITS | {"label_model": {"bias": "strong"}}, "scel"),
        (DIGITS | {"label_model": {"noise": 0.05}}, "scel"),
        ({"dataset": "lost", "test_share": 0.1}, "covering"),
    ],
)
def test_the_validation_suits_the_labels(setting, score):
    assert spec_of(setting=setting).recipe.validation == score


def test_a_convolutional_network_is_validated_once_an_epoch():
    assert spec_of(model="resnet18").recipe.validate_every == "epoch"
    assert spec_of(model="resnet18", training={"validate_every": 7}).recipe.validate_every == 7
    assert spec_of().recipe.validate_every == 1


def test_scarce_gets_the_stated_shares_of_a_long_tail():
    scarce, fwd = planned(methods=["scarce", "fwd"], setting=DIGITS | {"train": [80, 15, 5]}).jobs_of("mine")
    assert (scarce.spec.priors, fwd.spec.priors) == ((0.8, 0.15, 0.05), None)


def test_the_caption_says_who_was_given_the_true_matrix():
    biased = {"methods": ["fwd", "scl-nl"], "label_model": {"bias": "weak"}}
    assert table_of(planned(**biased), "mine").disclosures == [
        "Training is given the true transition matrix (only for FWD).",
        "Validation uses the true transition matrix.",
    ]
    assert table_of(planned(methods=["fwd", "scl-nl"]), "mine").disclosures == []


def test_few_trials_bold_the_best_mean_alone_unless_the_test_is_asked_for(tmp_path):
    def bold(*overrides, methods=("scl-nl", "pl")):
        summary = trained(planned(*overrides, methods=[*methods], **QUICK), "mine", tmp_path)
        return sum(cell.bold for cell in summary.cells), " ".join(caption_of(summary))

    count, caption = bold()
    assert count == 1 and "too few for a t-test" in caption
    assert bold({"statistics": {"test": "paired"}})[0] == 2
    count, caption = bold(methods=["pl"])
    assert count == 0 and "Bold" not in caption


def test_the_number_of_a_gpu_is_no_part_of_a_key_and_a_released_record_with_one_is_found(tmp_path):
    plan = planned({"device": "cuda:1"}, methods=["proden"])
    assert keys(plan, "mine") == keys(planned({"device": "cuda"}, methods=["proden"]), "mine")
    (job, *_) = plan.jobs_of("mine")
    leave_record(tmp_path, released := replace(job, spec=replace(job.spec, device="cuda:1")))
    assert keys(Plan(plan.config, tmp_path), "mine")[0] == released.key


@pytest.mark.parametrize(
    "sizes",
    [
        "test_share: 0.2",
        "test_share: 0.2, classes: [0, 1]",
        "train: 102, test: 50, ordinary: 30",
        "train: 102, test: all",
        "train: all, test: 52",
    ],
)
def test_copies_of_a_row_stay_on_one_side_of_every_split(sizes, tmp_path):
    rng = np.random.default_rng(0)
    copies = rng.permutation(np.repeat(np.arange(200), rng.integers(1, 9, 200)))
    x, y = rng.normal(size=(200, 5))[copies], rng.integers(3, size=200)[copies]
    y[:9] = 0  # so that some copies disagree
    np.savez(tmp_path / "noise.npz", X=x, y=y)
    data = {"datasets": {"noise": {"source": "npz", "path": str(tmp_path / "noise.npz")}}}
    method = "ol-cl" if "ordinary" in sizes else "op"
    plan = planned(data, setting=yaml.safe_load(f"{{dataset: noise, {sizes}}}"), methods=[method], **QUICK)
    (job,) = plan.jobs_of("mine")
    split, labels = rows_and_labels(job.spec, dataset_of(job.data))
    tested = []
    for trial in range(2):
        problem = trial_problem(job.spec, split, labels, trial)
        rows = split.train_rows[trial]
        sides = rows[problem.train.positions], rows[problem.validation.positions], split.test_rows[trial]
        train, held_out, test = ({*split.pool[side, 0]} for side in sides)
        assert not (train & held_out or train & test or held_out & test)
        tested.append(test)
    assert tested[0] != tested[1]
    assert len(trained(plan, "mine", tmp_path).cells[0].accuracies) == 2
