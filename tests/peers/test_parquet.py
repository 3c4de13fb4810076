"""Parquet as Arrow and pandas write it gives the command the model that the same values in CSV do."""

import datetime
import decimal
import os
import subprocess
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from ferro import ROOT

COMMAND = Path(os.environ.get("FERRO_LIB_DIR", ROOT / "target/release"), "ferroboost")
CODES = [None if row % 7 == 0 else row * 37 % 11 - 5 for row in range(300)]
LABELS = [9 if code is None else code for code in CODES]
START = datetime.datetime(1970, 1, 2)

# Each type, with the value that it has for a code from -5 to 5.
TYPES = [
    (pa.int8(), int),
    (pa.int64(), lambda code: code << 40),
    (pa.uint32(), lambda code: 2**31 + code),
    (pa.uint64(), lambda code: 2**63 + (code << 20)),
    (pa.float16(), lambda code: code / 4),
    (pa.float32(), lambda code: code / 8),
    (pa.float64(), lambda code: code / 3),
    (pa.decimal128(5, 2), lambda code: decimal.Decimal(code * 107) / 100),
    (pa.decimal128(38, 21), lambda code: decimal.Decimal(code * 107) / 100),
    (pa.bool_(), lambda code: code > 0),
    (pa.string(), lambda code: f"é, {code}"),
    (pa.dictionary(pa.int8(), pa.string()), lambda code: f"c{code}"),
    (pa.date32(), lambda code: START.date() + datetime.timedelta(days=code)),
    *(
        (pa.timestamp(unit), lambda code: START + datetime.timedelta(seconds=50_001 * code))
        for unit in ("ms", "us", "ns")
    ),
    (pa.timestamp("us", "+02:00"), lambda code: (START + datetime.timedelta(hours=code)).replace(tzinfo=datetime.UTC)),
]


def train(path, *options):
    model = path.with_suffix(".ferro")
    line = [COMMAND, "train", path, "--model", model, "--rounds=2", "min_leaf_rows=1", *options]
    run = subprocess.run(line, capture_output=True, text=True, check=False)
    return model.read_bytes() if run.returncode == 0 else run.stderr


def of_csv(folder, values, name="x", *options):
    frame = pd.DataFrame({name: pd.Series(values, dtype=object), "y": LABELS})
    frame.to_csv(folder / "rows.csv", index=False)
    model = train(folder / "rows.csv", *options)
    assert isinstance(model, bytes), model
    return model


def of_parquet(folder, columns, *options, **writing):
    pq.write_table(pa.table({**columns, "y": LABELS}), folder / "rows.parquet", row_group_size=128, **writing)
    return train(folder / "rows.parquet", *options)


@pytest.mark.parametrize(("kind", "value"), TYPES, ids=[str(kind) for kind, _ in TYPES])
def test_each_type_is_read_as_csv_is(tmp_path, kind, value):
    values = [None if code is None else value(code) for code in CODES]
    older = {"use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True, "compression": "zstd"}
    for writing in ({}, {"data_page_version": "2.0", "use_dictionary": False}, older):
        assert of_parquet(tmp_path, {"x": pa.array(values, kind)}, **writing) == of_csv(tmp_path, values)


def test_numbers_as_text_are_categories_unless_a_word_made_them_so(tmp_path):
    texts = [None if code is None else str(code) for code in CODES]
    assert of_parquet(tmp_path, {"x": texts}) == of_csv(tmp_path, CODES, "x", "--text=x")
    assert of_parquet(tmp_path, {"x": [text or "NA" for text in texts]}) == of_csv(tmp_path, CODES)
    stray = {"x": [text or "unknown" for text in texts]}
    assert 'row 1, column 1 ("x"): "unknown" is not a number' in of_parquet(tmp_path, stray)
    assert of_parquet(tmp_path, stray, "--missing=unknown") == of_csv(tmp_path, CODES)


def test_structs_are_opened_and_lists_are_named(tmp_path):
    structs = {"s": [None if code is None else {"x": code} for code in CODES]}
    assert of_parquet(tmp_path, structs) == of_csv(tmp_path, CODES, "s.x")
    lists = {"tags": [[{"a": 1, "b": 2}]] * len(CODES), "x": CODES}
    assert 'column "tags" holds lists or maps' in of_parquet(tmp_path, lists)
    assert of_parquet(tmp_path, lists, "--ignore=tags") == of_csv(tmp_path, CODES)


def test_identifiers_are_categories(tmp_path):
    ids = [None if code is None else uuid.UUID(int=code + 5) for code in CODES]
    column = pa.array([it and it.bytes for it in ids], pa.binary(16))
    assert of_parquet(tmp_path, {"x": column}) == of_csv(tmp_path, [it and f"0x{it.hex}" for it in ids])


def test_the_row_numbers_of_pandas_are_no_feature(tmp_path):
    frame = pd.DataFrame({"x": np.array(CODES, float), "y": LABELS}, index=np.arange(len(CODES)) ** 2)
    frame.to_parquet(tmp_path / "frame.parquet")
    assert train(tmp_path / "frame.parquet") == of_csv(tmp_path, CODES)
