"""Stands aside for the stock package, on our library."""

from _ferroboost_swap import import_stock, library

_PATH = library("libxgboost.so")
import_stock("xgboost", find_lib_path=lambda: [_PATH])
