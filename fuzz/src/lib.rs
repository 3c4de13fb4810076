//! What the fuzz targets do with whatever loads. Any error is a fine outcome; a panic, an abort or a hang is not.

#![cfg(feature = "libfuzzer")]

use ferroboost::io::{CsvOptions, DataFile, FileFormat, Roles};
use ferroboost::ndarray::Array2;
use ferroboost::{Booster, Dataset, Device, DumpStyle, Format, Matrix, Model, Params, PredictParams, Result};

/// Past this many features or outputs, honest work would slow the fuzzer down.
const MOST_WIDTH: usize = 200;

/// One of our own files with its length and checksum put right, so that a mutation gets past them.
pub fn resealed(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if let length @ 24.. = bytes.len() {
        bytes[12..20].copy_from_slice(&(length as u64).to_le_bytes());
        let (framed, checksum) = bytes.split_at_mut(length - 4);
        checksum.copy_from_slice(&crc32fast::hash(framed).to_le_bytes());
    }
    bytes
}

/// Tries `bytes` as a model of any format.
pub fn load_and_use(bytes: &[u8]) {
    Model::from_bytes(bytes).iter().for_each(use_model);
}

/// Scores on every engine, which must agree, and explains, dumps and exports.
pub fn use_model(model: &Model) {
    let forest = model.forest();
    if forest.features.max(forest.outputs()) > MOST_WIDTH {
        return;
    }
    let mut values = vec![f64::NAN, 0.0, -1.0, 2.5, f64::INFINITY, -1e300];
    for split in forest.trees.iter().flat_map(|tree| tree.splits()).take(20) {
        values.extend(split.rule.greatest_left().or(split.rule.codes().and_then(|it| Some(*it.first()? as f64))));
    }
    let x =
        Array2::from_shape_fn((9, forest.features), |(row, col)| values[(row * 5 + col * (row + 1)) % values.len()]);
    let (x, params) = (Matrix::from(x.view()), |text: &str| text.parse::<PredictParams>().expect("they are valid"));
    let bits = |engine| {
        let scores = model.predict(&x, &params(&format!("threads=1 engine={engine}"))).ok()?;
        Some(scores.mapv(|score| if score.is_nan() { 0 } else { score.to_bits() }))
    };
    let expected = bits("plain");
    assert!(bits("lockstep") == expected && bits("sliced").is_none_or(|found| Some(found) == expected));

    let _ = (model.predict_leaves(&x, &params("threads=1")), model.shap(&x, &params("threads=1")));
    let _ = [DumpStyle::Text, DumpStyle::Json, DumpStyle::Dot].map(|style| forest.dump_tree(0, style));
    for name in ["native", "xgboost-json", "xgboost-ubjson", "lightgbm", "onnx", "solr"] {
        let written = model.export_bytes(name.parse::<Format>().expect("it is a format"));
        if let (Ok(written), false) = (written, matches!(name, "onnx" | "solr")) {
            Model::from_bytes(&written).unwrap_or_else(|error| panic!("our own {name} export can't be read: {error}"));
        }
    }
}

/// Those of a quick job that makes some splits.
pub fn small_params() -> Params {
    "threads=1 max_leaves=4 min_leaf_rows=1".parse().expect("they are valid")
}

/// `params` on one thread and away from any disk, unless they ask for a long job.
pub fn tamed(params: &Params) -> Option<Params> {
    let mut params = params.clone();
    (params.threads, params.device, params.cache_dir) = (1, Device::Cpu, String::new());
    let outputs = params.loss.classes.unwrap_or(1).max(params.loss.outputs).max(params.loss.levels.len());
    (outputs * params.boosting.parallel_trees * params.rank_partners <= 32).then_some(params)
}

/// Trains a little, and uses the model.
pub fn train(data: &Dataset, params: &Params) -> Result<()> {
    let mut booster = Booster::new(data, params)?;
    booster.add_validation(data)?;
    booster.train(2)?;
    use_model(&booster.model());
    Ok(())
}

/// Reads a data file, trains on it, and reads it again for the model to score.
pub fn read_and_train(bytes: &[u8], format: FileFormat) -> Result<()> {
    let file = DataFile::read("fuzzed", bytes, Some(format), &CsvOptions::default())?;
    let (table, mut params) = (file.training_table(&Roles::default())?, small_params());
    if table.features() > MOST_WIDTH {
        return Ok(());
    }
    let mut booster = Booster::new(&table.dataset(&mut params)?, &params)?;
    booster.train(1)?;
    let model = booster.model();
    model.predict(&file.scoring_table(model.forest())?.matrix(), &PredictParams::default()).map(drop)
}
