"""NumPy as it was at 1.19, where later releases have removed or changed something."""

from __future__ import annotations

import functools
import importlib
from types import ModuleType, SimpleNamespace
from typing import Any, Callable

import numpy as np

from .view import view_of

IS_NUMPY_2 = int(np.__version__.partition(".")[0]) >= 2

# NumPy 2 has some of these names again, for other things.
_PYTHON_TYPES = {
    "bool": bool,
    "int": int,
    "long": int,
    "float": float,
    "complex": complex,
    "object": object,
    "str": str,
    "unicode": str,
}

_REMOVED_VALUES = {
    **dict.fromkeys(["Inf", "Infinity", "infty", "PINF"], np.inf),
    **dict.fromkeys(["NaN", "NAN"], np.nan),
    "NINF": -np.inf,
    "PZERO": 0.0,
    "NZERO": -0.0,
    "float_": np.float64,
    "complex_": np.complex128,
    "bool8": np.bool_,
    "string_": np.bytes_,
    "unicode_": np.str_,
}

_RENAMED_FUNCTIONS = {
    "alltrue": "all",
    "sometrue": "any",
    "product": "prod",
    "cumproduct": "cumprod",
    "round_": "around",
    "row_stack": "vstack",
    "trapz": "trapezoid",
}

_REMOVED_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "in1d": lambda ar1, ar2, assume_unique=False, invert=False: np.isin(
        ar1, ar2, assume_unique, invert
    ).reshape(-1),
    "msort": lambda a: np.sort(a, axis=0),
    "asscalar": lambda a: a.item(),
    "asfarray": lambda a, dtype=np.float64: np.asarray(a, dtype),
}

_FINANCIAL_FUNCTIONS = ("mirr", "npv", "pmt", "ppmt", "pv", "rate")


def _call_renamed(name: str, *arguments: Any, **options: Any) -> Any:
    return getattr(np, name)(*arguments, **options)


def _call_financial(name: str, *arguments: Any, **options: Any) -> Any:
    try:
        financial = importlib.import_module("numpy_financial")
    except ImportError:
        raise ImportError(f"{name} has left NumPy. To use it: pip install numpy-financial") from None
    return getattr(financial, name)(*arguments, **options)


def _array(object: Any, dtype: Any = None, *, copy: bool | None = True, **options: Any) -> Any:
    """In NumPy 1, copy=False meant "only if need be", and an integer that was out of range wrapped round."""
    try:
        return np.array(object, dtype, copy=copy or None, **options)
    except OverflowError:
        return np.array(object, np.int64, **options).astype(dtype)


@functools.lru_cache(maxsize=None)
def old_numpy() -> ModuleType:
    removed = {
        **_REMOVED_VALUES,
        **_REMOVED_FUNCTIONS,
        # Not the new functions themselves, since the front end has a table that is keyed by those.
        **{old: functools.partial(_call_renamed, new) for old, new in _RENAMED_FUNCTIONS.items()},
        **{name: functools.partial(_call_financial, name) for name in _FINANCIAL_FUNCTIONS},
        "compat": SimpleNamespace(basestring=str, unicode=str, long=int),
    }
    # hasattr would make some releases warn.
    changed: dict[str, Any] = {name: value for name, value in removed.items() if name not in vars(np)}
    if IS_NUMPY_2:
        changed["array"] = _array
    return view_of(np, **changed, **_PYTHON_TYPES)
