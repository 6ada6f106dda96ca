"""A module with some of its names changed, for those alone who are given it."""

from __future__ import annotations

from types import ModuleType
from typing import Any


def view_of(module: ModuleType, **changed: Any) -> ModuleType:
    view = ModuleType(module.__name__, module.__doc__)

    def look_up(name: str) -> Any:
        value = getattr(module, name)
        setattr(view, name, value)  # so that it costs no more than on the module from now on
        return value

    vars(view).update(changed, __getattr__=look_up, __dir__=lambda: sorted({*dir(module), *changed}))
    return view
