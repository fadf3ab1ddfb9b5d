"""A classifier that 79fd17d pickled, with a network, trees and the neighbours' rows in its mix."""

import pickle
from pathlib import Path

import numpy as np


def test_it_gives_the_scores_that_it_gave_then():
    model, x, scores = pickle.loads(Path(__file__).with_name("classifier-79fd17d.pickle").read_bytes())
    assert min(model.learners_[name] for name in ("mlp", "trees", "neighbours")) > 0
    np.testing.assert_allclose(model.decision_function(x), scores, atol=1e-4)
