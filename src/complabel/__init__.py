"""Learning from complementary labels: labels that name a class which an example does not belong to.

The names in __init__.pyi are the public library (docs/library.md). Submodules are internal, and
docs/architecture.md is their map.
"""

import lazy_loader

from complabel.old_pickles import keep_old_module_names

# Loaded on first use: the workflow starts many processes that never need torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
keep_old_module_names()
