"""The list of operator cases: what to run, with no word on who runs it.

Each module of this package is a family, with one function:

    def cases(draw: Draw) -> Iterator[Case]:
        for shape in draw.shapes(3):
            yield Case("clip", [Input(shape)], {"a_min": -0.5, "a_max": draw.real(0, 1)})

After changing a family, run record.py to renew its fixtures.
"""

from __future__ import annotations

import importlib
import pkgutil
import zlib
from dataclasses import dataclass, field
from typing import Any, Mapping, Sequence, Tuple, TypeVar

import numpy as np

Shape = Tuple[int, ...]
T = TypeVar("T")

# An element passes if |actual - expected| <= tolerance * (1 + |expected|). Other types must be exact.
TOLERANCES = {"float16": 4e-3, "float32": 2e-5, "float64": 1e-10}


@dataclass(frozen=True)
class Input:
    """One operand. Its elements are uniform in [low, high] unless a field below says otherwise."""

    shape: Shape
    dtype: str = "float32"
    low: float = -2
    high: float = 2
    weight: bool = False  # a checkpoint would hold it
    whole: bool = False  # whole numbers even in a float type, for indices and for ties
    distinct: bool = False  # evenly spaced and shuffled, so that no two are equal
    values: Any = None  # the elements themselves, in any nesting
    constant: bool = False  # no gradient is asked for it

    def array(self, random: np.random.RandomState) -> np.ndarray:
        if self.values is not None:
            elements = np.asarray(self.values)
        elif self.distinct:
            elements = random.permutation(np.linspace(self.low, self.high, int(np.prod(self.shape))))
        elif self.dtype == "bool":
            elements = random.randint(0, 2, self.shape)
        elif self.whole or np.dtype(self.dtype).kind != "f":
            low = max(self.low, 0) if np.dtype(self.dtype).kind == "u" else self.low
            elements = random.randint(int(np.ceil(low)), int(self.high) + 1, self.shape)
        else:
            elements = random.uniform(self.low, self.high, self.shape)
        return np.asarray(elements).astype(self.dtype).reshape(self.shape)


@dataclass(frozen=True)
class Case:
    """One application of an operator. Every visible output is compared, and every float input's gradient."""

    operator: str
    inputs: Sequence[Input]  # in the operator's order, auxiliary states included
    attributes: Mapping[str, object] = field(default_factory=dict)  # each is written with str()
    tolerances: Mapping[str, float] = field(default_factory=dict)  # by output type, in place of TOLERANCES
    training: bool = True  # false where MXNet's training pass is random or faulty, so that none is recorded
    derivative: bool = True  # false where the gradient is not the derivative, as for a loss head

    def tolerance(self, dtype: str) -> float:
        return {**TOLERANCES, **self.tolerances}.get(dtype, 0)

    def arrays(self, name: str) -> list[np.ndarray]:
        random = seeded(name)
        return [operand.array(random) for operand in self.inputs]


def seeded(name: str) -> np.random.RandomState:
    # Unlike Generator's, RandomState's streams are the same in every version of NumPy.
    return np.random.RandomState(zlib.crc32(name.encode()))


class Draw:
    """Seeded choices of shapes and parameters, as plain Python values. Ranges include both ends."""

    def __init__(self, name: str) -> None:
        self._random = seeded(name)

    def integer(self, low: int, high: int) -> int:
        return int(self._random.randint(low, high + 1))

    def real(self, low: float, high: float) -> float:
        return round(float(self._random.uniform(low, high)), 3)

    def flag(self) -> bool:
        return self.integer(0, 1) == 1

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def permutation(self, count: int) -> Shape:
        return tuple(int(index) for index in self._random.permutation(count))

    def axis(self, shape: Shape) -> int:
        return self.integer(-len(shape), len(shape) - 1)

    def shape(self, rank: int | None = None, low: int = 2, high: int = 4) -> Shape:
        return tuple(self.integer(low, high) for _ in range(self.integer(1, 3) if rank is None else rank))

    def shapes(self, count: int) -> list[Shape]:
        """Small shapes whose ranks cycle through 1 to 4."""
        return [self.shape(1 + index % 4, high=3 if index % 4 == 3 else 4) for index in range(count)]


def families() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def family_cases(family: str) -> dict[str, Case]:
    """The family's cases by name: "clip.0", "clip.1" and so on."""
    named: dict[str, Case] = {}
    counts: dict[str, int] = {}
    for case in importlib.import_module(f"{__name__}.{family}").cases(Draw(family)):
        counts[case.operator] = counts.get(case.operator, -1) + 1
        named[f"{case.operator}.{counts[case.operator]}"] = case
    return named
