"""The stand-in for libxgboost.so as C sees it."""

import ctypes
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import xgboost as xgb

from dropin import LIBRARIES, exports, ours

OURS, STOCK = LIBRARIES / "libxgboost.so", Path(xgb.__file__).parent / "lib/libxgboost.so"
NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"


def test_it_exports_what_stock_does_under_the_same_name():
    assert exports(OURS, "XG") == exports(STOCK, "XG")
    assert "[libxgboost.so.3]" in subprocess.check_output(["readelf", "--dynamic", OURS], text=True)


def test_a_c_program_that_was_linked_to_stock_finds_the_same(tmp_path):
    client = tmp_path / "client"
    (tmp_path / "libxgboost.so.3").symlink_to(OURS)
    source = Path(__file__).with_name("xgboost_client.c")
    link = [STOCK, "-lm", "-Wl,--allow-shlib-undefined"]
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", source, *link, "-o", client], check=True)
    found, expected = (
        subprocess.check_output([client, tmp_path / "model.json"], env={"LD_PRELOAD": library}, text=True)
        for library in (OURS, STOCK)
    )
    assert re.sub(NUMBER, "#", found) == re.sub(NUMBER, "#", expected)
    np.testing.assert_allclose(*(np.float64(re.findall(NUMBER, it)) for it in (found, expected)), rtol=1e-4, atol=1e-5)


def test_results_outlast_other_kinds_and_empty_ones_are_null():
    library, length, text, names = ctypes.CDLL(OURS), ctypes.c_uint64(), ctypes.c_void_p(), ctypes.c_void_p(1)
    booster, outs = ctypes.c_void_p(), [ctypes.byref(ctypes.c_uint64()), ctypes.byref(ctypes.c_void_p())]
    saved = bytes(xgb.train({}, xgb.DMatrix(np.eye(2), [0, 1]), 1).save_raw("json"))
    assert library.XGBoosterCreate(None, ctypes.c_uint64(0), ctypes.byref(booster)) == 0
    assert library.XGBoosterLoadModelFromBuffer(booster, saved, ctypes.c_uint64(len(saved) + 1)) == 0
    config = b'{"format": "json"}'
    assert library.XGBoosterSaveModelToBuffer(booster, config, ctypes.byref(length), ctypes.byref(text)) == 0
    model = ctypes.string_at(text, length.value)
    assert library.XGBoosterSaveJsonConfig(booster, *outs) == 0
    assert ctypes.string_at(text, length.value) == model
    assert library.XGBoosterGetAttrNames(booster, outs[0], ctypes.byref(names)) == 0
    assert names.value is None
    assert library.XGBoosterFree(booster) == 0


def statuses_of_nulls():
    library, nulls = ctypes.CDLL(OURS), [None] * 12
    booster, matrix = xgb.train({}, xgb.DMatrix(np.eye(2), [0, 1]), 1), xgb.DMatrix(np.eye(2))
    statuses = {}
    for name in exports(OURS, "XG"):
        # With a handle of either kind too, so that the later arguments are reached.
        firsts = [None] if name.endswith("Free") or "Create" in name else [None, booster.handle, matrix.handle]
        takes_handle = re.match("XG(DMatrix|Booster|Proxy|Tracker)", name)
        statuses[name] = [getattr(library, name)(first, *nulls) for first in (firsts if takes_handle else [None])]
    return statuses


def test_null_arguments_are_errors():
    take_nulls = {"XGBoostVersion", "XGBGetLastError", "XGBRegisterLogCallback", "XGBoosterReset"}
    take_nulls |= {f"XGCommunicator{name}" for name in ("Finalize", "GetRank", "GetWorldSize", "IsDistributed")}
    take_nulls |= {f"XGCommunicator{name}" for name in ("Broadcast", "Allreduce", "Allgather", "SignalError")}
    statuses = ours(statuses_of_nulls)
    assert {name for name, found in statuses.items() if set(found) != {-1}} <= take_nulls


def status_of_dense(change):
    values, library, out = np.ones((2, 2), np.float32), ctypes.CDLL(OURS), ctypes.c_void_p()
    interface = json.dumps(values.__array_interface__ | change).encode()
    library.XGBGetLastError.restype = ctypes.c_char_p
    status = library.XGDMatrixCreateFromDense(interface, b'{"missing": NaN}', ctypes.byref(out))
    return status, library.XGBGetLastError().decode()


def test_a_malformed_array_interface_is_an_error():
    assert ours(status_of_dense, {})[0] == 0
    for change, cause in [
        ({"data": [0, True]}, "NULL"),
        ({"shape": [2**62, 2]}, "no array has the shape"),
        ({"shape": [-1, 2]}, "shape"),
        ({"shape": [1, 2, 2]}, "dimensions"),
        ({"strides": [2**62, 2**62]}, "too great"),
        ({"strides": [8]}, "don't fit"),
        ({"typestr": "<f2"}, "f2"),
        ({"typestr": ">f4"}, "byte order"),
        ({"stream": 1}, "GPU"),
    ]:
        status, message = ours(status_of_dense, change)
        assert status == -1 and cause in message
