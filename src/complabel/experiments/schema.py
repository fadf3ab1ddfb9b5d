"""The configuration's keys and types. config/README.md describes them; config.yaml has the defaults."""

from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
)

from complabel.data.sources import SourceConfig
from complabel.report.contents import ReportConfig
from complabel.results.tables.style import LatexStyle
from complabel.training.recipe import Engine, Validation
from complabel.util.limits import Limits
from complabel.util.sections import (
    FUNCTION_PATTERN,
    Count,
    Name,
    Names,
    Number,
    Positive,
    Section,
    Share,
    Whole,
    expecting,
    listed,
)

RowsOrAll = Annotated[Count | Literal["all"], expecting("a number of rows from 1, or all")]
Interval = Annotated[Count | Literal["epoch"], expecting("a number of steps from 1, or epoch")]
Matrix = Annotated[str | list[list[float]], expecting("a file name, or a list of rows of numbers")]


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


class SearchConfig(Section):
    weight_decay: Annotated[list[Number], BeforeValidator(listed), Field(min_length=1)]


class Overrides(Section):
    model: Name | None = None
    search: SearchConfig | None = None
    training: Training = Training()


class MethodConfig(Overrides):
    risk: str
    loss: str | None = None
    takes_masks: bool = False
    alpha: Annotated[Number, Field(le=1)] = 0.0
    label: str | None = None
    heading: str | None = None
    subheading: str = ""
    varies: Name | None = None


class ModelConfig(Section):
    kind: Literal["linear", "mlp", "module"]
    hidden: Count | None = None
    per_class: bool = False
    factory: Annotated[str, StringConstraints(pattern=FUNCTION_PATTERN)] | None = None


class LabelModelConfig(Section):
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
    label_model: LabelModelConfig | None = None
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
    label_model: LabelModelConfig | None = None
    figure: bool = False
    latex: LatexStyle = LatexStyle()
    published: str | None = None


class Statistics(Section):
    test: Literal["paired", "welch"]
    level: Annotated[Share, Field(gt=0)]


class Config(Section):
    run: Names
    reading: Name
    seed: Whole
    mirror: str | None
    engine: Engine
    device: Annotated[str, StringConstraints(pattern=r"^(cpu|mps|cuda(:\d+)?)$")]
    trials_per_job: Count | None
    statistics: Statistics
    search: SearchConfig
    training: Training
    readings: dict[Name, Overrides]
    datasets: dict[Name, SourceConfig]
    models: dict[Name, ModelConfig]
    methods: dict[Name, MethodConfig]
    experiments: dict[Name, Experiment]
    report: ReportConfig = ReportConfig()
    latex: LatexStyle = LatexStyle()
    limits: Limits = Limits()
