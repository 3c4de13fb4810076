//! The device that the tests run on, and comparing it with the processor.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ferroboost::{Booster, Dataset, Model, Params, TRAINING_SET};
use libloading::Library;

use crate::common::Table;

pub static EMULATOR_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cuda-emulator");
    let build = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cuda/emulator/build");
    assert!(Command::new(build).arg(&folder).status().unwrap().success());
    folder
});

/// Once they are loaded, these answer to the real libraries' names.
pub static EMULATOR: LazyLock<[Library; 2]> = LazyLock::new(|| {
    // SAFETY: they are our own, and have no initialisers that matter.
    ["libcuda.so", "libnvrtc.so.13"].map(|name| unsafe { Library::new(EMULATOR_FOLDER.join(name)) }.unwrap())
});

pub fn on(device: &str, params: &str) -> Params {
    if std::env::var_os("FERRO_TEST_GPU").is_none() {
        LazyLock::force(&EMULATOR);
    }
    format!("{params} device={device}").parse().unwrap()
}

pub fn boosters(data: &Dataset, params: &str) -> [Booster; 2] {
    ["cpu", "cuda"].map(|device| Booster::new(data, &on(device, params)).unwrap_or_else(|it| panic!("{params}: {it}")))
}

pub fn bits<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u64> {
    values.into_iter().map(|value| value.to_bits()).collect()
}

pub fn assert_same([cpu, cuda]: &[Booster; 2], context: &str) {
    let [expected, found] = [cpu, cuda].map(Booster::latest_model);
    for (index, (expected, found)) in expected.forest().trees.iter().zip(&found.forest().trees).enumerate() {
        let differing = expected.nodes.iter().zip(&found.nodes).find(|(expected, found)| expected != found);
        assert_eq!(differing, None, "{context}: tree {index}");
    }
    assert!(expected.to_bytes() == found.to_bytes(), "{context}: the files differ");
    assert!(bits(cpu.scores(TRAINING_SET).unwrap()) == bits(cuda.scores(TRAINING_SET).unwrap()), "{context}: scores");
}

/// Trains on both devices, and returns the one model.
pub fn train_both(table: &Table, params: &str, rounds: usize) -> Model {
    let mut both = boosters(&table.dataset(None, params), params);
    both.iter_mut().for_each(|booster| booster.train(rounds).unwrap_or_else(|it| panic!("{params}: {it}")));
    assert_same(&both, params);
    both[1].model()
}

/// Likewise for each of some `variations` of `params`, all of which must split and give models of their own.
pub fn train_each(table: &Table, params: &str, variations: &[&str], rounds: usize) {
    let mut seen = Vec::new();
    for variation in variations {
        let model = train_both(table, &format!("{params} {variation}"), rounds);
        assert!(model.forest().trees.iter().any(|tree| tree.nodes.len() > 3), "{params} {variation} hardly splits");
        assert!(!seen.contains(&model.to_bytes()), "{params} {variation} changes nothing");
        seen.push(model.to_bytes());
    }
}

impl Table {
    pub fn relabelled(mut self, label: impl Fn(f32) -> f32) -> Self {
        self.labels.iter_mut().for_each(|it| *it = label(*it));
        self
    }

    /// Whole labels from 0 to 3.
    pub fn graded(self) -> Self {
        self.relabelled(|label| (label + 1.5).clamp(0.0, 3.0).floor())
    }
}
