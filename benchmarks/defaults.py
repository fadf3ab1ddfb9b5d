"""The measurements behind ComplementaryClassifier's defaults: python -m benchmarks.defaults

BirdSong, Italian and PENDIGITS are left out of every comparison, so that they can test the choice.
docs/classifier.md has the results.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.paper_cells import load_dataset
from complabel import ComplementaryClassifier, uniform_complementary_labels
from complabel.data.dataset import Dataset
from complabel.estimator.accuracy import Estimate
from complabel.util.seeds import stream

MOST_TRAINING_ROWS = 16_000
PAPER_DATA = ("waveform1", "satimage", "drive", "letter")
TRUE_SHARES = {"complementary": lambda k: 0, "yes/no": lambda k: 1 / k, "1% true": lambda k: 0.01}
RULED_OUT_SHARES = {"30% ruled out": 0.3, "70% ruled out": 0.7}


class Study(NamedTuple):
    labels: str
    datasets: tuple[str, ...]
    seeds: int
    compared: list[dict]


_THREE_METHODS = [{"method": "scl-nl"}, {"method": "proden"}, {"method": "proden-jitter"}]
STUDIES = {
    "methods": Study(
        "complementary",
        PAPER_DATA,
        3,
        [{}, {"model": "linear"}, {"method": "pc-sigmoid"}],
    ),
    "alpha": Study("yes/no", PAPER_DATA, 3, [{}, {"alpha": 0.5}, {"alpha": 1}]),
    "rare": Study("1% true", PAPER_DATA, 3, [{}, {"alpha": 0.5}]),
    "some": Study("30% ruled out", ("satimage", "letter"), 3, _THREE_METHODS[::2]),
    "most": Study("70% ruled out", ("satimage", "letter"), 3, _THREE_METHODS),
    "candidates": Study("given", ("lost", "msrcv2"), 5, _THREE_METHODS),
    "real": Study("given", ("lost", "msrcv2", "birdsong", "italian"), 5, [{}, {"method": "proden"}]),
}


def split(data: Dataset, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """90/10 as in PLENCH for given labels. Otherwise the official split, or 80/20 where there is none."""
    rows = np.arange(len(data.labels)) if data.n_train else rng.permutation(len(data.labels))
    if data.ruled_out is not None:
        return rows[: len(rows) * 9 // 10], rows[len(rows) * 9 // 10 :]
    train, test = np.split(rows, [data.n_train or len(rows) * 4 // 5])
    return rng.permutation(train)[:MOST_TRAINING_ROWS], test


def ruled_out(kind: str, data: Dataset, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if data.ruled_out is not None:
        return data.ruled_out[rows]
    truth, k = data.labels[rows], len(data.class_names)
    one_hot = np.eye(k, dtype=bool)
    if kind in RULED_OUT_SHARES:
        order = (rng.random((len(rows), k)) + one_hot[truth]).argsort(1).argsort(1)
        return order < round(RULED_OUT_SHARES[kind] * k)
    mask = one_hot[uniform_complementary_labels(truth, k, rng)]
    return np.where(rng.random((len(truth), 1)) < TRUE_SHARES[kind](k), ~one_hot[truth], mask)


def trials(
    name: str, data: Dataset, kind: str, parameters: dict, seeds: int
) -> Iterator[tuple[float, Estimate]]:
    """The true test accuracy, and its estimate from weak labels. All parameters meet the same rows."""
    for seed in range(seeds):
        rng = stream("defaults", name, seed)
        train, test = split(data, rng)
        model = ComplementaryClassifier(**parameters, random_state=seed)
        model.fit(data.features[train], ruled_out(kind, data, train, rng))
        accuracy = float((model.predict(data.features[test]) == data.labels[test]).mean())
        yield accuracy, model.estimate(data.features[test], ruled_out(kind, data, test, rng))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    parser.add_argument("--seeds", type=int, help="in place of each study's own number")
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--datasets", nargs="+", help="in place of each study's own")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "the model predicts only")
    for study in (STUDIES[name] for name in options.studies):
        datasets = {name: load_dataset(name, options.mirror) for name in options.datasets or study.datasets}
        print(
            "\n| Labels | Parameters |", " | ".join(datasets), "| Mean | Seconds a fit | Untrusted | Missed |"
        )
        print("| --- " * (len(datasets) + 6) + "|")
        for parameters in study.compared:
            started, seeds = time.process_time(), options.seeds or study.seeds
            found = [
                each for item in datasets.items() for each in trials(*item, study.labels, parameters, seeds)
            ]
            seconds = (time.process_time() - started) / len(found)
            means = 100 * np.reshape([accuracy for accuracy, _ in found], (len(datasets), seeds)).mean(1)
            figures = " | ".join(f"{each:.1f}" for each in (*means, means.mean(), seconds))
            untrusted = sum(not estimate.trusted for _, estimate in found)
            missed = sum(each.trusted and not each.low <= accuracy <= each.high for accuracy, each in found)
            named = ", ".join(f"{key} {value}" for key, value in parameters.items()) or "the defaults"
            print(
                f"| {study.labels} | {named} | {figures} | {untrusted} | {missed} of {len(found)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
