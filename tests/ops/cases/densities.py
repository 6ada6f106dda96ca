"""The densities of distributions."""

from typing import Iterator

from . import Case, Draw, Input

UNIT = (0.2, 0.8)
POSITIVE = (1, 3)
PARAMETERS = {
    "uniform": [(-1, 0), (4, 5)],
    "normal": [(-1, 1), POSITIVE],
    "gamma": [POSITIVE, POSITIVE],
    "exponential": [POSITIVE],
    "poisson": [POSITIVE],
    "negative_binomial": [POSITIVE, UNIT],
    "generalized_negative_binomial": [POSITIVE, UNIT],
}


def cases(draw: Draw) -> Iterator[Case]:
    for is_log in (False, True):
        shape = draw.shape(2)
        sample = Input((*shape, 3) if is_log else shape, low=0.5, high=3)
        for name, bounds in PARAMETERS.items():
            parameters = [Input(shape, "float32", *pair) for pair in bounds]
            yield Case(f"_random_pdf_{name}", [sample, *parameters], {"is_log": is_log})
        points = Input((2, 4, 3) if is_log else (2, 3), "float32", *UNIT)
        yield Case("_random_pdf_dirichlet", [points, Input((2, 3), "float32", *POSITIVE)], {"is_log": is_log})
