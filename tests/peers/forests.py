"""Models for the tests of exports and dumps: the stock libraries', and made-up ones that no trainer would grow."""

import struct
import zlib

import lightgbm as lgb
import numpy as np
import xgboost as xgb
from ferro import Model

READINGS = ["exact", "zero_as_missing", "truncated", "floored_f32"]
RULES = ["<=", "in", "not in", "<"]
LINKS = [
    "identity",
    "sigmoid",
    "scaled_sigmoid",
    "exp",
    "softplus",
    "signed_square",
    "step",
    "softmax",
    "argmax",
    "sorted",
    "rising",
]
AWKWARD_NAMES = [
    'a "b"',
    "back\\slash\\",
    "two\nlines\r",
    "<b>x</b>",
    "\\N\\G\\l",
    "nul\0",
    "&amp;&#10;",
    "距離's {a|b}",
]


def count(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + count(number >> 7)


def double(number):
    return struct.pack("<d", number)


def each(write, items):
    return count(len(items)) + b"".join(map(write, items))


def string(text):
    return count(len(text.encode())) + text.encode()


def split(feature, rule, operand, missing_left, children, reading="exact"):
    if rule in ("in", "not in"):
        operand = each(lambda code: count(code << 1 ^ code >> 63), sorted(operand))
    else:
        operand = struct.pack("<f" if rule == "<" else "<d", operand)
    question = count(feature) + bytes([READINGS.index(reading), RULES.index(rule)]) + operand
    return question + bytes([missing_left]) + b"".join(map(count, children)) + double(1)


def tree(splits, values, vectors=None, formulas=None):
    """`splits` maps a node to its split. A formula is a constant and a list of (feature, coefficient)."""

    def node(at):
        return count(at) + double(values[at]) + count(1) + double(1) + (b"\1" + splits[at] if at in splits else b"\0")

    def formula(parts):
        return double(parts[0]) + each(lambda term: count(term[0]) + double(term[1]), parts[1])

    nodes = each(node, range(len(values)))
    if vectors is not None:
        return nodes + b"\1" + each(double, vectors)
    return nodes + (b"\2" + each(formula, formulas) if formulas else b"\0")


def forest(rounds, features, start=(0.25,), link="identity", averages=False, coefficients=(), names=(), categories=()):
    """A model from the native format's bytes. A round is a list of trees, one for each output."""
    link = bytes([LINKS.index(link)]) + (double(0.75) if link in ("scaled_sigmoid", "rising") else b"")
    body = b"\0" + string("made up") + link + bytes([averages]) + count(features) + each(string, names)
    body += each(lambda feature: count(feature) + each(string, categories[feature]), sorted(categories))
    body += b"\0\0\0" + each(double, start) + each(double, coefficients) + b"\0"
    trees = [count(at) + count(output) + one for at, trees in enumerate(rounds) for output, one in enumerate(trees)]
    body += each(bytes, trees)
    framed = b"FERROMDL" + struct.pack("<IQ", 1, len(body) + 24) + body
    return Model.read(framed + struct.pack("<I", zlib.crc32(framed)))


THRESHOLDS = [
    -np.inf,
    -3e38,
    -2.5,
    -1,
    -1e-35,
    0,
    1e-40,
    1e-35,
    0.1,
    0.671,
    1,
    3,
    2**24,
    float(np.finfo("f").max),
    np.inf,
]
CODES = [-2, -1, 0, 1, 2, 3, 5, 31, 40, 64, 2**24, 2**24 + 1, 2**40]


def random_tree(rng, features, leaves, outputs=0, linear=False):
    """Every rule under every reading. With `outputs`, its leaves are vectors."""
    splits, open_leaves = {}, [0]
    for left in range(1, 2 * leaves - 1, 2):
        rule = RULES[rng.integers(4)]
        if rule in ("in", "not in"):
            operand = rng.choice(CODES, rng.integers(8), replace=False).tolist()
            reading = rng.choice(["exact", "truncated", "floored_f32"])
        else:
            operand = rng.choice(THRESHOLDS[1:] if rule == "<" else [*THRESHOLDS, -1e300, 1e300])
            reading = rng.choice(READINGS[:2])
        node = open_leaves.pop(rng.integers(len(open_leaves)))
        splits[node] = split(int(rng.integers(features)), rule, operand, rng.integers(2), [left, left + 1], reading)
        open_leaves += [left, left + 1]
    values = rng.normal(size=2 * leaves - 1)
    terms = [[(at, rng.normal()) for at in rng.integers(features, size=rng.integers(3)).tolist()] for _ in values]
    formulas = list(zip(rng.normal(size=len(values)), terms, strict=True)) if linear else None
    return tree(splits, values, rng.normal(size=len(values) * outputs) if outputs else None, formulas)


def ladder(levels):
    """A tree on one feature that gives 0 to `levels` a leaf each. It leans to the right."""
    splits = {2 * level: split(0, "<=", level, False, [2 * level + 1, 2 * level + 2]) for level in range(levels)}
    return tree(splits, [node // 2 for node in range(2 * levels + 1)])


def edge_rows(rng, rows, features, landmarks=None):
    """Floats at each landmark and on either side of it. By default, those of `random_tree`."""
    if landmarks is None:
        landmarks = THRESHOLDS + [code + offset for code in CODES for offset in (-1, -0.5, 0, 0.5, 1)]
    at = np.array(landmarks, np.float32)
    with np.errstate(over="ignore"):
        values = np.concatenate([at, np.nextafter(at, np.float32("inf")), np.nextafter(at, np.float32("-inf"))])
    x = rng.choice(values, (rows, features))
    return np.where(rng.random(x.shape) < 0.1, np.float32("nan"), x)


def table(rows=600):
    """Column 0 holds category codes, 1 is partly missing and 2 is often zero. Many rows lie on thresholds."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 5)).round(2).astype(np.float32)
    x[:, 0], x[rng.random(rows) < 0.3, 2] = rng.integers(7, size=rows), 0
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] + rng.normal(size=rows) / 3
    x[rng.random(rows) < 0.2, 1] = np.nan
    return x, y


def grades(y):
    return np.digitize(y, [-0.5, 1])


def xgboost_model(x, y, categorical=False, rounds=6, **params):
    types = ["c" if categorical else "q"] + ["q"] * (x.shape[1] - 1)
    data = xgb.DMatrix(x, y, feature_types=types, enable_categorical=True, nthread=1)
    if params.get("objective", "").startswith("rank"):
        data.set_group([20] * (len(x) // 20))
    booster = xgb.train({"nthread": 1, **params}, data, rounds)
    return booster, Model.read(booster.save_raw("json"))


def lightgbm_model(x, y, categorical=False, rounds=6, **params):
    group = [20] * (len(x) // 20) if params.get("objective") == "lambdarank" else None
    data = lgb.Dataset(x, y, group=group, categorical_feature=[0] if categorical else [])
    booster = lgb.train({"num_threads": 1, "verbose": -1, "min_data_per_group": 10, **params}, data, rounds)
    return booster, Model.read(booster.model_to_string())
