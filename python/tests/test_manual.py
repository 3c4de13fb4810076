"""The examples of the README and of docs/python.md, and the one of docs/clusters.md that needs no cluster."""

import re

import pytest
from matplotlib import pyplot
from support import ROOT


@pytest.mark.parametrize(
    ("name", "count", "written"),
    [
        ("README.md", None, "flights.ferro"),
        ("docs/python.md", None, "shap.png"),
        ("docs/clusters.md", 1, "flights.ferro"),
    ],
)
def test_the_examples_run(tmp_path, monkeypatch, name, count, written):
    page = ROOT / name
    text, names = page.read_text(encoding="utf-8"), {}
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    for example in list(re.finditer(r"```python\n(.*?)```", text, re.DOTALL))[:count]:
        # Padded, so that a failure shows the page's own line.
        exec(compile("\n" * text.count("\n", 0, example.start(1)) + example[1], page, "exec"), names)  # noqa: S102
    pyplot.close("all")
    assert (tmp_path / written).exists()
