"""Loads a module so that its own import statements, and no others, see the libraries of its day.

An import statement calls the `__import__` of its module's builtins. Each adapted module is given builtins
with another `__import__`, which hands out stand-ins. So nothing shared changes, not even for a moment.
"""

from __future__ import annotations

import builtins
import warnings
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, Iterable, Mapping, Sequence

from .old_distutils import distutils
from .old_numpy import old_numpy
from .repairs import REPAIRS


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    if level == 0 and name == "distutils.version":
        stand_in: ModuleType = distutils.version if fromlist else distutils
        return stand_in
    module = builtins.__import__(name, globals, locals, fromlist, level)
    if level == 0 and (name == "numpy" or (name.startswith("numpy.") and not fromlist)):
        return old_numpy()
    return module


_BUILTINS = {**vars(builtins), "__import__": _import}


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _BUILTINS
        super().exec_module(module)
        if self.name in REPAIRS:
            REPAIRS[self.name](module)

    def source_to_code(self, *arguments: Any, **options: Any) -> CodeType:  # type: ignore[override]
        # Later Pythons warn of the backslashes in its docstrings, which no user can mend.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SyntaxWarning)
            warnings.simplefilter("ignore", DeprecationWarning)
            return super().source_to_code(*arguments, **options)


def find_adapted(name: str, path: Sequence[str] | None, finders: Iterable[Any]) -> ModuleSpec | None:
    """Finds the module where `finders` would, and has it adapted as it loads."""
    for finder in finders:
        spec: ModuleSpec | None = finder.find_spec(name, path) if hasattr(finder, "find_spec") else None
        if spec is not None:
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _Loader(name, spec.loader.path)
            return spec
    return None
