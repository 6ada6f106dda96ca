"""Runs a case through MXNet's Python front end, on whichever library that has loaded."""

from __future__ import annotations

import ctypes
import json
from typing import Any, Callable, Dict, List

import mxnet as mx
import numpy as np
from cases import Case, seeded

Arrays = List[np.ndarray]
# What a training pass leaves, by name: "train0" for an output, "grad0" for an input's gradient, and "state0"
# for an input that has changed.
Results = Dict[str, np.ndarray]


def graph_of(case: Case, output_count: int) -> dict[str, Any]:
    count = len(case.inputs)
    variables = [{"op": "null", "name": f"in{index}", "inputs": []} for index in range(count)]
    node = {
        "op": case.operator,
        "name": "node",
        "attrs": {key: str(value) for key, value in case.attributes.items()},
        "inputs": [[index, 0, 0] for index in range(count)],
    }
    return {
        "nodes": [*variables, node],
        "arg_nodes": list(range(count)),
        "heads": [[count, index, 0] for index in range(output_count)],
        "attrs": {"mxnet_version": ["int", 10901]},
    }


def shape_mode(case: Case) -> Any:
    return mx.np_shape(case.operator.startswith("_np"))


def head_gradients(outputs: list[Any]) -> Arrays:
    random = seeded("heads")
    return [np.asarray(random.uniform(-1, 1, output.shape)).astype(output.dtype) for output in outputs]


def on_device(array: np.ndarray) -> Any:
    return mx.nd.array(array, dtype=array.dtype)


class Trial:
    """One run of a case, on copies of its inputs. Use it within shape_mode()."""

    def __init__(self, case: Case, inputs: Arrays) -> None:
        self.case = case
        self.inputs = inputs
        internals = mx.sym.load_json(json.dumps(graph_of(case, 1))).get_internals()
        self.output_count = len(internals.list_outputs()) - len(inputs)
        self.symbol = mx.sym.load_json(json.dumps(graph_of(case, self.output_count)))
        self.arrays = {f"in{index}": on_device(array) for index, array in enumerate(inputs)}
        arguments = self.symbol.list_arguments()
        self.gradients = {
            f"in{index}": on_device(np.zeros_like(array))
            for index, (array, operand) in enumerate(zip(inputs, case.inputs))
            if array.dtype.kind == "f" and not operand.constant and f"in{index}" in arguments
        }

    def _bind(self, gradients: dict[str, Any]) -> Any:
        return self.symbol.bind(
            mx.context.current_context(),
            args=[self.arrays[name] for name in self.symbol.list_arguments()],
            args_grad=gradients or None,
            grad_req=dict.fromkeys(gradients, "write"),
            aux_states=[self.arrays[name] for name in self.symbol.list_auxiliary_states()],
        )

    def predict(self) -> Arrays:
        executor = self._bind({})
        outputs = executor.forward(is_train=False)
        mx.nd.waitall()  # or an error in an empty output surfaces in a later case
        return [output.asnumpy() for output in outputs]

    def call(self) -> list[Any]:
        """Applies the operator as mx.nd's functions do."""
        handle = ctypes.c_void_p()
        mx.base.check_call(mx.base._LIB.NNGetOpHandle(self.case.operator.encode(), ctypes.byref(handle)))
        keys, values = list(self.case.attributes), list(self.case.attributes.values())
        invoke = mx.nd._internal._imperative_invoke
        outputs: list[Any] = invoke(handle.value, list(self.arrays.values()), keys, values, None, False, True)
        return outputs

    def train_bound(self) -> Results:
        executor = self._bind(self.gradients)
        outputs = [output.copy() for output in executor.forward(is_train=True)]
        executor.backward([on_device(head) for head in head_gradients(outputs)])
        return self._results(outputs)

    def train_imperative(self) -> Results:
        return self._train_recorded(self.call)

    def train_cached(self) -> Results:
        graph = mx.nd.CachedOp(self.symbol)
        return self._train_recorded(lambda: graph(*[self.arrays[name] for name in self.symbol.list_inputs()]))

    def _train_recorded(self, forward: Callable[[], Any]) -> Results:
        mx.autograd.mark_variables(
            [self.arrays[name] for name in self.gradients], list(self.gradients.values())
        )
        with mx.autograd.record():
            outputs = forward()
        outputs = outputs if isinstance(outputs, list) else [outputs]
        mx.autograd.backward(outputs, [on_device(head) for head in head_gradients(outputs)])
        return self._results(outputs)

    def _results(self, outputs: list[Any]) -> Results:
        mx.nd.waitall()
        results = {f"train{index}": output.asnumpy() for index, output in enumerate(outputs)}
        for index, before in enumerate(self.inputs):
            if f"in{index}" in self.gradients:
                results[f"grad{index}"] = self.gradients[f"in{index}"].asnumpy()
            after = self.arrays[f"in{index}"].asnumpy()
            if after.tobytes() != before.tobytes():
                results[f"state{index}"] = after
        return results


def agree(case: Case, actual: np.ndarray, expected: np.ndarray) -> bool:
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    tolerance = case.tolerance(expected.dtype.name)
    return bool(np.allclose(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True))
