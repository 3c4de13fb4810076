"""Stands aside for the stock package, on our library."""

import ctypes

from _ferroboost_swap import import_stock, library

_PATH = library("lib_lightgbm.so")
import_stock("lightgbm", _LIB=ctypes.CDLL(_PATH), _find_lib_path=lambda: [_PATH])
