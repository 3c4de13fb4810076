"""Our lib_lightgbm.so as C sees it: its symbols, a client, bad arguments and the network calls."""

import ctypes as c
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from both_lightgbms import LIBRARY, STOCK_LIBRARY, X, Y, ours, train

LIB = ours.basic._LIB
# These have nothing to refuse when all their arguments are 0.
CONTENT = {"GetLastError", "RegisterLogCallback", "SetMaxThreads", "BoosterFreePredictSparse"}


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def functions(library):
    symbols = [line.split() for line in output("nm", "-D", "--defined-only", library).splitlines()]
    return {name for _, kind, name in symbols if kind == "T"}


NAMES = sorted(name for name in functions(STOCK_LIBRARY) if name.startswith("LGBM_"))


def test_it_has_stocks_name_and_functions():
    assert len(NAMES) == 98
    assert sorted(name for name in functions(LIBRARY) if not name.startswith("ferro_")) == NAMES
    assert "soname: [lib_lightgbm.so]" in output("readelf", "-d", LIBRARY)


def test_a_c_program_finds_what_it_finds_with_stock(tmp_path):
    def run(library):
        source, program = Path(__file__).with_name("lightgbm_client.c"), tmp_path / "client"
        output(
            "cc", "-Wall", "-Werror", source, library, f"-Wl,-rpath,{library.parent}", "-lm", "-pthread", "-o", program
        )
        assert str(library) in output("ldd", program)
        return [line.split() for line in output(program).splitlines()]

    found, expected = run(LIBRARY), run(STOCK_LIBRARY)
    assert len(expected) == 26
    for ours_line, stock_line in zip(found, expected, strict=True):
        np.testing.assert_allclose(np.double(ours_line[1:]), np.double(stock_line[1:]), 0, 1e-6, err_msg=ours_line[0])


def test_null_arguments_are_errors():
    nulls = [c.c_void_p()] * 20
    for name in NAMES:
        if name.endswith("Free") or name[5:] in CONTENT:
            assert getattr(c.CDLL(LIBRARY), name)(*nulls) == 0 or name == "LGBM_GetLastError", name
        else:
            assert getattr(LIB, name)(*nulls) == -1 and b"internal error" not in LIB.LGBM_GetLastError(), name
    ours.basic._LIB.LGBM_RegisterLogCallback(LIB.callback)


def test_a_live_handle_with_null_arguments_or_of_the_wrong_kind_is_survived():
    booster = train(ours)
    expected, handles = booster.predict(X), {"Booster": booster._handle, "Dataset": booster.train_set._handle}
    takes_handle = [name for name in NAMES if name[5:12] in handles and not ("Create" in name or "Load" in name)]
    for name in set(takes_handle) - {"LGBM_BoosterFreePredictSparse", "LGBM_DatasetUpdateParamChecking"}:
        for kind, handle in handles.items():
            if kind not in name:
                assert getattr(LIB, name)(handle, *[c.c_void_p()] * 20) == -1, name
            elif not name.endswith(("Free", "RollbackOneIter", "ShuffleModels", "SetLeafValue")):
                getattr(LIB, name)(handle, *[c.c_void_p()] * 20)
            assert b"internal error" not in LIB.LGBM_GetLastError(), name
    np.testing.assert_array_equal(booster.predict(X), expected)


def test_the_older_arrow_calls_take_over_their_structures():
    def exported(array):
        chunk, schema = (c.c_int64 * 10)(), (c.c_int64 * 9)()
        array._export_to_c(c.addressof(chunk), c.addressof(schema))
        return c.c_int64(1), chunk, schema

    batch, data, before = pa.record_batch(list(X.T), list("abcdef")), c.c_void_p(), pa.total_allocated_bytes()
    assert LIB.LGBM_DatasetCreateFromArrow(*exported(batch), b"verbose=-1", None, c.byref(data)) == 0
    assert LIB.LGBM_DatasetSetFieldFromArrow(data, b"label", *exported(pa.array(Y))) == 0
    booster, found, length = train(ours), np.zeros(len(X)), c.c_int64()
    out = c.c_void_p(found.ctypes.data)
    assert LIB.LGBM_BoosterPredictForArrow(booster._handle, *exported(batch), 0, 0, 0, b"", c.byref(length), out) == 0
    np.testing.assert_array_equal(found, booster.predict(X))
    assert LIB.LGBM_DatasetSetFieldFromArrow(data, b"label", *exported(pa.array(["text"]))) == -1
    assert b"Unsupported Arrow type" in LIB.LGBM_GetLastError()
    assert LIB.LGBM_DatasetFree(data) == 0 and pa.total_allocated_bytes() == before


def test_machines_join_on_their_own_addresses():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = [first.getsockname()[1], second.getsockname()[1]]
        machines = ",".join(f"127.0.0.1:{port}" for port in ports).encode()
        assert LIB.LGBM_NetworkInit(machines, ports[0], 1, 2) == -1
        assert f"Binding port {ports[0]} failed".encode() in LIB.LGBM_GetLastError()

    def work(port):
        # Listening on every address would clash with this.
        with socket.create_server(("127.0.0.2", port)):
            assert LIB.LGBM_NetworkInit(machines, port, 1, 2) == 0
        together = train(ours, {"num_machines": 2, "tree_learner": "data"})
        assert LIB.LGBM_NetworkFree() == 0
        return [it.dump_model()["tree_info"][0]["tree_structure"]["internal_count"] for it in (together, train(ours))]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, ports)) == [[2 * len(X), len(X)]] * 2
