"""Boosters, linear maps and losses, joined in a graph and trained together.

Values are rows by columns: arrays, where a list of numbers is one column, or sparse matrices. Data and results are
nested, in lists and dicts, as the graph's inputs and outputs are.
"""

from ._function import Call, Function
from ._graph import Graph, Module
from ._modules import (
    activation,
    add,
    booster,
    concat,
    custom,
    dot,
    gather,
    gaussian_nll,
    input,
    linear,
    loss,
    mul,
    propagate,
)
from ._trainer import Trainer

__all__ = [
    "Call",
    "Function",
    "Graph",
    "Module",
    "Trainer",
    "activation",
    "add",
    "booster",
    "concat",
    "custom",
    "dot",
    "gather",
    "gaussian_nll",
    "input",
    "linear",
    "loss",
    "mul",
    "propagate",
]
