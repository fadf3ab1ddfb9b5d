"""The configuration's keys and types. config/README.md describes them; config.yaml has the defaults."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    WrapValidator,
)

from complabel.recipe import Engine, Validation


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple | None) else [value]


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


def _expecting(expected: str) -> WrapValidator:
    """One message for a union, in place of one for each of its types."""

    def check(value: Any, as_declared: Callable[[Any], Any]) -> Any:
        try:
            return as_declared(value)
        except ValidationError:
            raise ValueError(f"expected {expected}") from None

    return WrapValidator(check)


FUNCTION_PATTERN = r"^[\w.]+:\w+$"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"  # names become file names and shell words
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Names = Annotated[list[Name], BeforeValidator(_listed), Field(min_length=1)]
Whole = Annotated[int, BeforeValidator(_not_boolean), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Number = Annotated[float, BeforeValidator(_not_boolean), Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(lt=1)]
RowsOrAll = Annotated[Count | Literal["all"], _expecting("a number of rows from 1, or all")]
Interval = Annotated[Count | Literal["epoch"], _expecting("a number of steps from 1, or epoch")]
Matrix = Annotated[str | list[list[float]], _expecting("a file name, or a list of rows of numbers")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Training(Section):
    """Every key is optional, because readings, experiments and methods override single ones."""

    steps: Count | None = None
    batch_size: Count | None = None
    epochs: Count | None = None
    validate_every: Interval | None = None
    learning_rate: Positive | None = None
    betas: tuple[Share, Share] | None = None
    epsilon: Positive | None = None
    decay_biases: bool | None = None
    loss_scale: Positive | None = None
    class_factor: bool | None = None
    initialiser: Literal["normal", "uniform"] | None = None
    shared_start: bool | None = None
    standardise: Literal["features", "rows", "unit", "none"] | None = None
    validation: Validation | None = None
    validation_fraction: Annotated[Share, Field(gt=0)] | None = None
    ties: Literal["earliest", "latest"] | None = None


class Search(Section):
    weight_decay: Annotated[list[Number], BeforeValidator(_listed), Field(min_length=1)]


class Overrides(Section):
    model: Name | None = None
    search: Search | None = None
    training: Training = Training()


class Method(Overrides):
    risk: str
    loss: str | None = None
    takes_masks: bool = False
    alpha: Annotated[Number, Field(le=1)] = 0.0
    label: str | None = None
    heading: str | None = None
    subheading: str = ""
    varies: Name | None = None


class Model(Section):
    kind: Literal["linear", "mlp", "module"]
    hidden: Count | None = None
    per_class: bool = False
    factory: Annotated[str, StringConstraints(pattern=FUNCTION_PATTERN)] | None = None


class Source(Section):
    source: Literal["openml", "csv", "npz"]
    title: str | None = None
    id: Count | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] | None = None
    path: str | None = None
    target: str | None = None


class LabelModel(Section):
    model_config = ConfigDict(coerce_numbers_to_str=False)

    bias: Literal["uniform", "weak", "strong"] = "uniform"
    noise: Share = 0.0
    matrix: Matrix | None = None
    per_row: Count = 1


class Setting(Section):
    dataset: Name
    train: RowsOrAll
    test: RowsOrAll
    ordinary: Whole = 0
    classes: Annotated[list[str], Field(min_length=2)] | None = None
    label: str | None = None
    note: str = ""
    label_model: LabelModel | None = None
    priors: list[Number] | None = None
    model: Name | None = None
    trials: Count | None = None


class Experiment(Overrides):
    settings: Annotated[list[Setting], Field(min_length=1)]
    methods: Names
    trials: Count
    reading: Name | None = None
    seed: Whole | None = None
    number: str | None = None
    title: str | None = None
    layout: Literal["methods-across", "methods-down"] = "methods-across"
    headings: dict[Name, str] = {}
    label_model: LabelModel | None = None
    figure: bool = False


class Statistics(Section):
    test: Literal["paired", "welch"]
    level: Annotated[Share, Field(gt=0)]


class Report(Section):
    """The experiments that the report on the paper's tables draws on."""

    sensitivity: list[Name] = []
    alpha: list[Name] = []
    search: list[Name] = []
    confirmation: list[Name] = []


class Config(Section):
    run: Names
    reading: Name
    seed: Whole
    mirror: str | None
    engine: Engine
    device: Annotated[str, StringConstraints(pattern=r"^(cpu|mps|cuda(:\d+)?)$")]
    trials_per_job: Count | None
    statistics: Statistics
    search: Search
    training: Training
    readings: dict[Name, Overrides]
    datasets: dict[Name, Source]
    models: dict[Name, Model]
    methods: dict[Name, Method]
    experiments: dict[Name, Experiment]
    report: Report = Report()
