"""The C API through ctypes, as much of it as these tests need. FERRO_LIB_DIR names the library's folder."""

import ctypes as c
import os
from pathlib import Path

import numpy as np
import scipy.sparse as sp

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = c.CDLL(str(Path(os.environ.get("FERRO_LIB_DIR", ROOT / "target/release")) / "libferroboost.so"))
LIBRARY.ferro_last_error.restype = c.c_char_p
TYPES = {"float32": 1, "float64": 2, "int32": 3, "int64": 4}
FORMAT, UNSUPPORTED = 4, 5
size = c.c_size_t


class Error(Exception):
    def __init__(self, status):
        super().__init__(LIBRARY.ferro_last_error().decode())
        self.status = status


def call(name, *arguments):
    if status := getattr(LIBRARY, f"ferro_{name}")(*arguments):
        raise Error(status)


def address(array):
    return c.c_void_p(array.ctypes.data)


def spell(params):
    return " ".join(f"{key}={value}" for key, value in params.items()).encode()


class Handle:
    kind = None

    def __init__(self, constructor, *arguments):
        self._as_parameter_ = c.c_void_p()
        self.free = getattr(LIBRARY, f"ferro_{self.kind or constructor.split('_')[0]}_free")
        call(constructor, *arguments, c.byref(self._as_parameter_))

    def __del__(self):
        self.free(self)


def matrix(x):
    shape = map(size, x.shape)
    if sp.issparse(x):
        indices = address(x.indptr), address(x.indices), TYPES[x.indices.dtype.name]
        return Handle("matrix_csr_view", *indices, address(x.data), TYPES[x.dtype.name], *shape, size(x.nnz))
    strides = (c.c_ssize_t(stride // x.itemsize) for stride in x.strides)
    return Handle("matrix_dense_view", address(x), TYPES[x.dtype.name], *shape, *strides)


class Model(Handle):
    kind = "model"

    @classmethod
    def read(cls, stored):
        stored = stored.encode() if isinstance(stored, str) else bytes(stored)
        return cls("model_from_buffer", stored, size(len(stored)))

    @classmethod
    def train(cls, x, y, rounds, names=(), **params):
        data, labels = Handle("dataset_new", matrix(x), None, spell(params)), np.ascontiguousarray(y, np.float32)
        call("dataset_set_labels", data, address(labels), size(len(labels)))
        if names:
            call(
                "dataset_set_feature_names", data, (c.c_char_p * len(names))(*map(str.encode, names)), size(len(names))
            )
        booster = Handle("booster_new", data, spell(params))
        call("booster_train", booster, size(rounds))
        return cls("booster_model", booster)

    def count(self, what, *arguments):
        out = size()
        call(f"model_{what}", self, *arguments, c.byref(out))
        return out.value

    def filled(self, function, *arguments, dtype=np.uint8):
        """The result of a function that follows the header's rule for buffers."""
        out = np.empty(self.count(function, *arguments, None, size(0)), dtype)
        call(f"model_{function}", self, *arguments, address(out), size(out.size), None)
        return out

    def scored(self, function, x, shape, params, dtype=np.float64):
        out = np.empty((x.shape[0], *shape), dtype)
        call(f"model_{function}", self, matrix(x), spell(params), address(out), size(out.size))
        return out

    def export(self, name):
        return self.filled("export_to_buffer", name.encode()).tobytes()

    def predict(self, x, **params):
        return self.scored("predict", x, [self.count("predict_width", spell(params))], params)

    def leaves(self, x):
        return self.scored("predict_leaves", x, [self.count("trees")], {}, np.uint32)
