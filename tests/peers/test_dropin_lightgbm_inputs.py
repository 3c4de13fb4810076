"""Files, frames, the scikit-learn wrappers and plotting on our library, beside the same calls on stock."""

import pickle

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from both_lightgbms import CLASSES, HOLED, QUIET, ROWS, WEIGHTS, X, Y, assert_alike, both, ours, stock, train
from sklearn.model_selection import GridSearchCV

matplotlib.use("Agg")
NAMES = list("abcdef")
SMALL = {"n_estimators": 5, "num_leaves": 5, "verbose": -1, "n_jobs": 1}
# Stock does not round long decimals correctly, and these it reads exactly.
SHORT = np.round(HOLED * 8) / 8


def rows_of_bins(data, folder):
    data.construct()._dump_text(folder / "dump.txt")
    return [line for line in (folder / "dump.txt").read_text().splitlines() if line[:1].isdigit() or line[:2] == "NA"]


def summary(data):
    data.construct()
    fields = [data.get_field(name) for name in ["label", "weight", "init_score", "group", "position"]]
    bins = [data.feature_num_bin(feature) for feature in range(data.num_feature())]
    return [None if it is None else it.tolist() for it in fields], bins, data.get_feature_name()


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.float32),
        lambda x: [x[:300], np.asfortranarray(x[300:])],
        sp.csr_matrix,
        sp.csc_matrix,
        lambda x: pd.DataFrame(x, columns=NAMES),
        lambda x: pa.table({name: pa.chunked_array([it[:7], it[7:]]) for name, it in zip(NAMES, x.T, strict=True)}),
        lambda x: pl.DataFrame(x, schema=NAMES).fill_nan(None).cast({"c": pl.Boolean, "d": pl.Int8, "f": pl.UInt64}),
    ],
    ids=["float32", "blocks", "csr", "csc", "pandas", "arrow", "polars"],
)
def test_every_form_of_input_gets_stocks_bins(form, tmp_path):
    params = QUIET | {"bin_construct_sample_cnt": 400, "max_bin": 30}
    found, expected = both(
        lambda it: rows_of_bins(it.Dataset(form(HOLED), params=params, categorical_feature=[5]), tmp_path)
    )
    assert len(found) == ROWS and found == expected


def test_polars_gives_fields_and_is_predicted():
    frame, scores = pl.DataFrame(X, schema=NAMES), pl.DataFrame(X[:, :4])
    fields = {"weight": pl.Series(WEIGHTS), "init_score": scores, "group": pl.Series([300, 700], dtype=pl.UInt16)}
    found, expected = both(lambda package: summary(package.Dataset(frame, pl.Series(CLASSES), params=QUIET, **fields)))
    assert found == expected
    assert_alike(lambda package: train(package, x=frame).predict(frame[5:90], pred_contrib=True))
    with pytest.raises((ours.basic.LightGBMError, ValueError), match="Unsupported Arrow type|integer or floating"):
        train(ours).predict(frame.cast({"a": pl.String}))


def write(path, rows, separator="\t", header=None, ending="\n"):
    lines = [separator.join("NA" if np.isnan(it) else f"{it:g}" for it in row) for row in np.c_[rows]]
    path.write_bytes((ending.join([header] * bool(header) + lines) + ending).encode())
    return path


def test_text_files_with_side_files(tmp_path):
    path = write(tmp_path / "rank.tsv", np.c_[CLASSES, SHORT])
    for suffix, values in {
        "weight": np.ceil(4 * WEIGHTS),
        "query": [50] * 20,
        "init": X[:, 3],
        "position": X[:, 5],
    }.items():
        write(tmp_path / f"rank.tsv.{suffix}", values)
    found, expected = both(lambda package: summary(package.Dataset(path, params=QUIET)))
    assert found == expected and None not in found[0]
    params = QUIET | {"objective": "lambdarank"}
    assert_alike(lambda package: package.train(params, package.Dataset(path), 4).predict(path), 1e-4)


