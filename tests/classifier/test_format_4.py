"""A stored model of format 4: a mix of a network, trees and a copy of neighbours, on each kind of column.

Beside it lie 22 rows with the probabilities that it gave them. It was trained on five of them.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from complabel import ComplabelError, load_model

PATH = Path(__file__).with_name("format-4.model")
ROWS = pd.read_csv(PATH.with_suffix(".csv"))

pytestmark = pytest.mark.filterwarnings("ignore:Missing values filled")


def test_it_gives_the_probabilities_that_it_gave_then():
    np.testing.assert_allclose(load_model(PATH).predict_proba(ROWS), ROWS[["cat", "dog", "owl"]], atol=1e-4)


def test_it_still_knows_its_training_rows():
    assert load_model(PATH).evaluate(ROWS, ruled_out="not", random=True).rows == 22 - 5


@pytest.mark.parametrize("change", [{"awake": 47}, {"home": "castle"}, {"note": "miaule et dort"}])
def test_it_still_knows_its_units_categories_and_words(change):
    with pytest.raises(ComplabelError, match=next(iter(change))):
        load_model(PATH).predict(ROWS.assign(**change))
