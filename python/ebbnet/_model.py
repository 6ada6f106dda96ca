"""A checkpoint that is called like a function."""

from __future__ import annotations

import ctypes
import os
import re
import weakref
from collections import deque
from typing import TYPE_CHECKING, Any, Mapping, NoReturn, Sequence

import numpy as np

from ._checkpoint import find_checkpoint
from ._library import Error, check, library
from ._predictor import DTYPES, Predictor, c_names

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

# The role that EbbModelListInputs gives to what is neither a label nor a weight that the file lacks.
_INPUT = 0


class Model:
    """A saved MXNet model. Call it at any batch or image size, from any number of threads at once.

    `checkpoint` is the prefix of `prefix-symbol.json` and `prefix-0000.params`, either of those files, or a
    folder that holds one model. The latest weights are taken, unless `epoch` or `params` chooses others.
    `outputs` names inner nodes to take in place of the graph's own outputs. `dtypes` gives the types of the
    inputs that are not float32. `device` is "cpu", "gpu", "gpu:1", or a context such as `mx.gpu(0)`.
    """

    input_names: tuple[str, ...]
    """The inputs that a call must give, in the order that it takes them."""
    output_names: tuple[str, ...]

    def __init__(
        self,
        checkpoint: str | os.PathLike[str],
        epoch: int | None = None,
        *,
        params: str | os.PathLike[str] | None = None,
        outputs: str | Sequence[str] = (),
        dtypes: Mapping[str, DTypeLike] | None = None,
        device: object = "cpu",
    ) -> None:
        self._graph, self._params = find_checkpoint(
            os.fspath(checkpoint), epoch, None if params is None else os.fspath(params)
        )
        self._handle = self._load(
            [outputs] if isinstance(outputs, str) else outputs, dtypes or {}, _device_codes(device)
        )
        self._free = weakref.finalize(self, library().EbbModelFree, self._handle)
        # Those of the latest shapes, one for each call that overlapped. A deque's pop and append need no
        # lock, so a fork never leaves one held.
        self._idle: deque[Predictor] = deque()
        try:
            self._read_signature()
            self._check_names(dtypes or {})
        except BaseException:
            self.close()
            raise

    def _load(
        self, outputs: Sequence[str], dtypes: Mapping[str, DTypeLike], device: tuple[int, int]
    ) -> ctypes.c_void_p:
        codes = (ctypes.c_int * len(dtypes))(*(_type_code(name, dtype) for name, dtype in dtypes.items()))
        graph, params, handle = self._graph.read_bytes(), self._params.read_bytes(), ctypes.c_void_p()
        status = library().EbbModelCreateOn(
            graph,
            params,
            ctypes.c_size_t(len(params)),
            *device,
            len(dtypes),
            c_names(dtypes),
            codes,
            len(outputs),
            c_names(outputs),
            ctypes.byref(handle),
        )
        check(status, f"cannot load {self._graph} with {self._params}")
        return handle

    def _read_signature(self) -> None:
        count, names = ctypes.c_uint32(), ctypes.POINTER(ctypes.c_char_p)()
        codes, roles = ctypes.POINTER(ctypes.c_int)(), ctypes.POINTER(ctypes.c_int)()

        def listed() -> list[str]:
            return [names[index].decode(errors="surrogateescape") for index in range(count.value)]

        check(library().EbbModelListInputs(self._handle, *map(ctypes.byref, (count, names, codes, roles))))
        role_of = dict(zip(listed(), roles[: count.value]))
        # A label that nothing gives a type is left as float32.
        self._dtypes = {name: DTYPES[max(code, 0)] for name, code in zip(role_of, codes[: count.value])}
        self.input_names = tuple(name for name, role in role_of.items() if role == _INPUT)
        check(library().EbbModelListOutputs(self._handle, ctypes.byref(count), ctypes.byref(names)))
        self.output_names = tuple(listed())

    def _check_names(self, given: Mapping[str, object]) -> None:
        for name in given:
            if name not in self._dtypes:
                raise TypeError(f"the model has no input {name!r}; its inputs are {list(self.input_names)}")

    def __call__(self, /, *inputs: ArrayLike, **named_inputs: ArrayLike) -> Any:
        """Gives the model's output as a new array, or a list of them if it has several.

        Inputs come in the order of `input_names`, or by name, and are converted to the model's types.
        """
        if len(inputs) > len(self.input_names):
            raise TypeError(f"{len(inputs)} arrays were given for the inputs {list(self.input_names)}")
        given = dict(zip(self.input_names, inputs))
        for name in given.keys() & named_inputs.keys():
            raise TypeError(f"input {name!r} is given twice")
        outputs = self._run({**given, **named_inputs})
        return outputs[0] if len(outputs) == 1 else outputs

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
        """Like a call, with inputs and outputs by name."""
        return dict(zip(self.output_names, self._run(inputs)))

    def _run(self, inputs: Mapping[str, ArrayLike]) -> list[NDArray[Any]]:
        self._check_open()
        self._check_names(inputs)
        absent = [name for name in self.input_names if name not in inputs]
        if absent:
            raise TypeError(
                f"no array was given for {absent}; the model's inputs are {list(self.input_names)}"
            )
        arrays = {name: _convert(name, value, self._dtypes[name]) for name, value in inputs.items()}
        predictor = self._take_predictor({name: array.shape for name, array in arrays.items()})
        try:
            return predictor.run(arrays)
        finally:
            self._idle.append(predictor)
            if self.closed:
                self._free_idle()

    def _take_predictor(self, shapes: Mapping[str, tuple[int, ...]]) -> Predictor:
        while (predictor := self._pop_idle()) is not None:
            if predictor.shapes == shapes:
                return predictor
            predictor.free()
        try:
            return Predictor(self._handle, shapes, len(self.output_names))
        except (Error, ValueError):
            self._check_open()  # another thread may just have closed it
            raise

    def _pop_idle(self) -> Predictor | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _free_idle(self) -> None:
        while (predictor := self._pop_idle()) is not None:
            predictor.free()

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("the model is closed")

    @property
    def closed(self) -> bool:
        return not self._free.alive

    def close(self) -> None:
        """Gives the model's memory back to the system. Calls under way on other threads finish first."""
        self._free()
        self._free_idle()

    def __enter__(self) -> Model:
        self._check_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Model cannot be pickled or copied. Share it between threads, or load it in each process"
        )

    def __repr__(self) -> str:
        state = (
            "closed" if self.closed else f"{', '.join(self.input_names)} -> {', '.join(self.output_names)}"
        )
        return f"<ebbnet.Model {self._graph}: {state}>"


