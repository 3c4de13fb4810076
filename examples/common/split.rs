//! The split into training, validation and test rows, and plain boosting on it.

use ferroboost::{Booster, Dataset, Params, Result};

/// Plain boosting stops when this many rounds have not improved on its best.
const PATIENCE: usize = 200;

/// A flag for each row, or for each query.
pub struct Split {
    pub train: Vec<bool>,
    pub validate: Vec<bool>,
    pub test: Vec<bool>,
}

impl Split {
    /// Of each five units of `size` rows, three train, the next validates and the last tests.
    pub fn new(rows: usize, size: usize) -> Self {
        let mask = |places: &[usize]| (0..rows).map(|row| places.contains(&(row / size % 5))).collect();
        Self { train: mask(&[0, 1, 2]), validate: mask(&[3]), test: mask(&[4]) }
    }

    /// One ordinary booster on `data`: its best round on the validation rows, and every row's score then.
    pub fn plain_boosting(&self, data: &Dataset, params: &Params) -> Result<(usize, Vec<f64>)> {
        let mut params = params.clone();
        params.early_stopping = PATIENCE;
        let mut booster = Booster::new(&masked(data, &self.train)?, &params)?;
        booster.add_validation(&masked(data, &self.validate)?)?;
        booster.train(10_000)?;
        let best = booster.best_round().unwrap_or(0);
        booster.roll_back(booster.rounds() - best)?;
        Ok((best, booster.scores(0)?.into_iter().copied().collect()))
    }
}

/// The same rows, of which those outside `mask` weigh 0.
pub fn masked(data: &Dataset, mask: &[bool]) -> Result<Dataset> {
    let mut data = data.clone();
    data.set_weights(&Vec::from_iter(mask.iter().map(|&flag| f32::from(flag))))?;
    Ok(data)
}
