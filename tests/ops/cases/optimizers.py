"""The new weight that each optimizer gives. tests/python/test_optimizers.py follows the states too."""

from typing import Iterator

from . import Case, Draw, Input

SHAPES = [(3, 4), (5,)]
MOMENTUM = {"momentum": 0.8}
BETAS = {"beta1": 0.8, "beta2": 0.95}


def group(shape, states, mixed=False):
    """A weight, its gradient, and a state for each letter: "s" is signed, and "p" is positive."""
    weight = Input(shape, "float16" if mixed else "float32")
    bounds = {"s": (-1, 1), "p": (1.5, 3)}
    master = [Input(shape)] if mixed else []
    return [weight, weight, *(Input(shape, "float32", *bounds[kind]) for kind in states), *master]


def one_weight(draw: Draw, scaling: dict) -> Iterator[Case]:
    rates = {"lr": draw.real(0.05, 0.5), "wd": draw.real(0.01, 0.2), **scaling}
    limit = {"clip_weights": 1.5} if scaling else {}
    for name, states, extra in [
        ("sgd_update", "", {}),
        ("sgd_mom_update", "s", MOMENTUM),
        ("nag_mom_update", "s", MOMENTUM),
    ]:
        yield Case(name, group(SHAPES[0], states), {**rates, **extra})
        yield Case(f"mp_{name}", group(SHAPES[0], states, True), {**rates, **extra})
    for name, states, extra in [
        ("signsgd_update", "", {}),
        ("signum_update", "s", {**MOMENTUM, "wd_lh": 0.3}),
        ("adam_update", "sp", BETAS if scaling else {}),
        ("ftrl_update", "sp", {"lamda1": 0.4, "beta": 0.7}),
        ("rmsprop_update", "p", limit),
        ("rmspropalex_update", "pss", limit),
    ]:
        yield Case(name, group(SHAPES[0], states), {**rates, **extra})
    renamed = {key.replace("clip_gradient", "clip_grad"): value for key, value in rates.items()}
    yield Case("ftml_update", group(SHAPES[0], "pps"), {**renamed, **BETAS, "t": 3})

    norm = Input((1,), low=0.5, high=3)
    for mixed, prefix in ((False, ""), (True, "mp_")):
        inputs = group(SHAPES[0], "sp", mixed)
        phase = {"t": 4, "wd": 0.1, "bias_correction": bool(scaling), **BETAS, **scaling}
        yield Case(f"{prefix}lamb_update_phase1", inputs, phase)
        bounds = {"lower_bound": 1, "upper_bound": 1.2} if scaling else {}
        moved = [inputs[0], Input(SHAPES[0]), norm, norm, *inputs[4:]]
        yield Case(f"{prefix}lamb_update_phase2", moved, {"lr": 0.3, **bounds})
        decoupled = {key: value for key, value in rates.items() if key != "rescale_grad"}
        yield Case(f"_{prefix}adamw_update", [*inputs, norm], {**decoupled, **BETAS, "eta": 0.7})


def cases(draw: Draw) -> Iterator[Case]:
    for scaling in ({}, {"rescale_grad": 0.6, "clip_gradient": 0.5}):
        yield from one_weight(draw, scaling)
    squares = [Input((4,), values=values) for values in ([1, 0, 2, 9], [4, 1, 0, 0.5])]
    rates = Input((4,), low=0.1, high=1)
    yield Case("multi_lars", [rates, *squares, rates], {"eta": 0.1, "eps": 0.01, "rescale_grad": 0.5})
    yield Case("multi_sum_sq", [Input(shape) for shape in SHAPES], {"num_arrays": 2})
    for dtype in ("float32", "float16"):
        for last in (60000, float("inf"), float("nan")):
            array = Input((3,), dtype, values=[60000, 1, last])
            yield Case("all_finite", [array])
            yield Case("multi_all_finite", [Input((2, 2), dtype), array], {"num_arrays": 2})
