"""Several answers about one item stay on one side of every split."""

import numpy as np
import pandas as pd
import pytest

from complabel.data import store
from complabel.errors import ComplabelError
from complabel.experiments.labelling import draw_labels
from complabel.experiments.runs import trial_problem
from complabel.experiments.splits import sample_rows, split_items, split_rows
from planning import dataset_of, plan_of, trained


def answers(counts):
    """Rows of 100 items whose features are noise."""
    rng = np.random.default_rng(0)
    item = np.arange(100).repeat(counts)
    true = rng.integers(4, size=100)[item]
    labels = {"true": true, "not": (true + rng.integers(1, 4, len(item))) % 4}
    return pd.DataFrame(rng.normal(size=(100, 60))[item]).add_prefix("x").assign(**labels), item


def planned(tmp_path, frame, setting=(("test_share", 0.2),), **keys):
    frame.to_csv(tmp_path / "crowd.csv", index=False)
    source = {"source": "csv", "path": str(tmp_path / "crowd.csv"), "target": "true", "complementary": "not"}
    settings = [{"dataset": "crowd", **dict(setting)}]
    mine = {
        "model": "linear",
        "methods": ["cl"],
        "trials": 5,
        "settings": settings,
        "training": {"steps": 300},
    }
    return plan_of({"run": "mine", "datasets": {"crowd": source | keys}, "experiments": {"mine": mine}})


def test_noise_scores_no_better_than_chance(tmp_path):
    summary = trained(planned(tmp_path, answers(8)[0]), "mine", tmp_path)
    assert (summary.rows[0].train_rows, summary.rows[0].test_rows) == (640, 160)
    assert summary.cells[0].mean < 40  # chance is 25


def test_named_items_of_any_size_are_never_split(tmp_path):
    frame, item = answers(1 + np.arange(100) % 7)
    frame = frame.assign(picture=item, seconds=np.sqrt(np.arange(len(item))))
    (job,) = planned(tmp_path, frame, item="picture").jobs_of("mine")
    spec, dataset = job.spec, dataset_of(job.data)
    assert dataset.features.shape[1] == 61
    (train, test, _), (split, truth) = sample_rows(spec.split, dataset), split_rows(spec.split, dataset)
    labels, sizes = draw_labels(spec.split, 0, truth), set()
    for at in range(5):
        problem = trial_problem(spec, split, labels, at)
        sides = train[at][problem.train.positions], train[at][problem.validation.positions], test[at]
        assert sorted(np.concatenate(sides)) == list(range(len(item)))
        assert [len(set(item[side])) for side in sides] == [60, 20, 20]
        sizes.add(tuple(map(len, sides)))
    assert len(sizes) == 1 and set(test[0]) != set(test[1])


def test_an_item_with_a_test_row_is_not_trained_on(tmp_path):
    frame, item = answers(3)
    is_gold = (item < 40) & (np.arange(300) % 3 == 0)
    (job,) = planned(tmp_path, frame.assign(true=frame["true"].where(is_gold)), ()).jobs_of("mine")
    assert (job.data.facts.n_train, job.data.facts.n_rows) == (180, 220)
    assert "Training rows of an item that is also a test row, left out: 80." in job.data.facts.notes


@pytest.mark.parametrize("count", [1, 8])
def test_only_a_file_with_items_loses_its_released_records(tmp_path, count):
    (job,) = planned(tmp_path, answers(count)[0]).jobs_of("mine")
    assert (store.identity(job.data.source) == store.origin(job.data.source)) == (count == 1)


def test_an_array_can_name_the_items(tmp_path):
    frame, item = answers(2)
    np.savez(tmp_path / "a.npz", X=frame[["x0"]], y=frame["true"], no=frame["not"], picture=item // 2)
    source = {"source": "npz", "path": str(tmp_path / "a.npz"), "complementary": ["no"], "item": "picture"}
    store.fetch(source, tmp_path / "kept.npz", None)
    assert store.read(tmp_path / "kept.npz").items.tolist() == (item // 2).tolist()


def test_with_no_draw_the_last_items_are_set_aside():
    assert split_items(np.arange(10).repeat(2), 0.2, None)[1].tolist() == [16, 17, 18, 19]
    with pytest.raises(ComplabelError, match="2 items are too few"):
        split_items(np.array([0, 0, 1]), 0.1, None)
