"""Images are stored as flat rows, beside a row's shape: three sizes, with the channels first or last."""

from collections.abc import Sequence

Shape = tuple[int, ...]  # empty where the rows are not images


def image_shape(sizes: Sequence[int]) -> Shape:
    """Return the shape of a row with these axes, unless it is no image or its channels are in doubt."""
    match tuple(sizes):
        case (height, width) | (1, height, width) | (height, width, 1):
            return 1, height, width
        case (first, _, last) if (first == 3) != (last == 3):
            return tuple(sizes)
    return ()


def has_channels_last(shape: Shape) -> bool:
    return shape[0] not in (1, 3)


def channels_first(shape: Shape) -> Shape:
    return (shape[2], *shape[:2]) if has_channels_last(shape) else shape
