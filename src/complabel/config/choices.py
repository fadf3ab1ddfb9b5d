"""The words that some keys choose from. Training jobs import this, so it needs no pydantic."""

from typing import Literal, NamedTuple

Engine = Literal["auto", "fused", "torch", "plain"]
Validation = Literal[
    "hits", "covering", "zero-one", "zero-one-pc", "zero-one-ova", "zero-one-ml", "scel", "oracle", "none"
]
Precision = Literal["float32", "bfloat16"]
Augmentation = Literal["crop", "flip", "cutout", "autoaugment"]
Optimiser = Literal["adam", "adamw", "sgd"]
Schedule = Literal["constant", "step", "cosine"]


class BuiltInNetwork(NamedTuple):
    title: str
    options: dict[str, bool | int]  # with their defaults
    smallest_side: int  # of an image
    # For estimates of time and memory: for each pixel, with the default options.
    products: int
    activations: int


_RESNET_OPTIONS = {"width": 64, "max_pool": False}
CONVOLUTIONAL = {
    "lenet": BuiltInNetwork("LeNet", {}, 12, 4_000, 25),
    "resnet18": BuiltInNetwork("ResNet-18", _RESNET_OPTIONS, 1, 540_000, 1_500),
    "resnet34": BuiltInNetwork("ResNet-34", _RESNET_OPTIONS, 1, 1_130_000, 2_400),
}
