"""The measurement behind ComplementaryClassifier's default method, model and alpha (docs/classifier.md).

PENDIGITS is left out, so that it can test the choice. Run as `python -m benchmarks.defaults`.
"""

import argparse
import time

import numpy as np

from benchmarks.paper_cells import load_dataset
from complabel import ComplementaryClassifier, uniform_complementary_labels
from complabel.data.dataset import Dataset
from complabel.util.seeds import stream

DATASETS = ("waveform1", "satimage", "drive", "letter")
MOST_TRAINING_ROWS = 16_000
PAIRS = [
    *(("scl-nl", model) for model in ("mlp", "linear", "d-3-K")),
    *(("pc-sigmoid", model) for model in ("mlp", "linear")),
    *((method, "mlp") for method in ("ova-sigmoid", "pl", "ml")),
]
# A study is the kind of label, and the parameters to compare on it.
STUDIES = {
    "methods": ("complementary", [{"method": method, "model": model} for method, model in PAIRS]),
    "alpha": ("yes/no", [{"alpha": alpha} for alpha in (None, 0.5, 1)]),
    "rare": ("1% true", [{"alpha": alpha} for alpha in (None, 0.5)]),
}


def split(data: Dataset, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The official split, or 80% of the rows for training where there is none."""
    rows = np.arange(len(data.labels)) if data.n_train else rng.permutation(len(data.labels))
    train, test = np.split(rows, [data.n_train or len(rows) * 4 // 5])
    return rng.permutation(train)[:MOST_TRAINING_ROWS], test


def ruled_out(kind: str, truth: np.ndarray, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    true_share = {"complementary": 0, "yes/no": 1 / n_classes, "1% true": 0.01}[kind]
    one_hot = np.eye(n_classes, dtype=bool)
    mask = one_hot[uniform_complementary_labels(truth, n_classes, rng)]
    return np.where(rng.random((len(truth), 1)) < true_share, ~one_hot[truth], mask)


def accuracy(name: str, data: Dataset, kind: str, parameters: dict, seed: int) -> float:
    """True test accuracy. All parameters meet the same rows and labels."""
    rng = stream("defaults", name, seed)
    train, test = split(data, rng)
    mask = ruled_out(kind, data.labels[train], len(data.class_names), rng)
    model = ComplementaryClassifier(**parameters, random_state=seed).fit(data.features[train], mask)
    return float((model.predict(data.features[test]) == data.labels[test]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    options = parser.parse_args()
    datasets = {name: load_dataset(name, options.mirror) for name in options.datasets}
    print("| Labels | Parameters |", " | ".join(datasets), "| Mean | Seconds a fit |")
    print("| --- " * (len(datasets) + 4) + "|")
    for kind, candidates in map(STUDIES.get, options.studies):
        for parameters in candidates:
            started = time.process_time()
            means = [
                100 * np.mean([accuracy(name, data, kind, parameters, seed) for seed in range(options.seeds)])
                for name, data in datasets.items()
            ]
            seconds = (time.process_time() - started) / (len(datasets) * options.seeds)
            figures = " | ".join(f"{each:.1f}" for each in (*means, np.mean(means), seconds))
            named = ", ".join(f"{key} {value}" for key, value in parameters.items())
            print(f"| {kind} | {named} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
