//! Seeded data, and training in one call.

use ferroboost::{Booster, Dataset, Matrix, Model, Params, PredictParams};
use ndarray::Array2;
use proptest::prelude::RngExt;
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestRng};

/// One round of this fits each leaf's mean.
pub const MEANS: &str = "learning_rate=1 l2=0 min_leaf_rows=1 min_leaf_hessian=0";

/// A property test that tries the same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn rng(seed: u64) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4))
}

#[derive(Clone, Debug)]
pub struct Table {
    pub x: Array2<f64>,
    pub labels: Vec<f32>,
    pub weights: Option<Vec<f32>>,
    pub base_scores: Option<Vec<f64>>,
    pub query_ids: Option<Vec<u64>>,
    pub positions: Option<Vec<u32>>,
}

impl Table {
    pub fn new(x: Array2<f64>, labels: Vec<f32>) -> Self {
        Self { x, labels, weights: None, base_scores: None, query_ids: None, positions: None }
    }

    /// One column, from runs of (rows, value, label).
    pub fn runs(runs: &[(usize, f64, f32)]) -> Self {
        let (x, labels): (Vec<f64>, _) = runs.iter().flat_map(|&(rows, x, label)| vec![(x, label); rows]).unzip();
        Self::new(column(&x), labels)
    }

    /// Whole numbers from -2 up, of `levels` levels, with every third column partly missing, and noisy labels that
    /// depend on the first and the last columns.
    pub fn random(seed: u64, rows: usize, cols: usize, levels: i32) -> Self {
        let mut rng = rng(seed);
        let x = Array2::from_shape_fn((rows, cols), |(_, col)| {
            if col % 3 == 1 && rng.random_bool(0.2) { f64::NAN } else { f64::from(rng.random_range(-2..levels - 2)) }
        });
        let wave = |value: f64| if value.is_nan() { 0.7 } else { (9.0 * value / f64::from(levels)).sin() };
        let signal = |row: usize| wave(x[(row, 0)]) + wave(x[(row, 1 % cols)]) * wave(x[(row, cols - 1)]);
        let labels = (0..rows).map(|row| (signal(row) + rng.random_range(-1.0..1.0)) as f32).collect();
        Self::new(x, labels)
    }

    pub fn with_classes(mut self) -> Self {
        self.labels.iter_mut().for_each(|label| *label = f32::from(*label > 0.2));
        self
    }

    /// Weights from 10^-`digits` to 10^`digits`, and a tenth of them 0.
    pub fn with_weights(mut self, digits: f32) -> Self {
        let mut rng = rng(7);
        let mut weight = |row| if row % 10 == 9 { 0.0 } else { 10f32.powf(rng.random_range(-digits..digits)) };
        self.weights = Some((0..self.labels.len()).map(&mut weight).collect());
        self
    }

    pub fn with_queries(self, ids: impl IntoIterator<Item = u64>) -> Self {
        Self { query_ids: Some(ids.into_iter().take(self.labels.len()).collect()), ..self }
    }

    /// The given rows, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        Self {
            x: self.x.select(ndarray::Axis(0), rows),
            labels: pick(&self.labels, rows),
            weights: self.weights.as_ref().map(|values| pick(values, rows)),
            base_scores: self.base_scores.as_ref().map(|values| pick(values, rows)),
            query_ids: self.query_ids.as_ref().map(|values| pick(values, rows)),
            positions: self.positions.as_ref().map(|values| pick(values, rows)),
        }
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row].into())
    }

    pub fn dataset_of(&self, x: &Matrix, reference: Option<&Dataset>, params: &Params) -> Dataset {
        let binned = reference.map_or_else(|| Dataset::new(x, params), |it| Dataset::with_reference(x, it, params));
        let mut data = binned.unwrap();
        data.set_labels(&self.labels).unwrap();
        self.weights.iter().for_each(|weights| data.set_weights(weights).unwrap());
        self.base_scores.iter().for_each(|scores| data.set_base_scores(scores).unwrap());
        self.query_ids.iter().for_each(|ids| data.set_query_ids(ids).unwrap());
        self.positions.iter().for_each(|positions| data.set_positions(positions).unwrap());
        data
    }

    pub fn dataset(&self, reference: Option<&Dataset>, params: &str) -> Dataset {
        self.dataset_of(&self.x.view().into(), reference, &params.parse().unwrap())
    }

    pub fn train(&self, params: &str, rounds: usize) -> Model {
        train(&self.dataset(None, params), params, rounds)
    }
}

pub fn train(data: &Dataset, params: &str, rounds: usize) -> Model {
    let mut booster = Booster::new(data, &params.parse().unwrap()).unwrap();
    booster.train(rounds).unwrap();
    booster.model()
}

pub fn column(values: &[f64]) -> Array2<f64> {
    Array2::from_shape_vec((values.len(), 1), values.to_vec()).unwrap()
}

pub fn predict(model: &Model, x: &Array2<f64>) -> Vec<f64> {
    model.predict(&x.view().into(), &PredictParams::default()).unwrap().into_iter().collect()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "element {at} is {found}, not {expected}");
    }
}

#[track_caller]
pub fn assert_fails<T>(result: ferroboost::Result<T>, words: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}
