"""What is not built says so, and docs/compatibility.md lists it."""

import ctypes
import re
import subprocess
import sys

import mxnet as mx
import pytest
from conftest import LIBRARY, ROOT

PAGE = ROOT / "docs" / "compatibility.md"


def listed():
    functions, operators = PAGE.read_text().split("## C functions")[1].split("## Operators")
    first_column = "".join(re.findall(r"^\| (`[^|]*)", operators.split("## MXNet's tests")[0], re.M))
    return re.findall(r"`(\w+)`", functions), re.findall(r"`(\w+)`", first_column)


def test_the_page_is_current(tmp_path):
    script = ROOT / "scripts" / "compatibility.py"
    subprocess.run([sys.executable, script, LIBRARY, "--output", tmp_path / "page.md"], check=True)
    assert PAGE.read_text() == (tmp_path / "page.md").read_text(), f"run {script} {LIBRARY}"


def test_each_listed_function_raises_an_error_with_its_name():
    functions = listed()[0]
    header = (ROOT / "include" / "mxnet" / "c_api" / "missing.h").read_text()
    assert len(functions) == header.count("MXNET_DLL")
    for name in functions:
        with pytest.raises(NotImplementedError, match=f"{name} needs .* not implemented"):
            mx.base.check_call(getattr(mx.base._LIB, name)())


def test_each_listed_operator_raises_an_error_with_its_name():
    operators = listed()[1]
    assert operators
    library = mx.base._LIB
    for name in operators:
        operator, symbol = ctypes.c_void_p(), ctypes.c_void_p()
        mx.base.check_call(library.NNGetOpHandle(name.encode(), ctypes.byref(operator)))
        with pytest.raises(NotImplementedError, match=f"'{name}' is not implemented"):
            mx.base.check_call(
                library.MXSymbolCreateAtomicSymbol(operator, 0, None, None, ctypes.byref(symbol))
            )
