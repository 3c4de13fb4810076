//! The gradients of the losses that take each row alone.

use super::common::Pair;
use crate::Result;
use crate::gpu::{Array, Launcher, Ptr, Room, device_code};
use crate::objective::{self, LogLinkTerms, RowFormula, WeightedRows};

device_code! {
    "pointwise.cu";
    constants {
        LEAST_PROBABILITY: f32 = objective::LEAST_PROBABILITY as f32;
        WIDEST_EXPONENT: f32 = objective::WIDEST_EXPONENT;
        GREATEST_RATIO: f32 = objective::GREATEST_RATIO;
    }
    records {
        Rows {
            /// Both are outputs by rows.
            scores: Ptr<f64>,
            pairs: Ptr<Pair>,
            labels: Ptr<f32>,
            /// Null if there are none.
            weights: Ptr<f32>,
            per_weight_unit: f32,
            count: u32,
        }
    }
    kernels {
        derive_squared_error(DeriveSquaredError) {
            rows: Rows,
            per_unit: f64,
            rounds_scores: bool,
        }
        derive_logistic(DeriveLogistic) {
            rows: Rows,
            slope: f64,
            class_weights: [f32; 2],
        }
        derive_log_link(DeriveLogLink) {
            rows: Rows,
            shift: f64,
            per_unit: f32,
            is_poisson: bool,
            hessian_factor: f32,
            rest: f32,
            up: f32,
            down: f32,
        }
        derive_softmax(DeriveSoftmax) {
            rows: Rows,
            classes: u32,
            hessian_factor: f32,
        }
    }
}

pub(super) struct Labelled {
    labels: Array<f32>,
    weights: Array<f32>,
    per_weight_unit: f32,
}

impl Labelled {
    pub fn new(room: &mut Room, WeightedRows { targets, weight_unit }: &WeightedRows) -> Self {
        let weights = room.copy_of(targets.weights.as_ref().map_or(&[], |weights| &weights[..]));
        Self { labels: room.copy_of(&targets.labels), weights, per_weight_unit: weight_unit.recip() as f32 }
    }

    pub fn derive(
        &self,
        launcher: &Launcher,
        formula: RowFormula,
        scores: Ptr<f64>,
        pairs: &Array<Pair>,
    ) -> Result<()> {
        let (count, labels, weights) = (self.labels.len(), self.labels.ptr(), self.weights.ptr());
        let rows = Rows {
            scores,
            pairs: pairs.ptr(),
            labels,
            weights,
            per_weight_unit: self.per_weight_unit,
            count: count as u32,
        };
        match formula {
            RowFormula::SquaredError { per_unit, rounds_scores } => {
                launcher.launch_for(count, DeriveSquaredError { rows, per_unit, rounds_scores })
            }
            RowFormula::Logistic { slope, class_weights } => {
                launcher.launch_for(count, DeriveLogistic { rows, slope, class_weights })
            }
            RowFormula::LogLink(LogLinkTerms { shift, per_unit, hessian_factor, rest, up, down }) => {
                let (is_poisson, hessian_factor) = (hessian_factor.is_some(), hessian_factor.unwrap_or(1.0));
                launcher.launch_for(
                    count,
                    DeriveLogLink { rows, shift, per_unit, is_poisson, hessian_factor, rest, up, down },
                )
            }
            RowFormula::Softmax { hessian_factor } => launcher
                .launch_for(count, DeriveSoftmax { rows, classes: (pairs.len() / count) as u32, hessian_factor }),
        }
    }
}
