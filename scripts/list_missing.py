"""Writes docs/missing.md: the operators and C functions of MXNet that a built library lacks."""

from __future__ import annotations

import argparse
import ctypes
import re
import textwrap
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "missing.md"
HEADER = ROOT / "include" / "mxnet" / "c_api" / "missing.h"
STAND_IN = b"This operator is not implemented."

# An operator belongs to the first family whose pattern is found in its name.
FAMILIES = {
    "Quantization and fused subgraphs": r"quantiz|calibrate|intgemm|^_sg_",
    "Sparse storage": r"(?i:sparse(?!Reg))|dgl_|getnnz|edge_id|cast_storage|_square_sum|^_scatter_(?!set)",
    "Control flow": r"^_(cond|foreach|while_loop|CachedOp)",
    "NumPy": r"^_np",
    "Linear algebra": r"linalg",
    "Images": r"^_image_|^_cv",
    "Random numbers": r"^_(random|sample)_",
    "Contributed": r"^_contrib_",
    "Others": r"",
}

INTRODUCTION = """\
# What is missing

These parts of MXNet 1.9.1 are not built. Each is still listed or exported, so programs import and link, and
using one raises a `NotImplementedError` that names it. There is no distributed KVStore.

`python scripts/list_missing.py build/libmxnet.so` writes this page.
"""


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


def make_page(library: ctypes.CDLL) -> str:
    names, total = missing_operators(library)
    families = defaultdict(list)
    for name in names:
        families[next(family for family, pattern in FAMILIES.items() if re.search(pattern, name))].append(
            name
        )
    rows = (f"| {feature} | {listing(functions)} |" for feature, functions in missing_functions().items())
    parts = [
        INTRODUCTION.rstrip(),
        "## C functions",
        "\n".join(["| Feature | Functions |", "|---|---|", *rows]),
        "## Operators",
        f"{len(names)} of {total} operators are missing. Their aliases are not shown. Python drops a\n"
        "prefix such as `_contrib_` or `_npi_`, and puts the operator in `mx.nd.contrib` or `mx.np`.",
    ]
    for family in FAMILIES:
        if family in families:
            parts += [f"### {family}", textwrap.fill(listing(families[family]), 110)]
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libmxnet.so")
    parser.add_argument("--output", type=Path, default=PAGE)
    arguments = parser.parse_args()
    if not arguments.library.is_file():
        parser.error(f"there is no library at {arguments.library}; build it first")
    arguments.output.write_text(make_page(ctypes.CDLL(str(arguments.library.resolve()))))


if __name__ == "__main__":
    main()
