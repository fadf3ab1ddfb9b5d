"""Random changes to a whole batch of images [n, channels, height, width], whose values run from 0 to 1.

Each image gets its own draw from torch's generator. Crop, flip and cutout are written out because kornia's
take two to three times as long.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from complabel.errors import ComplabelError
from complabel.user_code import load, seeded

Change = Callable[[Tensor], Tensor]


def crop(images: Tensor) -> Tensor:
    """Pad with black by an eighth of the shorter side, which is 4 pixels of 32, and cut out the old size."""
    n, _, height, width = images.shape
    margin = max(round(min(height, width) / 8), 1)
    top, left = torch.randint(2 * margin + 1, (2, n), device=images.device)
    windows = torch.nn.functional.pad(images, [margin] * 4).unfold(2, height, 1).unfold(3, width, 1)
    return windows[torch.arange(n, device=images.device), :, top, left]


def flip(images: Tensor) -> Tensor:
    """Mirror half of the images from left to right."""
    return torch.where(torch.rand(len(images), 1, 1, 1, device=images.device) < 0.5, images.flip(3), images)


def cutout(images: Tensor) -> Tensor:
    """Blacken half the height by half the width, around any pixel (DeVries and Taylor 2017)."""

    def band(size: int) -> Tensor:
        centres = torch.randint(size, (len(images), 1), device=images.device)
        from_start = torch.arange(size, device=images.device) - centres + size // 4
        return (from_start >= 0) & (from_start < size // 2)

    return images.masked_fill(
        band(images.shape[2])[:, None, :, None] & band(images.shape[3])[:, None, None], 0
    )


def autoaugment(images: Tensor) -> Tensor:
    """Apply one rule, for the whole batch, of the CIFAR-10 policy of Cubuk et al. (2019)."""
    return _cifar_policy()(images)


@cache
def _cifar_policy() -> Change:
    with seeded(0):  # or the first run of a process would draw otherwise than a resumed one
        from kornia.augmentation.auto import AutoAugment

        return AutoAugment("cifar10").requires_grad_(False)


CHANGES = {"crop": crop, "flip": flip, "cutout": cutout, "autoaugment": autoaugment}


def find_change(name: str) -> Change:
    """Return a built-in change, or a user's `module:function` with a check of its result."""
    if name in CHANGES:
        return CHANGES[name]
    function = load(name, "augmentation")

    def checked(x: Tensor) -> Tensor:
        changed = function(x)
        if not isinstance(changed, Tensor) or changed.shape != x.shape:
            found = list(changed.shape) if isinstance(changed, Tensor) else type(changed).__name__
            raise ComplabelError(f"{name} must return a tensor like its batch, {list(x.shape)}; got {found}")
        return changed.to(x)

    return checked
