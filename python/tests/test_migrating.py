"""docs/migrating.md."""

import re
import shutil

from support import ROOT

import ferroboost as fb

PAGE = (ROOT / "docs" / "migrating.md").read_text(encoding="utf-8")


def test_the_examples_run(tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests/fixtures/xgboost/1.5.2-poisson.json", tmp_path / "model.json")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), {})  # noqa: S102
    assert fb.Model.load("longer.json").rounds == fb.Model.load("model.json").rounds + 10


def test_every_key_that_it_recommends_exists():
    keys = set(re.findall(r"^\| `(\w+)`", (ROOT / "docs" / "parameters.md").read_text(encoding="utf-8"), re.MULTILINE))
    last_cells = "".join(re.findall(r"\|([^|]*)\|$", PAGE, re.MULTILINE))
    recommended = set(re.findall(r"`(\w+)`", last_cells))
    assert len(recommended) > 30 and recommended <= keys
