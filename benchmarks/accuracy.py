"""The accuracy and the time of the default classifier and of its learners: python -m benchmarks.accuracy

docs/classifier.md has the results. The mix was tuned on other draws of the data sets in CHOSEN_ON and of
scikit-learn's digits, and its linear model on AG News. The neighbours' copy was also tuned on these draws of
PENDIGITS and LETTER, and the plain network on sets that include SATIMAGE and USPS.

The folder --tables holds NAME.csv.gz, with the class in a column `class`:
  hpc       `hpc_data` of the R package modeldata
  storms    10,000 random rows of dplyr's `storms`, by `status`
  diamonds  10,000 random rows of ggplot2's `diamonds`, by `cut`
  agnews    the 7,600 test articles of AG News (Zhang, Zhao and LeCun, 2015), in a column `text`
"""

import argparse
import io
import tempfile
import time
import warnings
from contextlib import chdir, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

from complabel import ComplementaryClassifier, cli, load_model, uniform_complementary_labels
from complabel.data import store
from complabel.seeds import stream

MOST_TRAINING_ROWS, MOST_TEST_ROWS = 6000, 4000
TABLES = ("hpc", "storms", "diamonds")
CHOSEN_ON = ("pendigits", "letter", "drive", *TABLES)
UNSEEN = ("satimage", "usps", "waveform2")
REAL = ("lost", "msrcv2", "birdsong", "italian")

LEARNERS = [{}, {"model": "mlp"}, {"model": "trees"}, {"model": "neighbours"}, {"method": "scl-nl"}]
# The labels, the data sets, the draws and the parameters. Times are compared with those of the last.
STUDIES = {
    "one": ("one label", CHOSEN_ON, 3, LEARNERS),
    "answers": ("yes/no", CHOSEN_ON, 3, LEARNERS),
    "unseen-one": ("one label", UNSEEN, 3, LEARNERS),
    "unseen-answers": ("yes/no", UNSEEN, 3, LEARNERS),
    "real": ("given", REAL, 5, [{}, {"method": "proden-jitter"}]),
}

Rows = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # the features, the classes and any given labels


def load(name: str, mirror: str | None, tables: Path | None) -> Rows:
    if name not in TABLES:
        with tempfile.TemporaryDirectory() as folder:
            store.fetch({"source": "builtin", "name": name}, Path(folder, "rows.npz"), mirror)
            data = store.read(Path(folder, "rows.npz"))
        return data.features, data.labels, data.ruled_out
    frame = pd.read_csv(tables / f"{name}.csv.gz")
    classes, numbers = pd.factorize(frame.pop("class"), sort=True)[0], pd.get_dummies(frame).astype(float)
    return numbers.fillna(numbers.median()).to_numpy(), classes, None


def draw(rows: Rows, labels: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The training rows, their labels and the test rows. Given labels get PLENCH's 90% for training."""
    _, truth, given = rows
    order, one_hot = rng.permutation(len(truth)), np.eye(truth.max() + 1, dtype=bool)
    if given is not None:
        train, test = np.split(order, [len(order) * 9 // 10])
        return train, given[train], test
    train, test = np.split(order, [min(len(order) * 7 // 10, MOST_TRAINING_ROWS)])
    mask = one_hot[uniform_complementary_labels(truth[train], len(one_hot), rng)]
    is_yes = rng.random((len(train), 1)) < (labels == "yes/no") / len(one_hot)
    return train, np.where(is_yes, ~one_hot[truth[train]], mask), test[:MOST_TEST_ROWS]


def measure(name: str, rows: Rows, labels: str, seed: int, parameters: dict) -> tuple[float, float]:
    """The true test accuracy in per cent, and the processor's seconds. All parameters meet the same rows."""
    (x, truth, _), (train, mask, test) = rows, draw(rows, labels, stream("defaults", name, seed))
    started = time.process_time()
    model = ComplementaryClassifier(**parameters, random_state=seed).fit(x[train], mask)
    seconds = time.process_time() - started
    return 100 * float(np.mean(model.predict(x[test]) == truth[test])), seconds


def measure_text(frame: pd.DataFrame, seed: int) -> float:
    """The true test accuracy of `complabel fit` on raw text, in per cent."""
    order = stream("text", seed).permutation(len(frame))
    train, test = (frame.iloc[rows] for rows in np.split(order, [MOST_TRAINING_ROWS]))
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        train.to_csv("true.csv", index=False)
        cli.main(f"simulate true.csv --is class --seed {seed} --out weak.csv".split())
        cli.main(f"fit weak.csv --not not --seed {seed} --out model".split())
        return 100 * float(np.mean(load_model("model").predict(test) == test["class"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--mirror", help="a folder or URL with the publishers' files")
    parser.add_argument("--tables", type=Path, help="without it, those four are left out")
    parser.add_argument("--studies", nargs="+", choices=[*STUDIES, "text"], default=[*STUDIES, "text"])
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "the model predicts only")
    x = np.random.default_rng(0).normal(size=(600, 16))
    ComplementaryClassifier().fit(x, np.arange(600) % 3)  # loads the libraries
    if "text" in options.studies and options.tables:
        frame = pd.read_csv(options.tables / "agnews.csv.gz")
        print(f"AG News: {np.mean([measure_text(frame, seed) for seed in range(3)]):.1f}")
    for labels, names, seeds, compared in filter(None, map(STUDIES.get, options.studies)):
        titles = [", ".join(each.values()) or "default" for each in compared]
        print(f"\n| {labels} |", " | ".join(titles), "| Seconds | Ratio |")
        print("| --- " * (len(compared) + 3) + "|")
        means = []
        for name in (name for name in names if options.tables or name not in TABLES):
            rows = load(name, options.mirror, options.tables)
            found = [[measure(name, rows, labels, seed, each) for each in compared] for seed in range(seeds)]
            accuracies, seconds = np.mean(found, 0).T
            means.append([*accuracies, seconds[0], seconds[0] / seconds[-1]])
            print(f"| {name} |", " | ".join(f"{each:.1f}" for each in means[-1]), "|", flush=True)
        print("| Mean |", " | ".join(f"{each:.1f}" for each in np.mean(means, 0)), "|")


if __name__ == "__main__":
    main()
