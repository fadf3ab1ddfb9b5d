"""The classifier under torch's global modes, and under a caller that recodes its labels."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from sklearn.model_selection import cross_val_predict

from classifier.labelling import NOT_THIS, X, quick
from complabel import ComplabelError

pytestmark = pytest.mark.filterwarnings("ignore:the model predicts only")


@contextmanager
def doubles():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


def modes():
    return torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.get_default_dtype()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode, doubles])
@pytest.mark.parametrize("method", ["scl-nl", "proden-jitter"])
def test_torchs_modes_neither_change_a_fit_nor_are_changed(mode, method):
    expected = quick(method=method, steps=10).fit(X, NOT_THIS).decision_function(X)
    with mode():
        before = modes()
        scores = quick(method=method, steps=10).fit(X, NOT_THIS).decision_function(X)
        assert modes() == before
    np.testing.assert_array_equal(scores, expected)


def test_recoded_labels_are_named_as_the_cause_and_a_mask_cures_it():
    names = np.array(["a", "b", "c", "d"])
    model, options = quick(classes=list(names), steps=2), {"cv": 2, "method": "predict_proba"}
    with pytest.raises(ComplabelError, match="if cross_val_predict or a vote has recoded y"):
        cross_val_predict(model, X, names[NOT_THIS], **options)
    assert cross_val_predict(model, X, NOT_THIS[:, None] == np.arange(4), **options).shape == (len(X), 4)


def test_unsorted_numbers_as_classes_get_a_warning_on_their_order():
    with pytest.warns(
        UserWarning, match="follow the classes 2, 0, 1, 3, but scikit-learn's cross_val_predict"
    ):
        cross_val_predict(quick(classes=[2, 0, 1, 3], steps=1), X, NOT_THIS, cv=2, method="predict_proba")
