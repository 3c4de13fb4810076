// Trains and scores from Node.js, through the C API. It takes the library's path, or finds an installed copy.

import koffi from "koffi";

const library = koffi.load(process.argv[2] ?? "libferroboost.so.0");
const lastError = library.func("const char *ferro_last_error()");

/** A function of ferroboost.h whose failing status becomes an exception. Handles are declared as `void *`. */
function bind(name, parameters) {
  const call = library.func(`int ferro_${name}(${parameters})`);
  return (...values) => {
    if (call(...values) !== 0) throw new Error(lastError());
  };
}

/** One that makes a handle. */
function bindNew(name, parameters) {
  const call = bind(name, `${parameters}, _Out_ void **`);
  return (...values) => {
    const out = [null];
    call(...values, out);
    return out[0];
  };
}

const FERRO_F32 = 1;
const view = bindNew("matrix_dense_view", "void *, int, size_t, size_t, intptr_t, intptr_t");
const newDataset = bindNew("dataset_new", "void *, void *, const char *");
const setLabels = bind("dataset_set_labels", "void *, const float *, size_t");
const newBooster = bindNew("booster_new", "void *, const char *");
const train = bind("booster_train", "void *, size_t");
const modelOf = bindNew("booster_model", "void *");
const predictRows = bind("model_predict_rows", "void *, const float *, size_t, size_t, double *, size_t");
const free = (kind, handle) => library.func(`void ferro_${kind}_free(void *)`)(handle);

// A view outlives the call that makes it, so its values must lie where the garbage collector can't move them.
const x = koffi.alloc("float", 4);
koffi.encode(x, "float", [1, 2, 3, 4], 4);
const matrix = view(x, FERRO_F32, 4, 1, 1, 1);
const data = newDataset(matrix, null, null);
setLabels(data, new Float32Array([0, 0, 10, 10]), 4);
const booster = newBooster(data, "min_leaf_rows=1");
train(booster, 100);
const model = modelOf(booster);

const score = new Float64Array(1);
predictRows(model, new Float32Array([3.5]), 1, 1, score, 1);
console.log(score[0].toFixed(1)); // 10.0

Object.entries({ model, booster, dataset: data, matrix }).forEach(([kind, handle]) => free(kind, handle));
koffi.free(x);
