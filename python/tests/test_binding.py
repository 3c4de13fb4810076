"""The package against its header, and as a guest in the interpreter."""

import ctypes
import gc
import importlib.metadata
import os
import re
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import run_python, split, trained

import ferroboost as fb
from ferroboost import _header
from ferroboost._library import lib

PACKAGE = Path(fb.__file__).parent
HEADER = (PACKAGE / "ferroboost.h").read_text()


def test_every_declared_function_binds():
    code = re.sub("//.*", "", HEADER)
    assert set(_header.FUNCTIONS) == set(re.findall(r"\b(ferro_\w+)\(", code))
    for name in _header.FUNCTIONS:
        assert getattr(lib, name).raw


def test_every_function_that_the_package_names_is_declared():
    named = {name for path in PACKAGE.rglob("*.py") for name in re.findall(r"lib\.(ferro_\w+)", path.read_text())}
    assert len(named) > 50 and named <= set(_header.FUNCTIONS)


def test_structures_lie_as_the_c_compiler_lays_them(tmp_path):
    claims = []
    for name in re.findall(r"typedef struct (\w+) \{", HEADER):
        structure = _header.named_type(name)
        claims.append(f"sizeof({name}) == {ctypes.sizeof(structure)}")
        claims += [f"offsetof({name}, {it}) == {getattr(structure, it).offset}" for it, _ in structure._fields_]
    assert len(claims) > 30
    source = tmp_path / "claims.c"
    source.write_text('#include "ferroboost.h"\n' + "".join(f'_Static_assert({it}, "{it}");\n' for it in claims))
    subprocess.run(["cc", "-fsyntax-only", "-I", PACKAGE, source], check=True)


def test_the_wheel_is_typed_serves_every_python_and_needs_only_numpy():
    wheel = importlib.metadata.distribution("ferroboost")
    assert wheel.version == fb.__version__
    assert "Tag: py3-none-" in wheel.read_text("WHEEL") and "none-any" not in wheel.read_text("WHEEL")
    assert [it for it in wheel.requires if "extra" not in it] == ["numpy>=1.26"]
    assert (PACKAGE / "py.typed").exists()


def test_estimators_work_with_numpy_alone():
    printed = run_python("""
        import pickle, sys
        sys.modules.update(dict.fromkeys(["sklearn", "scipy", "pandas", "polars", "pyarrow", "matplotlib"]))
        import ferroboost as fb
        x, names, y = {"city": ["a", "b"] * 30, "size": [1, 2, 3] * 20}, ["no", "yes"] * 30, [0.0, 4.0] * 30
        classifier = pickle.loads(pickle.dumps(fb.Classifier().set_params(rounds=5).fit(x, names)))
        print(classifier, classifier.score(x, names), round(fb.Regressor().fit(x, y).score(x, y), 3))
        assert classifier.predict_proba(x).shape == (60, 2) and not hasattr(classifier, "decision_function")
        try:
            fb.plot
        except ImportError as error:
            print(error)
    """)
    assert printed.startswith("Classifier(rounds=5) 1.0 1.0\nferroboost.plot needs matplotlib")


def test_arguments_that_c_would_misread_are_refused(xy):
    model = trained(*xy)
    with pytest.raises(fb.ArgumentError, match="`tree` is -1"):
        model.dump_tree(-1)
    with pytest.raises(fb.ArgumentError, match="NUL"):
        model.category_code(0, "a\0b")
    with pytest.raises(TypeError, match="must be a FerroModel, not a FerroDataset"):
        model.append(fb.Dataset(xy[0]))
    with pytest.raises(TypeError, match="Model.load"):
        fb.Model("model.ferro")


def test_handles_outlive_those_that_they_came_from(xy):
    x, y = xy
    booster = fb.Booster(*split(x.copy(), y.copy()))
    gc.collect()
    model, token = booster.train(5).model(), booster.cancel_token
    del booster
    gc.collect()
    token.cancel()
    assert model.to_bytes() == trained(x[:400], y[:400]).to_bytes()


def test_other_threads_run_during_one_call(rng):
    """The cancelling thread can only get its turn if the one C call that would never end has released the GIL."""
    booster = fb.Booster(fb.Dataset(rng.normal(size=(500, 3)), rng.normal(size=500)), time_limit=20)
    threading.Timer(0.05, booster.cancel_token.cancel).start()
    lib.ferro_booster_train(booster._handle, 10**9)
    assert booster.stop_reason == "cancelled" and booster.rounds > 0
    rounds = booster.rounds
    booster.cancel_token.reset()
    assert booster.train(2).rounds == rounds + 2


def test_threads_share_a_model_and_take_turns_with_a_booster(xy):
    x, y = xy
    booster, model = fb.Booster(fb.Dataset(x, y)), trained(x, y, 40)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: booster.train(5).model(), range(8)))
        assert list(pool.map(model.predict_row, x)) == list(model.predict(x))
    assert booster.model().to_bytes() == model.to_bytes()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_trains_with_what_it_inherits(rng):
    x, y = rng.normal(size=(20_000, 8)), rng.normal(size=20_000)
    booster = fb.Booster(fb.Dataset(x, y), threads=2).train(2)
    expected = trained(x, y, 4).to_bytes()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(30)
            os._exit(booster.train(2).model().to_bytes() != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def squared_error(at):
    return at.scores - at.labels, 1


def worst_error(at):
    return np.abs(at.scores - at.labels).max()


@pytest.mark.parametrize(
    "params",
    [{}, {"objective": squared_error}, {"metrics": fb.Metric("worst", worst_error), "training_metrics": True}],
    ids=["plain", "objective", "metric"],
)
def test_ctrl_c_interrupts_and_leaves_whole_rounds(rng, params, capfd):
    data = fb.Dataset(rng.normal(size=(3000, 10)), rng.normal(size=3000))
    booster, handler = fb.Booster(data, time_limit=20, **params), signal.getsignal(signal.SIGINT)
    for _ in range(10):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
            booster.train(10**9)
            time.sleep(1)
    assert booster.stop_reason is None and signal.getsignal(signal.SIGINT) is handler
    assert booster.model().to_bytes() == fb.Booster(data, **params).train(booster.rounds).model().to_bytes()
    assert capfd.readouterr().err == ""


def test_ctrl_c_interrupts_explaining(rng, monkeypatch):
    x = rng.normal(size=(400_000, 4))
    model, explain, done = trained(x[:500], x[:500, 0], 20), lib.ferro_model_shap, []

    def interrupted(*arguments):
        explain(*arguments)
        done.append(len(arguments[3]))
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(lib, "ferro_model_shap", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.shap(x)
    assert 0 < sum(done) < len(x)
