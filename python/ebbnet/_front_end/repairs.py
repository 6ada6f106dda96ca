"""What is changed in some modules of the front end, in memory, just after each has run."""

from __future__ import annotations

import functools
import re
import warnings
from typing import Any, Callable

import numpy as np

from .._library import library_path
from .old_numpy import IS_NUMPY_2
from .view import view_of


def _use_our_library(libinfo: Any) -> None:
    if not libinfo.__version__.startswith("1.9."):
        warnings.warn(
            f"mxnet {libinfo.__version__} runs on its own library, since Ebbnet needs the front end of 1.9: "
            "pip install --no-deps mxnet==1.9.1. EBB_IMPORT_HOOK=0 ends this warning.",
            stacklevel=1,
        )
        return
    try:
        path = str(library_path())
    except FileNotFoundError as error:
        raise ImportError(str(error)) from None
    find_other = libinfo.find_lib_path

    def find_lib_path(prefix: str = "libmxnet") -> Any:
        return [path] if prefix == "libmxnet" else find_other(prefix)

    libinfo.find_lib_path = find_lib_path


_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|\w+\(([^()]*)\))")


class _PlainTextType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, str)

    def __call__(cls, value: object = "", *encoding: Any) -> str:
        text = str(value, *encoding)
        if "np." in text and isinstance(value, (tuple, list, dict)):
            return _NUMPY_SCALAR.sub(r"\1\2", text)
        return text


class _PlainText(metaclass=_PlainTextType):
    """Stands for `str`, and writes (3, 4) where NumPy 2 makes that write (np.int64(3), np.int64(4))."""


def _print_scalars_plainly(module: Any) -> None:
    """For the modules that turn an operator's parameters into text."""
    if IS_NUMPY_2:
        module.str = _PlainText


def _as_python(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_python(element) for element in value]
    return float(value) if isinstance(value, (np.floating, np.integer)) else value


def _giving_floats(get: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(get)
    def get_floats(*arguments: Any, **options: Any) -> Any:
        result = get(*arguments, **options)
        return tuple(map(_as_python, result)) if type(result) is tuple else result

    return get_floats


def _make_metrics_give_floats(metric: Any) -> None:
    """NumPy 2 prints its scalars as np.float64(0.5), and a float32 one cannot be written as JSON."""
    base = metric.EvalMetric

    def adapt(cls: Any) -> None:
        for name in ("get", "get_global"):
            if callable(vars(cls).get(name)):
                setattr(cls, name, _giving_floats(vars(cls)[name]))

    def adapt_subclass(cls: Any, /, **options: Any) -> None:
        super(base, cls).__init_subclass__(**options)
        adapt(cls)

    def set_attribute(self: Any, name: str, value: Any) -> None:
        # In NumPy 2 a float plus a float32 is a float32, so a long epoch's sum would lose digits.
        if name.endswith("sum_metric") and isinstance(value, (np.float16, np.float32)):
            value = np.float64(value)
        super(base, self).__setattr__(name, value)

    for cls in {
        value for value in vars(metric).values() if isinstance(value, type) and issubclass(value, base)
    }:
        adapt(cls)
    base.__init_subclass__ = classmethod(adapt_subclass)
    if IS_NUMPY_2:
        base.__setattr__ = set_attribute


def _restore_tostring(recordio: Any) -> None:
    """Packing a record calls tostring(), which NumPy 2.3 removed, on its labels and on OpenCV's result."""

    class Packable(np.ndarray):  # type: ignore[type-arg]
        tostring = np.ndarray.tobytes

    def asarray(*arguments: Any, **options: Any) -> Any:
        return np.asarray(*arguments, **options).view(Packable)

    def imencode(*arguments: Any, **options: Any) -> Any:
        succeeded, encoded = opencv.imencode(*arguments, **options)
        return succeeded, asarray(encoded)

    opencv = recordio.cv2
    recordio.np = view_of(recordio.np, asarray=asarray)
    if opencv is not None:
        recordio.cv2 = view_of(opencv, imencode=imencode)


def _dispatch_division(protocol: Any) -> None:
    """The ufunc behind `/` is looked up by its name, which was true_divide and is now divide."""
    ufuncs = protocol._NUMPY_ARRAY_UFUNC_DICT
    if "true_divide" in ufuncs:
        ufuncs.setdefault("divide", ufuncs["true_divide"])


def _find_csr_matrix(module: Any) -> None:
    """Making any array looks for scipy.sparse.csr.csr_matrix, in a module that SciPy has deprecated."""
    if module.spsp is not None:
        module.spsp = view_of(module.spsp, csr=module.spsp)


REPAIRS: dict[str, Callable[[Any], None]] = {
    "mxnet.libinfo": _use_our_library,
    "mxnet._ctypes.ndarray": _print_scalars_plainly,
    "mxnet._ctypes.symbol": _print_scalars_plainly,
    "mxnet.symbol.symbol": _print_scalars_plainly,
    "mxnet.io.io": _print_scalars_plainly,
    "mxnet.ndarray.sparse": _find_csr_matrix,
    "mxnet.ndarray.utils": _find_csr_matrix,
    "mxnet.metric": _make_metrics_give_floats,
    "mxnet.recordio": _restore_tostring,
    "mxnet.numpy_dispatch_protocol": _dispatch_division,
}
