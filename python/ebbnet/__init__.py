"""Runs MXNet checkpoints on NumPy arrays, and gives the memory back.

    with ebbnet.Model("resnet") as model:
        scores = model(batch)

With this package installed, `import mxnet` loads Ebbnet's library too.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._library import Error, library_path
from ._memory import Memory, memory, set_memory_limit

__all__ = ["Error", "Memory", "Model", "library_path", "memory", "set_memory_limit"]
__version__ = "0.1.0"

if TYPE_CHECKING:
    from ._model import Model
else:

    def __getattr__(name: str) -> object:
        # Model alone needs NumPy, and the ebb command should not wait for that.
        if name != "Model":
            raise AttributeError(f"module 'ebbnet' has no attribute {name!r}")
        from ._model import Model

        return Model

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