def _device_codes(device: object) -> tuple[int, int]:
    match = re.fullmatch(r"(cpu|gpu)(?::(\d{1,9})|\((\d{1,9})\))?", str(device).strip().lower())
    if match is None:
        raise ValueError(f"the device is {device!r}, but must be 'cpu', 'gpu', or a GPU such as 'gpu:1'")
    return 1 if match[1] == "cpu" else 2, int(match[2] or match[3] or 0)


def _type_code(name: str, dtype: DTypeLike) -> int:
    if np.dtype(dtype) not in DTYPES:
        raise TypeError(
            f"input {name!r} cannot be {np.dtype(dtype)}; the types are {', '.join(map(str, DTYPES))}"
        )
    return DTYPES.index(np.dtype(dtype))


def _convert(name: str, value: ArrayLike, dtype: np.dtype[Any]) -> NDArray[Any]:
    # NumPy would read one of MXNet's arrays an element at a time.
    array = np.asarray(value.asnumpy() if hasattr(value, "asnumpy") else value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"input {name!r} must be an array of real numbers, but its type is {array.dtype}")
    if dtype.kind == "f":
        return np.asarray(array, dtype, order="C")
    with np.errstate(invalid="ignore"):
        converted = np.asarray(array, dtype, order="C")
    if array.dtype != dtype and not np.array_equal(converted, array):
        raise ValueError(
            f"input {name!r} is {dtype}, which cannot hold all of the {array.dtype} values given"
        )
    return converted
