"""`complabel fit` on raw text, beside pipelines made by hand from TF-IDF: python -m benchmarks.text FILE

FILE has the columns `text` and `class`. docs/classifier.md has the results for the test split of AG News.
"""

import argparse
import io
import tempfile
from contextlib import chdir, redirect_stdout

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from complabel import ComplementaryClassifier, cli, load_model
from complabel.seeds import stream

TRAINING_ROWS, DRAWS = 6000, 3
# The components of a truncated SVD, if any, and the model. Each has the plain likelihood as its loss.
BY_HAND = [(None, "linear"), (None, "mlp"), (30, "mlp"), (100, "linear"), (100, "mlp"), (300, "linear")]


def by_hand(components: int | None, model: str, seed: int):
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english")
    fewer = TruncatedSVD(components, random_state=seed) if components else None
    return make_pipeline(words, fewer, ComplementaryClassifier("scl-nl", model, random_state=seed))


def accuracies(frame: pd.DataFrame, seed: int) -> dict[str, float]:
    """The pipelines train on all rows, whereas `fit` keeps a fifth for its estimate."""
    order = stream("text", seed).permutation(len(frame))
    train, test = (frame.iloc[rows] for rows in np.split(order, [TRAINING_ROWS]))
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        train.to_csv("true.csv", index=False)
        cli.main(f"simulate true.csv --is class --seed {seed} --out weak.csv".split())
        cli.main(f"fit weak.csv --not not --seed {seed} --out model".split())
        predictions, labels = (
            {"complabel fit": load_model("model").predict(test)},
            pd.read_csv("weak.csv")["not"],
        )
    for components, model in BY_HAND:
        pipeline = by_hand(components, model, seed).fit(train["text"], labels)
        predictions[f"{model} on {components or 'all'} inputs"] = pipeline.predict(test["text"])
    return {name: 100 * np.mean(each == test["class"]) for name, each in predictions.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    frame = pd.read_csv(parser.parse_args().file)
    found = pd.DataFrame([accuracies(frame, seed) for seed in range(DRAWS)]).T
    print(found.assign(mean=found.mean(axis=1)).round(1))


if __name__ == "__main__":
    main()