def test_columns_are_chosen_by_name_or_number(tmp_path):
    table = np.c_[np.arange(ROWS) // 100, SHORT[:, :3], CLASSES, 1 + X[:, 2], SHORT[:, 3:]]
    path = write(tmp_path / "named.csv", table, ",", "q,a,b,c,y,w,d,e,f")
    by_name = {
        "label": "name:y",
        "weight": "name:w",
        "query": "name:q",
        "ignore_column": "name:b,e",
        "cat_column": "name:f",
    }
    by_number = {"label": 4, "weight": 4, "query": 0, "ignore_column": "2,6", "cat_column": 7}
    for columns in [by_name, by_number]:
        params = (
            QUIET
            | {"header": True}
            | {f"{key}_column".replace("_column_column", "_column"): it for key, it in columns.items()}
        )
        found, expected = both(lambda package, params=params: summary(package.Dataset(path, params=params)))
        assert found == expected
    reordered = write(tmp_path / "other.csv", np.delete(table, 4, 1)[:, ::-1], ",", "f,e,d,w,c,b,a,q")
    for scored in [path, reordered]:
        assert_alike(
            lambda it, scored=scored: it.train(params, it.Dataset(path), 3).predict(scored, data_has_header=True)
        )


def test_files_as_people_save_them(tmp_path):
    table = np.c_[CLASSES, SHORT]
    expected = rows_of_bins(stock.Dataset(write(tmp_path / "plain", table), params=QUIET), tmp_path)
    odd = write(tmp_path / "odd", table, ", ", ending="\r\n\r\n")
    odd.write_bytes(b"\xef\xbb\xbf" + odd.read_bytes().rstrip())
    sparse = tmp_path / "sparse"
    sparse.write_text(
        "".join(f"{y} {' '.join(f'{at}:{it}' for at, it in enumerate(row) if it)}\n" for y, *row in table)
    )
    for path in [odd, sparse]:
        assert rows_of_bins(ours.Dataset(path, params=QUIET), tmp_path) == expected
    for text, message in [
        ("1,2\n1,x\n", "token x .* line 2"),
        ("1,2\n\n1,2,3\n", "Line 3 .* 3 fields"),
        ("1 qid:3 0:1", "qid:3"),
    ]:
        odd.write_text(text)
        with pytest.raises(ours.basic.LightGBMError, match=message):
            ours.Dataset(odd).construct()


def test_binary_files(tmp_path):
    params = QUIET | {"linear_tree": True, "max_bin": 40}
    made = ours.Dataset(HOLED, Y, weight=WEIGHTS, group=[ROWS], params=params, categorical_feature=[5])
    loaded = ours.Dataset(path := tmp_path / "ours.bin", params=params)
    made.save_binary(path)
    assert summary(loaded) == summary(made)
    np.testing.assert_array_equal(*[ours.train(params, data, 3).predict(X) for data in (loaded, made)])
    (tmp_path / "cut.bin").write_bytes(path.read_bytes()[:-1])
    stock.Dataset(X, params=QUIET).save_binary(tmp_path / "stock.bin")
    for name, message in [("ours", "max_bin=40"), ("cut", "cut short"), ("stock", "written by stock LightGBM")]:
        with pytest.raises(ours.basic.LightGBMError, match=message):
            ours.Dataset(tmp_path / f"{name}.bin").construct()


def test_added_features_subsets_and_cross_validation():
    def curve(package):
        data, more = (
            package.Dataset(x, Y, params=QUIET).construct() for x in (HOLED[:, :2], sp.csr_matrix(HOLED[:, 2:]))
        )
        with pytest.warns(UserWarning):
            data.add_features_from(more)
        assert data.get_feature_name()[2] == "D2_Column_0"
        return package.train(QUIET, data, 4).predict(HOLED).ravel()

    assert_alike(curve)
    assert_alike(
        lambda it: it.cv(QUIET, it.Dataset(X, Y, weight=WEIGHTS), 4, nfold=3, stratified=False)["valid l2-mean"]
    )


def test_scikit_learn_wrappers():
    frame = pd.DataFrame(X, columns=NAMES).astype({"f": "category"})

    def classifier(package):
        model = package.LGBMClassifier(class_weight="balanced", importance_type="gain", **SMALL)
        model.fit(frame, np.array(list("wxyz"))[CLASSES], sample_weight=WEIGHTS)
        return np.r_[pickle.loads(pickle.dumps(model)).predict_proba(frame).ravel(), model.feature_importances_]

    def ranker(package):
        model = package.LGBMRanker(**SMALL)
        held = {"eval_X": X[800:], "eval_y": CLASSES[800:], "eval_group": [[20] * 10], "eval_at": [1, 3]}
        return model.fit(X[:800], CLASSES[:800], group=[20] * 40, **held).evals_result_["valid_0"]["ndcg@3"]

    def search(package):
        grid = GridSearchCV(package.LGBMRegressor(**SMALL), {"reg_lambda": [0, 30], "max_bin": [7, 63]}, cv=2)
        return grid.fit(X, Y).cv_results_["mean_test_score"]

    for use in [classifier, ranker, search]:
        assert_alike(use, 1e-5)


def test_plots_and_frames_of_trees():
    def pictures(package):
        booster = train(package, {"min_data_per_group": 9}, categorical_feature=[5], rounds=3)
        shown = ["split_gain", "internal_value", "internal_count", "leaf_count", "leaf_weight", "data_percentage"]
        graph = package.create_tree_digraph(booster, 1, show_info=shown, precision=1, example_case=X[:1]).source
        axes = [package.plot_importance(booster), package.plot_split_value_histogram(booster, 0)]
        bars = [(bar.get_width(), bar.get_height()) for it in axes for bar in it.patches]
        return graph, bars, booster.trees_to_dataframe().round(4).to_csv()

    found, expected = both(pictures)
    assert found == expected


def misaligned(values):
    """As Dask takes them off the network."""
    if not sp.issparse(values):
        return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)
    values.data, values.indices, values.indptr = map(misaligned, (values.data, values.indices, values.indptr))
    return values


@pytest.mark.parametrize("form", [np.array, np.float32, sp.csr_matrix, sp.csc_matrix])
def test_misaligned_arrays_are_read(form):
    def scores(package):
        x, y, weights = map(misaligned, (form(X), np.float32(Y), np.float32(WEIGHTS)))
        return train(package, x=x, y=y, weight=weights, init_score=misaligned(WEIGHTS)).predict(x)

    assert_alike(scores)
