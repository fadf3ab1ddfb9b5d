"""What users of scikit-learn expect of a classifier, and what makes its defaults safe."""

import tracemalloc

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from classifier.labelling import MASK, NOT_THIS, TRUTH, X, accuracy, draw_mask, noisy, quick
from complabel import METHODS, ComplabelError, covering_scorer
from complabel.classifier.predictor import CLIP, Scaling
from complabel.training import loop
from complabel.training.networks import centre_and_scale


# ml is a weak baseline, which test_classifier.py trains on several labels a row.
@pytest.mark.parametrize("method", [name for name in METHODS if name != "ml"])
def test_every_method_learns(method):
    assert accuracy(quick(method=method, weight_decay=1e-3, hidden=16).fit(X, NOT_THIS)) > 0.5


def test_the_kind_of_labels_chooses_the_method():
    x = X[:60]
    order = np.random.default_rng(0).random((60, 8)).argsort(1)
    chosen = [
        quick(steps=1, **more).fit(x, order < size).method_
        for size, more in [(1, {}), (3, {}), (6, {}), (6, {"noise_rate": 0.01})]
    ]
    assert chosen == ["scl-nl", "scl-nl", "proden-jitter", "scl-nl"]


def test_probabilities_scores_and_predictions_agree():
    model = quick(hidden=7).fit(X, NOT_THIS)
    shares, scores = model.predict_proba(X), model.decision_function(X)
    assert model.network_.parameters[0].shape == (7, 6)
    np.testing.assert_allclose(np.log(shares[:, 1] / shares[:, 0]), scores[:, 1] - scores[:, 0], atol=1e-4)
    assert np.array_equal(shares.argmax(1), model.predict(X))
    np.testing.assert_allclose(shares.sum(1), 1)


@pytest.mark.parametrize("method", ["cpe-i", "cpe-f"])
def test_the_decoder_without_torch_is_the_methods_own(method, monkeypatch):
    outcomes, train = [], loop.train_one
    monkeypatch.setattr(loop, "train_one", lambda *a, **k: outcomes.append(train(*a, **k)) or outcomes[-1])
    matrix = np.array([np.roll([0, 0.6, 0.3, 0.1], shift) for shift in range(4)])
    model = quick(method=method, transition=matrix, weight_decay=0, steps=10).fit(X, NOT_THIS)
    expected = outcomes[-1].last((X - model.centre_) / model.scale_)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-4)


def test_weights_decide_which_labels_count():
    x, y = np.vstack([X, X + 0.01]), np.append(NOT_THIS, TRUTH)  # the second half rules out the truth
    heeded, unheeded = (quick().fit(x, y, np.repeat([1, weight], len(X))) for weight in (0.01, 100))
    assert accuracy(heeded) > 0.85 and accuracy(unheeded) < 0.1
    assert heeded.score(x, y, np.repeat([1, 0], len(X))) == heeded.score(X, NOT_THIS)


def test_an_item_stays_on_one_side_of_the_inner_holdout(monkeypatch):
    problems, train = [], loop.train_one
    monkeypatch.setattr(loop, "train_one", lambda *a, **k: problems.append(a[1]) or train(*a, **k))
    rows, groups = np.arange(600) // 3, np.arange(600) // 6
    mask = draw_mask(TRUTH[rows], noisy(4), np.random.default_rng(0), 0.25)
    model = quick(steps=1).fit(X[rows], mask, groups=groups)
    training, held_out = (groups[each.positions] for each in (problems[0].train, problems[0].validation))
    assert len(training) + len(held_out) == 600 and 100 < len(held_out) < 130
    assert not set(training) & set(held_out)
    assert [model.estimate(X[rows], mask, groups=each).items for each in (None, groups)] == [200, 100]


def test_true_classes_measure_the_noise():
    mask = draw_mask(TRUTH, noisy(4, 0.12), np.random.default_rng(0))
    model = quick().fit(X + 0.01, NOT_THIS)  # or it would know these rows
    blind = model.estimate(X, mask)
    told = model.estimate(X, mask, true_classes=[*TRUTH[:300], *[None] * 900])
    assert blind.high < accuracy(model) and told.low < accuracy(model) < told.high and told.true_rows == 300


