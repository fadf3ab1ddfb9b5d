"""A network that was kept in format 1: CPE-F on the digits 3, 5 and 8."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import complabel


def test_it_still_opens_and_predicts():
    network, (x, y) = (
        complabel.load_network(Path(__file__).with_name("network-1.npz")),
        load_digits(return_X_y=True),
    )
    known = np.isin(y, [3, 5, 8])
    assert list(network.classes) == ["3", "5", "8"]
    assert np.mean(network.predict(x[known]) == y[known].astype(str)) > 0.7
