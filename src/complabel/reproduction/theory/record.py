"""What the theory's measurements store: one JSON file, which needs no torch to read."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from complabel.files import read_errors, write_text
from complabel.keys import key_of

FORMAT = 1


@dataclass(frozen=True)
class Design:
    n_classes: int = 3
    points_per_class: int = 30
    weight_norm: float = 4.0  # features have a norm of at most 1
    draws: int = 10_000
    sizes: tuple[int, ...] = (100, 400, 1600, 6400, 25_600, 102_400)
    repeats: int = 30
    starts: int = 3
    steps: int = 100


@dataclass(frozen=True)
class Estimates:
    """Eq. 8 for one fixed model, over draws of the complementary labels."""

    form: str
    loss: str
    risk: float
    mean: float
    std: float
    edges: list[float]  # of a histogram
    counts: list[int]


@dataclass(frozen=True)
class Convergence:
    """By sample size, then by repeat."""

    form: str
    errors: list[list[float]]  # the risk of the fitted model, less the least risk
    deviations: list[list[float]]  # the largest |estimate - risk| that a search over the class found


@dataclass(frozen=True)
class Theory:
    seed: int
    design: Design
    margins: list[float]
    losses: dict[str, list[float]]  # each binary loss at the margins
    estimates: list[Estimates]
    convergence: list[Convergence]


def write_theory(path: Path, theory: Theory) -> None:
    content = asdict(theory)
    stored = {"format": FORMAT, "digest": key_of(content), "theory": content}
    write_text(path, json.dumps(stored, allow_nan=False) + "\n")


def read_theory(path: Path) -> Theory:
    with read_errors(f"the record {path}", "damaged", "Restore it, or delete it to measure it again."):
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise ValueError(f"its format {stored['format']} needs a newer complabel")
        content = stored["theory"]
        if key_of(content) != stored["digest"]:
            raise ValueError("its numbers do not match their digest")
        parts = {
            "design": Design(**{**content["design"], "sizes": tuple(content["design"]["sizes"])}),
            "estimates": [Estimates(**item) for item in content["estimates"]],
            "convergence": [Convergence(**item) for item in content["convergence"]],
        }
        return Theory(**{**content, **parts})