def test_fit_and_score_warn():
    with pytest.warns(UserWarning, match="predicts only 1 of the 4 classes"):
        model = quick(classes=range(4), weight_decay=1e3).fit(X, np.arange(len(X)) % 3)
    with pytest.warns(UserWarning, match="3 is never ruled out.*cannot be trusted"):
        model.score(X, np.arange(len(X)) % 3)


def test_sparse_rows_are_learnt_from_and_never_all_made_dense():
    rng, n, d = np.random.default_rng(0), 6000, 3000
    truth = rng.integers(4, size=n)
    words = np.column_stack([truth * 5 + rng.integers(5, size=n), rng.integers(20, d, (n, 3))])
    x = sparse.coo_matrix((np.ones(4 * n), (np.arange(n).repeat(4), words.ravel())))
    quick(steps=1).fit(X, MASK)  # imports are not the rows' doing
    tracemalloc.start()
    model = quick(model="linear", steps=100).fit(x, draw_mask(truth, noisy(4), rng))
    assert accuracy(model, x, truth) > 0.9
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * d * 4 / 3
    some = x.tocsr()[:50]
    np.testing.assert_allclose(model.predict_proba(some), model.predict_proba(some.toarray()), atol=1e-5)


def test_metadata_reaches_a_pipeline():
    groups, weights = np.arange(len(X)) // 4, np.ones(len(X))
    with sklearn.config_context(enable_metadata_routing=True):
        plain = make_pipeline(StandardScaler(), quick())
        assert plain.fit(X, NOT_THIS).score(X, NOT_THIS) > 0.8
        model = quick().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
        metadata = {"groups": groups, "sample_weight": weights}
        assert cross_val_score(pipeline, X, NOT_THIS, cv=GroupKFold(2), params=metadata).min() > 0.8


@pytest.mark.filterwarnings("ignore:the model predicts only")
@pytest.mark.parametrize(("scoring", "best"), [(covering_scorer, 1e-3), ("accuracy", 1e3)])
def test_our_scorer_finds_the_better_model_and_plain_accuracy_the_worse(scoring, best):
    search = GridSearchCV(quick(), {"weight_decay": [1e3, 1e-3]}, cv=2, scoring=scoring, refit=False)
    assert search.fit(X, NOT_THIS).best_params_ == {"weight_decay": best}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"sample_weight": [1, 2]}, "one entry for each of the 1200 rows"),
        ({"sample_weight": np.arange(1200) - 1}, "row 0 of sample_weight is -1"),
        ({"groups": [1]}, "groups must have one entry"),
        ({"groups": np.zeros(1200)}, "only one row or item"),
    ],
)
def test_bad_metadata(more, message):
    with pytest.raises(ComplabelError, match=message):
        quick().fit(X, MASK, **more)


@pytest.mark.parametrize("share", [0.002, 0.3])
@pytest.mark.parametrize("code", [999_999, -999, 3e38])
def test_gap_codes_have_no_say_in_the_scaling(code, share):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=2000), rng.integers(2, size=2000), rng.integers(1, 6, 2000)])
    x, gaps = x.astype(np.float32), rng.random(2000) < share
    expected, x[gaps] = centre_and_scale(x[~gaps]), code
    scaling = Scaling.of(x, tight=False)
    np.testing.assert_allclose([scaling.centre, scaling.scale], expected, rtol=1e-5)
    assert np.abs(scaling(x)).max() == CLIP


def test_ordinary_columns_and_far_clusters_are_only_standardised():
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=900), rng.random(900) < 0.002, rng.normal(1000 * (np.arange(900) % 3 == 0))]
    x = np.column_stack(columns).astype(np.float32)
    centre, scale = centre_and_scale(x)
    np.testing.assert_array_equal(Scaling.of(x, tight=False)(x), (x - centre) / scale)
