"""Each limit of size and nesting that is cheap to reach, at it and just past it, under caps on memory and time."""

import ctypes as c
import json
import os
import re
import resource
import struct
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from ferro import LIBRARY, TYPES, Error, Handle, Model, address, call, matrix, size
from forests import forest, ladder, split, tree

# What a case may add to its address space, and its time on the processor.
ROOM, SECONDS = 192 << 20, 10
COMMAND = Path(LIBRARY._name).with_name("ferroboost")


def column(rows):
    return np.arange(rows, dtype=np.float64)[:, None]


def train(x=None, **params):
    x = column(40) if x is None else x
    Model.train(x, np.arange(x.shape[0]) % 2, 1, **{"threads": 1} | params)


def labelled(rows):
    x, labels = np.broadcast_to(np.float32(0), (rows, 1)), np.zeros(rows, np.float32)
    data = Handle("dataset_new", matrix(x), None, b"threads=1")
    call("dataset_set_labels", data, address(labels), size(rows))
    return data


def query(rows):
    call("dataset_set_query_sizes", data := labelled(rows), c.byref(size(rows)), size(1))
    call("booster_train", Handle("booster_new", data, b"objective=rank_ndcg threads=1"), size(1))


def folds(count):
    call("dataset_folds", labelled(2000), size(count), 0, c.c_uint64(0), (size * 2000)(), size(2000), None)


class Builder(Handle):
    kind = "dataset_builder"


def builder(rows):
    Builder("dataset_builder_new", size(rows), size(1), b"threads=1")


def group(workers):
    Handle("group_new", size(0), size(workers), c.CFUNCTYPE(c.c_int)(lambda: 1), None, None)


def shap_of_a_path(features):
    splits = {2 * at: split(at, "<=", 0, False, [2 * at + 1, 2 * at + 2]) for at in range(features)}
    model = forest([[tree(splits, range(2 * features + 1))]], features)
    model.scored("shap", np.ones((1, features)), [features + 1], {"threads": 1})


def xgboost_export_of_a_code(code):
    forest([[tree({0: split(0, "in", [code], False, [1, 2])}, [0, 1, 2])]], 1).export("xgboost-json")


def identity(side=1, components=1):
    Handle("matrix_identity", size(side), size(1), TYPES["float64"], size(components))


def graphs_within_graphs(levels):
    module = Handle("module_input")
    for _ in range(levels):
        graph = Handle("graph_new")
        for end in ["input", "output"]:
            call(f"graph_set_{end}", graph, b"0", c.byref(module._as_parameter_), size(1))
        module = Module("graph_as_module", graph)
    call("graph_print", graph, None, size(0), c.byref(size()))


class Module(Handle):
    kind = "module"


def lists_within_lists(levels):
    module, nesting = Handle("module_input"), b"[" * levels + b"0" + b"]" * levels
    call("graph_set_input", Handle("graph_new"), nesting, c.byref(module._as_parameter_), size(1))


def nested_json(levels):
    model = forest([[ladder(1)]], 1).export("xgboost-json")
    Model.read(b'{"unused":' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"," + model[1:])


def command(data, *arguments, params="seed = 1"):
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (ROOM + (64 << 20),) * 2)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "params").write_text(params)
        line = [COMMAND, "train", "-", "--model=m", "--params=params", "--rounds=1", "threads=1", *arguments]
        done = subprocess.run(line, input=data, cwd=folder, capture_output=True, text=True, check=False, preexec_fn=cap)
    assert done.returncode in (0, 1), done.stderr
    if done.returncode:
        raise ValueError(done.stderr)


def text_labels(count):
    command("x,label\n" + "".join(f"1,name{at}\n" for at in range(count)), "objective=softmax")


# A limit, a job of a given size, and what the refusal must say if that is not the limit's own figure.
LIMITS = {
    "rows": (2**40, builder),
    "pages": (2**16, lambda n: train(column(n), page_rows=1)),
    "sparse features": (2**22, lambda n: train(sp.csr_matrix((40, n)))),
    "dense features": (2**22, lambda n: train(np.broadcast_to(np.float32(0), (2, n)))),
    "bins": (2**16, lambda n: train(column(70_000), max_bins=n)),
    "category code": (2**53 - 1, lambda n: train(column(40).clip(0, 1) * n, categorical=0), "2^53"),
    "rows of a query": (2**24, query),
    "classes": (2**20, lambda n: train(objective="softmax", classes=n)),
    "leaves": (2**20, lambda n: train(max_leaves=n)),
    "parallel trees": (2**16, lambda n: train(parallel_trees=n, subsample=0.5)),
    "folds": (1024, folds),
    "threads": (1024, lambda n: train(threads=n)),
    "workers": (2**20, group),
    "features of a model": (2**22, lambda n: forest([], n).predict(sp.csr_matrix((1, n)), threads=1)),
    "outputs of a model": (2**20, lambda n: forest([], 1, start=[0] * n).predict(column(1), threads=1)),
    "levels of JSON": (64, nested_json),
    "features on a path": (1024, shap_of_a_path),
    "levels for Solr": (256, lambda n: forest([[ladder(n)]], 1).export("solr")),
    "code for XGBoost": (2**24 - 1, xgboost_export_of_a_code),
    "side of a matrix": (2**32 - 1, identity),
    "components": (2**20, lambda n: identity(components=n)),
    "levels of graphs": (64, graphs_within_graphs),
    "levels of lists": (64, lists_within_lists),
    "steps of propagate": (4096, lambda n: Handle("module_propagate", size(n), c.c_double(0))),
    "name of a module": (256, lambda n: call("module_set_name", Handle("module_input"), b"n" * n)),
    "LIBSVM index": (2**22 - 1, lambda n: command(f"1 {n}:1\n0 1:1\n")),
    "text labels": (4096, text_labels),
}

