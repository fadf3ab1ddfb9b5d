"""Several labels a row for methods that take one, and rows that have none."""

import numpy as np
import pytest
import torch

from complabel import METHODS, transition_matrix
from complabel.methods.adapters import LoadedMethod
from complabel.methods.interface import Batch, TrainingSet, make_context, masks
from complabel.methods.registry import REGISTRY, spec_of

K, ROWS = 5, 24
RULED_OUT = torch.from_numpy(np.random.default_rng(0).random((ROWS, K)) < 0.4)
RULED_OUT[0] = False
SCORES = torch.from_numpy(np.random.default_rng(1).normal(size=(ROWS, K)))
CONTEXT = make_context(RULED_OUT.numpy(), K, transition_matrix(K), None)
OWN = """
import complabel

def loss(scores, labels):
    return scores.softmax(1).gather(1, labels[:, None]).squeeze(1) ** 2

class Weighted(complabel.Objective):
    def loss(self, model, batch):
        return batch.rows * loss(model(batch.x), batch.labels)
"""


def value_and_gradient(spec, rows, labels):
    objective = LoadedMethod(spec, spec.default_loss).objective(
        TrainingSet(None, RULED_OUT, CONTEXT, np.random.default_rng(0))
    )
    scores = SCORES.clone().requires_grad_()
    batch = Batch(scores[rows], labels, masks(labels, K), rows, 1)
    with torch.no_grad():
        objective.after_step(torch.nn.Identity(), batch)
    value = objective.loss(torch.nn.Identity(), batch)
    return value, torch.autograd.grad(value, scores)[0]


@pytest.mark.parametrize(
    "name",
    [*(name for name in REGISTRY if not REGISTRY[name].several_labels), "paired:loss", "paired:Weighted"],
)
def test_several_labels_equal_an_example_for_each_pair(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paired.py").write_text(OWN)
    pairs = [(row, label) for row in range(ROWS) for label in range(K) if RULED_OUT[row, label]]
    by_hand = value_and_gradient(spec_of(name), *torch.tensor(pairs).T)
    torch.testing.assert_close(value_and_gradient(spec_of(name), torch.arange(ROWS), RULED_OUT), by_hand)


@pytest.mark.parametrize("name", [*METHODS, "cpe-t"])
@pytest.mark.parametrize("count", [1, ROWS], ids=["alone", "among others"])
def test_a_row_with_no_label_leaves_the_loss_finite(name, count):
    value, gradient = value_and_gradient(REGISTRY[name], torch.arange(count), RULED_OUT[:count])
    assert value.isfinite() and gradient.isfinite().all()
