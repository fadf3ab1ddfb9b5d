"""The estimate stays honest when people err, cheat or skip. `pytest -s` prints the figures.

A logistic regression predicts scikit-learn's digits. Each draw takes new rows and simulates their labels.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from classifier.labelling import accuracy, draw_mask, estimate_accuracy, labelled, noisy, quick
from complabel.estimate.verdict import judge

DRAWS, K, ROWS = 200, 10, 1200
SLOW = pytest.mark.slow
ONE_HOT = np.eye(K, dtype=bool)


@cache
def digits():
    """The true classes, the class probabilities and the ink in each row of the picture, of unseen digits."""
    x, truth = load_digits(return_X_y=True)
    model = LogisticRegression(max_iter=500).fit(x[:100] / 16, truth[:100])
    return truth[100:], model.predict_proba(x[100:] / 16), x[100:].reshape(-1, 8, 8).sum(2)


def true_accuracy():
    truth, shares, _ = digits()
    return np.mean(shares.argmax(1) == truth)


class Draw:
    def __init__(self, seed, items=ROWS, copies=1):
        self.rng, self.items = np.random.default_rng(seed), np.arange(items).repeat(copies)
        rows = self.rng.integers(len(digits()[0]), size=items)[self.items]
        self.truth, self.shares, self.ink = (each[rows] for each in digits())
        self.predictions, self.asked = self.shares.argmax(1), self.rng.integers(K, size=items)[self.items]

    def chance(self, share):
        return self.rng.random(len(self.truth)) < share

    def denials(self, classes):
        return labelled(ONE_HOT[classes], items=self.items)

    def answers(self, false=0.0, missed=0.0, skipped=False):
        is_yes = np.where(self.asked == self.truth, ~self.chance(missed), self.chance(false))
        skipped = np.broadcast_to(skipped, len(is_yes))
        said = (ONE_HOT[self.asked] ^ is_yes[:, None]) & ~skipped[:, None]
        return labelled(said, items=self.items, answers=np.where(is_yes, 1, -1) * ~skipped, skipped=skipped)

    def with_gold(self, labels, is_gold):
        return replace(labels, true=np.where(is_gold, self.truth, -1))

    def judge(self, labels):
        return judge(labels, np.arange(len(self.truth)), self.predictions)


def uniform(draw):
    return draw.denials((draw.truth + draw.rng.integers(1, K, len(draw.truth))) % K)


def lazy(draw):
    """The three wrong classes that look most like the picture are never named."""
    ranked = np.where(ONE_HOT[draw.truth], 2, draw.shares).argsort(1)
    return draw.denials(ranked[np.arange(len(ranked)), draw.rng.integers(K - 4, size=len(ranked))])


def rules(draw):
    """A wide top is not a 4, a wide bottom not a 7, much ink not a 1, and no rule fires for the others."""
    fires = [draw.ink[:, 0] > 45, draw.ink[:, 7] > 45, draw.ink.sum(1) > 330]
    return labelled(np.transpose(fires) @ ONE_HOT[[4, 7, 1]])


def chosen_questions(draw):
    draw.asked = np.where(draw.chance(0.7), draw.predictions, draw.shares.argsort(1)[:, -2])
    return draw.answers(false=0.1, missed=0.05)


def hardest_skipped(draw):
    chance_of_truth = draw.shares[ONE_HOT[draw.truth]]
    return draw.answers(skipped=chance_of_truth < np.quantile(chance_of_truth, 0.15))


def unclear_skipped(draw):
    return draw.answers(skipped=draw.shares.max(1) < np.quantile(draw.shares.max(1), 0.15))


def careless_third(draw):
    """The third person clicks at random 30% of the time."""
    errors = np.resize([0, 0, 0.15], len(draw.truth))
    return draw.answers(errors, errors)


def covers(estimate):
    return estimate.low <= true_accuracy() <= estimate.high


GOLD_CASES = {
    "false yeses": lambda draw: draw.answers(false=0.02, missed=0.14),
    "missed yeses": lambda draw: draw.answers(missed=0.2),
    "lazy labels": lazy,
    "rules": rules,
    "chosen questions": chosen_questions,
    "skips": hardest_skipped,
}


@pytest.mark.parametrize(
    ("gold", "draws"),
    [(400, DRAWS), *(pytest.param(gold, 2000, marks=SLOW) for gold in (30, 100, 400))],
)
@pytest.mark.parametrize("case", GOLD_CASES)
def test_with_gold_the_interval_covers_and_is_no_wider(case, gold, draws):
    found, alone = [], []
    for draw in map(Draw, range(draws)):
        found.append(draw.judge(draw.with_gold(GOLD_CASES[case](draw), np.arange(ROWS) < gold)))
        alone.append(exact_width(int((draw.predictions == draw.truth)[:gold].sum()), gold))
    coverage, alarms = np.mean([(covers(each), not each.trusted) for each in found], 0)
    ratio = np.mean([each.high - each.low for each in found]) / np.mean(alone)
    print(f"\n{case}, {gold} gold: covers {coverage:.1%}, width {ratio:.2f} of gold's, alarms {alarms:.1%}")
    assert coverage >= 0.93 and ratio <= 1 + 1e-9 and alarms <= 0.03
    if case == "chosen questions" and gold == 400:  # these answers say the most about the predictions
        assert ratio < 0.95


@cache
def exact_width(hits, trials):
    return np.ptp(binomtest(hits, trials).proportion_ci())


@pytest.mark.parametrize(
    ("copies", "items", "case"),
    [
        (3, 300, careless_third),
        pytest.param(3, 4000, careless_third, marks=SLOW),
        pytest.param(2, 2000, lambda draw: draw.answers(0.02, 0.02), marks=SLOW),
        (1, ROWS, hardest_skipped),
        pytest.param(1, ROWS, unclear_skipped, marks=SLOW),
    ],
    ids=["small crowd", "large crowd", "pairs", "hardest skipped", "unclear skipped"],
)
def test_without_gold_the_interval_covers_or_is_withheld(copies, items, case, request):
    found = [(draw := Draw(seed, items, copies)).judge(case(draw)) for seed in range(DRAWS)]
    honest, trusted = np.mean([(covers(each) or not each.trusted, each.trusted) for each in found], 0)
    print(f"\n{request.node.callspec.id}: covers or is withheld {honest:.1%}, trusted {trusted:.1%}")
    assert honest >= 0.9
    if copies == 1:  # bounds can always be given, so withholding would be no cure
        assert trusted >= 0.95


@SLOW
def test_labellers_names_let_a_majority_be_trusted():
    found = []
    for draw in (Draw(seed, 1000, 3) for seed in range(DRAWS)):
        labels = replace(careless_third(draw), labellers=np.arange(3000) % 3, labeller_names="abc")
        found.append(draw.judge(labels))
    coverage, trusted = np.mean([(covers(each), each.trusted) for each in found], 0)
    print(f"\nnamed crowd: covers {coverage:.1%}, trusted {trusted:.1%}")
    assert coverage >= 0.93 and trusted >= 0.9
    assert {each.labellers[0].name for each in found} == {"c"}
    assert np.mean([each.labellers[0].with_rest for each in found]) == pytest.approx(0.85, abs=0.005)
    assert np.mean([each.error_rate for each in found]) == pytest.approx(0.05, abs=0.003)


@pytest.mark.parametrize(
    ("copies", "case"),
    [(1, uniform), (1, Draw.answers), pytest.param(3, Draw.answers, marks=SLOW)],
    ids=["not", "yes/no", "crowd"],
)
def test_clean_labels_seldom_raise_an_alarm(copies, case, request):
    found = [(draw := Draw(seed, ROWS // copies, copies)).judge(case(draw)) for seed in range(DRAWS)]
    coverage, alarms = np.mean([(covers(each), not each.trusted) for each in found], 0)
    print(f"\nclean {request.node.callspec.id}: covers {coverage:.1%}, alarms {alarms:.1%}")
    assert coverage >= 0.93 and alarms <= 0.05


@pytest.mark.parametrize("rate", [0.01, 0.05])
@pytest.mark.parametrize("kind", ["not", "yes/no"])
def test_the_figure_for_a_supposed_error_rate_is_right_at_that_rate(kind, rate):
    draw = Draw(0, 100_000)
    wrong = (draw.truth + draw.rng.integers(1, K, len(draw.truth))) % K
    denials = draw.denials(np.where(draw.chance(rate), draw.truth, wrong))
    found = draw.judge(denials if kind == "not" else draw.answers(rate, rate))
    assert found.accuracy < true_accuracy() - 0.03
    assert found.if_wrong[rate] == pytest.approx(true_accuracy(), abs=0.025)


@pytest.mark.parametrize(
    ("pick", "evidence"),
    [
        (lambda draw, labels: draw.predictions == 3, "100% of them are predicted as 3"),
        (lambda draw, labels: labels.skipped, "100% of them were skipped"),
        (
            lambda draw, labels: labels.said[ONE_HOT[draw.predictions]],
            "100% of them have a label that denies",
        ),
    ],
)
def test_gold_that_is_no_random_sample(pick, evidence):
    draw = Draw(0)
    labels = unclear_skipped(draw)
    found = draw.judge(draw.with_gold(labels, pick(draw, labels)))
    assert f"not a random sample: {evidence}" in found.bias_warning


def test_gold_beside_rules_is_a_random_sample_although_unlabelled_rows_are_left_out():
    draw = Draw(0, 10_000)
    labels = draw.with_gold(rules(draw), np.arange(10_000) < 2000)
    rows = np.flatnonzero(labels.is_labelled)
    found = judge(labels, rows, draw.predictions[rows])
    assert found.trusted and covers(found)


def test_a_gold_item_counts_once_however_often_it_was_asked_about():
    draw = Draw(0, ROWS, 5)
    is_right = draw.predictions == draw.truth
    rows = np.flatnonzero(~is_right | (np.arange(5 * ROWS) % 5 == 0))
    labels = draw.with_gold(draw.answers(), True)[rows]
    found = judge(labels, np.arange(len(rows)), draw.predictions[rows])
    assert found.accuracy == pytest.approx(is_right.mean())


def test_different_things_with_equal_features_do_not_vote():
    """Four coarse, correlated features make many rows equal, and a third of the rows have a random class."""
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(3000, 1)) * 4 + rng.normal(size=(3000, 4))).round()
    truth = np.where(rng.random(3000) < 1 / 3, rng.integers(3, size=3000), np.digitize(x[:, 0], [-2, 2]))
    said = draw_mask(truth, noisy(3), rng, true_share=1 / 3)
    model = quick().fit(x + 0.01, said)  # or it would know these rows
    found = model.estimate(x, said)
    assert found.items < 2000 and found.trusted and not found.contested_items
    assert found.low < accuracy(model, x, truth) < found.high


def test_few_gold_rows_give_way_to_sound_labels_only():
    draw, few = Draw(0), np.arange(ROWS) < 20
    assert draw.judge(draw.with_gold(uniform(draw), few)).basis == "labels"
    for unsound in (rules(draw), draw.answers(false=0.2)):
        found = draw.judge(draw.with_gold(unsound, few))
        assert (found.basis, found.trusted, covers(found)) == ("gold", True, True) and found.gold_needed


def test_errors_that_a_vote_leaves_withhold_the_figure():
    draw = Draw(0, 5000, 3)
    found = draw.judge(draw.answers(0.08, 0.08))
    assert "contradict each other" in found.bias_warning and found.accuracy < true_accuracy() - 0.05
    assert found.error_rate == pytest.approx(0.08, abs=0.01)


def test_too_few_yeses_have_two_causes():
    draw = Draw(0, 10_000)
    assert "miss some yeses or someone chose" in draw.judge(draw.answers(missed=0.2)).bias_warning


@pytest.mark.parametrize("draws", [20, pytest.param(DRAWS, marks=SLOW)])
@pytest.mark.parametrize("source", ["gold", "yes", "not"])
def test_the_recall_of_each_class(source, draws):
    """The digits are pooled into three classes, since "not" labels tell recalls only for a few."""
    truth, predictions, one_hot = digits()[0] % 3, digits()[1].argmax(1) % 3, np.eye(3, dtype=bool)
    recalls, covered = np.bincount(truth, predictions == truth) / np.bincount(truth), []
    for draw in map(Draw, range(draws)):
        true, predicted = draw.truth % 3, draw.predictions % 3
        said = one_hot[(true + draw.rng.integers(1, 3, ROWS)) % 3]
        is_known = np.arange(ROWS) < 500
        if source == "yes":
            said[is_known] = ~one_hot[true[is_known]]
        found = estimate_accuracy(predicted, said, true=np.where(is_known & (source == "gold"), true, -1))
        assert [each.predicted for each in found.classes] == pytest.approx(one_hot[predicted].mean(0))
        given = [each for each in found.classes if each.recall is not None]
        covered += [each.low <= recalls[each.name] <= each.high for each in given]
    print(f"\nrecall from {source}: given {len(covered) / 3 / draws:.0%}, covers {np.mean(covered):.1%}")
    assert len(covered) > 2 * draws and np.mean(covered) >= 0.9
