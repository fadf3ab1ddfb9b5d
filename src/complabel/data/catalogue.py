"""The built-in data sets: what they hold and where they are published.

Standard library only, because the workflow imports this every time it plans.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from string import ascii_uppercase, digits
from typing import Literal

OPENML_SERVER = "https://www.openml.org/api/v1/xml"
UCI_ZIPS = "https://archive.ics.uci.edu/static/public/"
UCI_FILES = "https://archive.ics.uci.edu/ml/machine-learning-databases/"


@dataclass(frozen=True)
class Facts:
    """What planning needs to know. Counts map class name to rows, in sorted label order."""

    dim: int
    train_counts: dict[str, int]  # the whole file where there is no official split
    test_counts: dict[str, int] | None

    @property
    def n_train(self) -> int | None:
        return None if self.test_counts is None else sum(self.train_counts.values())


@dataclass(frozen=True)
class File:
    """One of a publisher's files."""

    name: str  # without the suffix of any compression
    rows: int
    layout: Literal["label-first", "label-last", "idx-images", "idx-labels"]
    suffix: str = ""  # as the publisher stores it: ".gz" or ".Z"


@dataclass(frozen=True)
class Builtin:
    title: str
    sha256: str  # Dataset.sha256() of the parsed rows
    facts: Facts
    files: tuple[File, ...]  # in row order
    addresses: tuple[str, ...] = ()  # best first; each a zip of the files, or a folder ending in "/"
    openml_id: int | None = None  # only where OpenML has the same rows in the same order
    package: str | None = None  # an installed package's folder that holds the files


def _counts(names: Iterable[object], rows: str) -> dict[str, int]:
    return {str(name): int(count) for name, count in zip(names, rows.split(), strict=True)}


BUILTIN: dict[str, Builtin] = {
    "mnist": Builtin(
        title="MNIST",
        sha256="ecd5f7843f1d1fff9b2b55c1d74a23eb4e1bb83d2903023bdd47cd3a698c4c68",
        facts=Facts(
            784,
            _counts(digits, "5923 6742 5958 6131 5842 5421 5918 6265 5851 5949"),
            _counts(digits, "980 1135 1032 1010 982 892 958 1028 974 1009"),
        ),
        files=(
            File("train-images-idx3-ubyte", 60000, "idx-images", ".gz"),
            File("train-labels-idx1-ubyte", 60000, "idx-labels", ".gz"),
            File("t10k-images-idx3-ubyte", 10000, "idx-images", ".gz"),
            File("t10k-labels-idx1-ubyte", 10000, "idx-labels", ".gz"),
        ),
        addresses=(
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
            "https://raw.githubusercontent.com/fgnt/mnist/master/",
            "http://yann.lecun.com/exdb/mnist/",  # the original, but said to refuse downloads often
        ),
        openml_id=554,
    ),
    "usps": Builtin(
        title="USPS",
        sha256="2b9d1a7ad14a0a17e558b2941648b4041f0b580d5dc0761b72e97ad5a86cae40",
        facts=Facts(
            256,
            _counts(digits, "1194 1005 731 658 652 556 664 645 542 644"),
            _counts(digits, "359 264 198 166 200 160 170 147 166 177"),
        ),
        files=(File("zip.train", 7291, "label-first", ".gz"), File("zip.test", 2007, "label-first", ".gz")),
        addresses=(
            "https://hastie.su.domains/ElemStatLearn/datasets/",
            "https://web.stanford.edu/~hastie/ElemStatLearn/datasets/",  # the book's earlier home
        ),
    ),
    "pendigits": Builtin(
        title="PENDIGITS",
        sha256="88e492f2a07b481d6cbcaf258b2b5567cb5c6d68939ac872dca59f805e05b1ac",
        facts=Facts(
            16,
            _counts(digits, "780 779 780 719 780 720 720 778 719 719"),
            _counts(digits, "363 364 364 336 364 335 336 364 336 336"),
        ),
        files=(File("pendigits.tra", 7494, "label-last"), File("pendigits.tes", 3498, "label-last")),
        addresses=(
            UCI_ZIPS + "81/pen+based+recognition+of+handwritten+digits.zip",
            UCI_FILES + "pendigits/",
        ),
        openml_id=32,
    ),
    "satimage": Builtin(
        title="SATIMAGE",
        sha256="5a80d7b3e3b4e3d814472dd0410846efe19d40d8af4f58311e96cecb7197b471",
        facts=Facts(
            36,
            _counts("123457", "1072 479 961 415 470 1038"),
            _counts("123457", "461 224 397 211 237 470"),
        ),
        files=(File("sat.trn", 4435, "label-last"), File("sat.tst", 2000, "label-last")),
        addresses=(UCI_ZIPS + "146/statlog+landsat+satellite.zip", UCI_FILES + "statlog/satimage/"),
    ),
    "letter": Builtin(
        title="LETTER",
        sha256="b8dd4f785c024e256758424de32961e1f138cb3cfb30df471d0bf6a91dbbf79b",
        facts=Facts(  # the first 15,000 rows and the last 5,000
            16,
            _counts(
                ascii_uppercase,
                "583 593 565 589 577 581 565 556 550 564 562 556 605 "
                "585 572 596 566 550 550 612 598 596 585 601 603 540",
            ),
            _counts(
                ascii_uppercase,
                "206 173 171 216 191 194 208 178 205 183 177 205 187 "
                "198 181 207 217 208 198 184 215 168 167 186 183 194",
            ),
        ),
        files=(File("letter-recognition.data", 20000, "label-first"),),
        addresses=(UCI_ZIPS + "59/letter+recognition.zip", UCI_FILES + "letter-recognition/"),
    ),
    "drive": Builtin(
        title="DRIVE",
        sha256="7975b63c43e612a0406c12b53265080ab9f25af59b76344f7eb39afd39551f14",
        facts=Facts(48, {str(label): 5319 for label in range(1, 12)}, None),
        files=(File("Sensorless_drive_diagnosis.txt", 58509, "label-last"),),
        addresses=(UCI_ZIPS + "325/dataset+for+sensorless+drive+diagnosis.zip", UCI_FILES + "00325/"),
    ),
    "waveform1": Builtin(
        title="WAVEFORM1",
        sha256="a6d71de2438a2137dd1c077243ee1feaeece28c157998f0aaa0ab94751cebbe5",
        facts=Facts(21, _counts("012", "1657 1647 1696"), None),
        files=(File("waveform.data", 5000, "label-last", ".Z"),),
        addresses=(UCI_ZIPS + "107/waveform+database+generator+version+1.zip", UCI_FILES + "waveform/"),
    ),
    "waveform2": Builtin(
        title="WAVEFORM2",
        sha256="743b5e1b6e4240bc1ffae21b8705e11a712c1be6653d1e0e42bd662fd5102509",
        facts=Facts(40, _counts("012", "1692 1653 1655"), None),
        files=(File("waveform-+noise.data", 5000, "label-last", ".Z"),),
        addresses=(UCI_ZIPS + "108/waveform+database+generator+version+2.zip", UCI_FILES + "waveform/"),
        openml_id=60,
    ),
    "digits": Builtin(
        title="DIGITS",
        sha256="151f636378d5431d371e214e2caa107b94f2b7dc900d5fc8a174f2378bee1b63",
        facts=Facts(64, _counts(digits, "178 182 177 183 181 182 181 179 174 180"), None),
        files=(File("digits.csv", 1797, "label-last", ".gz"),),
        package="sklearn/datasets/data",
    ),
}