# At these limits, an input that is right in all else would take too long.
ONLY_PAST = {
    "bytes of a model": (2**34, lambda n: Model.read(b"FERROMDL" + struct.pack("<IQ", 1, n))),
    "columns of CSV": (2**20, lambda n: command("a," * (n - 1) + "label\n")),
    "bytes of a row": (2**26, lambda n: command("a,label\n" + "1" * n), "64 MiB"),
    "bytes of parameters": (2**26, lambda n: command("", params="#" * n), "64 MiB"),
}


def stored(model):
    """Gives a job that loads the model, whose bytes are made before any cap."""
    data = model.export("native")
    return lambda _: Model.read(data)


def hungry_jobs():
    """Each asks for much memory in small pieces."""
    codes = tree({0: split(0, "in", range(9), False, [1, 2])}, [0, 1, 2])
    return {
        "many features": lambda _: train(sp.csr_matrix((40, 2**17))),
        "many classes": lambda _: train(objective="one_vs_rest", classes=2**14),
        "many folds": lambda _: cross_validation(100),
        "many trees": stored(forest([[codes]] * 2**15, 1)),
        "large trees": stored(forest([[ladder(2000)]] * 40, 1)),
        "many names": stored(forest([], 2**18, names=[f"f{at}" for at in range(2**18)])),
    }


class Validation(Handle):
    kind = "cross_validation"


def cross_validation(folds):
    rows = np.arange(2000, dtype=np.uintp) % folds
    Validation("cross_validation_new", labelled(len(rows)), address(rows), size(len(rows)), b"threads=1")


@pytest.fixture(scope="module")
def outcomes():
    """From a fresh process, as this one has threads, and much freed memory."""
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"}
    return json.loads(subprocess.check_output([sys.executable, __file__], env=one_thread))


@pytest.mark.parametrize("name", LIMITS)
def test_at_a_limit_only_memory_may_be_lacking(outcomes, name):
    assert outcomes["at"][name] == "done" or re.match("refused.*out of memory", outcomes["at"][name], re.DOTALL)


@pytest.mark.parametrize("name", LIMITS | ONLY_PAST)
def test_past_a_limit_the_error_names_it(outcomes, name):
    limit, _, *words = (LIMITS | ONLY_PAST)[name]
    assert outcomes["past"][name].startswith("refused")
    assert (words[0] if words else str(limit)) in outcomes["past"][name]


def test_whatever_memory_is_lacking_the_process_goes_on(outcomes):
    for name, ends in outcomes["hungry"].items():
        assert all(end == "done" or "out of memory" in end for end in ends), (name, ends)
        assert ends[0] != "done" and ends[-1] == "done", (name, ends)


def use_up_freed_memory(used):
    """The allocator could otherwise hand it out again, beyond the cap."""
    malloc = c.CDLL(None).malloc
    malloc.restype = c.c_void_p
    resource.setrlimit(resource.RLIMIT_AS, (used, resource.RLIM_INFINITY))
    while malloc(4096):
        pass
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)


def capped(job, count, room=ROOM):
    """How the job ends in a child process."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            use_up_freed_memory(used)
            for kind, cap in {"AS": used + room, "CPU": SECONDS, "CORE": 0}.items():
                resource.setrlimit(getattr(resource, f"RLIMIT_{kind}"), (cap, cap))
            job(count)
            os.write(writer, b"done")
        except (Error, ValueError) as error:
            os.write(writer, f"refused: {error}".encode())
        except Exception as error:  # noqa: BLE001
            os.write(writer, f"failed: {error!r}".encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        said, status = pipe.read(), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return f"ended by signal {-status}" if status else said


if __name__ == "__main__":
    at = {name: capped(job, limit) for name, (limit, job, *_) in LIMITS.items()}
    past = {name: capped(job, limit + 1) for name, (limit, job, *_) in (LIMITS | ONLY_PAST).items()}
    rooms = [round(1.5**step * 2**20) for step in range(2, 14)]
    hungry = {name: [capped(job, 0, room) for room in rooms] for name, job in hungry_jobs().items()}
    print(json.dumps({"at": at, "past": past, "hungry": hungry}))
