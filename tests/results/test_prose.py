"""Lists and numbers in sentences."""

import pytest

from complabel.errors import listed, signed


@pytest.mark.parametrize(
    ("items", "text"),
    [("", ""), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c"), ("abcde", "a, b, c and 2 more")],
)
def test_a_list_is_joined_and_shortened(items, text):
    assert listed(items, most=3) == text


def test_a_number_that_rounds_to_zero_has_no_sign():
    assert [signed(value) for value in (1.26, -1.26, -0.04)] == ["+1.3", "−1.3", "0.0"]
