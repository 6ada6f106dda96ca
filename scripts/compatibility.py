"""Writes docs/compatibility.md: the operators, C functions and tests of MXNet that a built library lacks."""

from __future__ import annotations

import argparse
import ctypes
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "compatibility.md"
HEADER = ROOT / "include" / "mxnet" / "c_api" / "missing.h"
STAND_IN = b"This operator is not implemented."

# Each maps patterns to reasons. A name gets the reason of the first pattern that is found in it.
INT8 = "Running int8 graphs is not built. Use the floating-point model"
BACK_ENDS = "Ebbnet fuses graphs itself, and has no back ends to partition them for"
FUNCTION_REASONS = {
    "Quantization": INT8,
    "mixed precision": "Cast the block or its arrays to float16",
    "Partitioning": BACK_ENDS,
    "extension": "They are written against MXNet's internals. Python custom operators work",
    "CUDA source": "Ebbnet launches only its own kernels",
    "engine": "There is none: calls are synchronous",
    "differentiation": "MXNet refuses it too",
    "NNVM": "No front end uses it",
}
OPERATOR_REASONS = {
    "quantiz|calibrate": INT8,
    "^_sg_": BACK_ENDS,
    "^_(Native|NDArray)$": "`mx.operator.CustomOp` replaces these",
    "^_imdecode$": "`mx.image.imdecode` replaces it",
    "^_(CachedOpThreadSafe|CrossDeviceCopy|CustomFunction|NoGradient)$": "No saved graph has these",
}
TEST_REASONS = {
    "test_subgraph": BACK_ENDS,
    "quantization_op": INT8,
    "python_op": "It needs `_Native`",
    "zero_prop2": "It expects `batch_take` to have no gradient, and here it has one",
    "test_foreach$": "It gives `backward` a gradient of the wrong shape, which MXNet does not notice",
    "arcsinh": "It expects MXNet's second derivative, whose sign is wrong",
    "np_mean": "It expects a sum of int8 to overflow before it is divided",
    "np_cumsum": "It expects a float16 sum to be rounded at each step",
    "np_(concat|expand_dims)": "It expects gradients for boolean arrays",
    "np_binary_funcs": "It expects the remainder of integers to have a gradient of zero",
}

INTRODUCTION = """\
# Compatibility

These parts of MXNet 1.9.1 are not built. Each is still listed or exported, so programs import and link, and
using one raises a `NotImplementedError` that names it. [Moving from MXNet](migrating.md) lists what behaves
differently.

`scripts/compatibility.py` writes this page from the library, and from the output of `make suite FILES=all`.
"""
TESTS_HEADING = "## MXNet's tests"


def missing_operators(library: ctypes.CDLL) -> tuple[list[str], int]:
    """Returns their names, and the number of all operators."""
    count, handles = ctypes.c_uint32(), ctypes.POINTER(ctypes.c_void_p)()
    if library.MXSymbolListAtomicSymbolCreators(ctypes.byref(count), ctypes.byref(handles)) != 0:
        raise RuntimeError("the library cannot list its operators")
    names = []
    for handle in handles[: count.value]:
        name, summary = ctypes.c_char_p(), ctypes.c_char_p()
        results = [name, summary, *(ctypes.c_void_p() for _ in range(5))]
        if library.NNGetOpInfo(ctypes.c_void_p(handle), *map(ctypes.byref, results)) != 0:
            raise RuntimeError("the library cannot describe an operator")
        if name.value and summary.value == STAND_IN:
            names.append(name.value.decode())
    return names, count.value


def missing_functions() -> dict[str, list[str]]:
    """The functions of the header, under the comments that head their groups."""
    groups = re.findall(r"^/\* ([^\n]*)\. \*/\n(MXNET_DLL .*?)\n\n", HEADER.read_text(), re.M | re.S)
    return {feature: re.findall(r"MXNET_DLL int (\w+)", body) for feature, body in groups}


def listing(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def reason_for(name: str, reasons: dict[str, str]) -> str:
    for pattern, reason in reasons.items():
        if re.search(pattern, name):
            return reason
    raise SystemExit(f"{name} is missing, and {__file__} gives no reason")


def table(heading: str, names: list[str], reasons: dict[str, str]) -> str:
    groups = defaultdict(list)
    for name in names:
        groups[reason_for(name, reasons)].append(name)
    rows = (f"| {listing(group)} | {reason} |" for reason, group in groups.items())
    return "\n".join([f"| {heading} | Reason |", "|---|---|", *rows])


def tests_section(output: str) -> str:
    score = re.search(r"^(\d+) of (\d+) of MXNet's tests pass", output, re.M)
    if score is None:
        raise SystemExit("the suite's output has no last line with its score")
    summary = (
        f"Of the {int(score[2]):,} Python tests that MXNet passes offline, Ebbnet passes {int(score[1]):,}."
    )
    failed = re.findall(r"^(test_\w+\.py::\S+): ", output, re.M)
    return f"\n\n{summary}\n\n{table('Tests that fail', failed, TEST_REASONS)}\n"


def make_page(library: ctypes.CDLL, tests: str) -> str:
    names, total = missing_operators(library)
    rows = (
        f"| {feature} | {listing(functions)} | {reason_for(feature, FUNCTION_REASONS)} |"
        for feature, functions in missing_functions().items()
    )
    parts = [
        INTRODUCTION.rstrip(),
        "## C functions",
        "\n".join(["| Feature | Functions | Reason |", "|---|---|---|", *rows]),
        "## Operators",
        f"{len(names)} of {total} operators are missing. Their aliases are not shown. Python drops a\n"
        "prefix such as `_contrib_`, and puts the operator in `mx.nd.contrib`.",
        table("Operators", names, OPERATOR_REASONS),
        TESTS_HEADING + tests,
    ]
    return "\n\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libmxnet.so")
    parser.add_argument("--suite", type=Path, help="the suite's output; without it, the tests stay as listed")
    parser.add_argument("--output", type=Path, default=PAGE)
    arguments = parser.parse_args()
    if not arguments.library.is_file():
        parser.error(f"there is no library at {arguments.library}; build it first")
    tests = (
        tests_section(arguments.suite.read_text())
        if arguments.suite
        else PAGE.read_text().split(TESTS_HEADING)[1]
    )
    arguments.output.write_text(make_page(ctypes.CDLL(str(arguments.library.resolve())), tests))


if __name__ == "__main__":
    main()
