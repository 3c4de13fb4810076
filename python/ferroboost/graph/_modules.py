"""The kinds of module. Each says which inputs it takes, in the order of its edges."""

from collections.abc import Iterable
from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .._library import lib
from .._model import Model
from .._params import Params
from .._spelling import spell
from ._function import Function, hand_over, table_of
from ._graph import Module
from ._values import to_matrix


def input() -> Module:
    """Gives its data, unchanged."""
    return Module(lib.ferro_module_input.create())


def booster(model: Model | None = None, **params: Unpack[Params]) -> Module:
    """Trees on its features, in `outputs` columns, from `starting_score` or from the raw scores of `model`.

    It takes the parameters of bins and of trees. With `hessian="one"`, every row has a hessian of 1.
    """
    if model is None:
        return Module(lib.ferro_module_booster.create(spell(params)))
    return Module(lib.ferro_module_booster_from_model.create(model._handle, spell(params, lambda: model.feature_names)))


def linear(weights: ArrayLike, bias: ArrayLike | None = None) -> Module:
    """X @ weights + bias, where the bias starts as 0 unless it is given."""
    row = None if bias is None else to_matrix(np.atleast_2d(bias))
    return Module(lib.ferro_module_linear.create(to_matrix(weights), row))


def activation(name: Literal["relu", "tanh", "sigmoid", "softplus", "exp"]) -> Module:
    return Module(lib.ferro_module_activation.create(name))


def add() -> Module:
    """The sum of two or more inputs of one shape."""
    return Module(lib.ferro_module_add.create())


def mul() -> Module:
    """The product, value by value, of two or more inputs of one shape."""
    return Module(lib.ferro_module_mul.create())


def concat() -> Module:
    """The columns of its inputs, side by side."""
    return Module(lib.ferro_module_concat.create())


def dot() -> Module:
    """One column: the inner product of each row of one input with that row of another."""
    return Module(lib.ferro_module_dot.create())


def gather() -> Module:
    """The rows of its first input that its second lists."""
    return Module(lib.ferro_module_gather.create())


def propagate(steps: int = 1, alpha: float = 0) -> Module:
    """From X and a sparse S: Z = X, and then `steps` times Z = (1 - alpha) * S @ Z + alpha * X."""
    return Module(lib.ferro_module_propagate.create(steps, alpha))


def loss(**params: Unpack[Params]) -> Module:
    """The summed loss of raw scores against labels. It takes `objective` with its settings, `metrics` and `seed`."""
    return Module(lib.ferro_module_loss.create(spell(params)))


def gaussian_nll() -> Module:
    """The loss of two columns of scores, the mean and the log variance of a normal distribution, against labels."""
    return Module(lib.ferro_module_gaussian_nll.create())


def custom(function: Function, parameters: Iterable[ArrayLike] = ()) -> Module:
    """A module that runs `function`. The engine keeps the `parameters`, and so trains, saves and rolls them back."""
    table, matrices = table_of(type(function)), [to_matrix(values) for values in parameters]
    return Module(lib.ferro_module_custom.create(table, hand_over(function), matrices, len(matrices)))
