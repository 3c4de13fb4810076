//! The trainer's settings, and the step that it takes on a parameter.

use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use ndarray::{Array2, Zip};

use crate::Result;
use crate::base::param_syntax::{choice, parameters};
use crate::graph::parameter::{Learnt, Moments};
use crate::graph::value::{check_finite, copy_of, zeros};

choice! {
    /// How a parameter follows its gradient.
    Optimizer {
        /// By the gradient's running mean over the root of its running mean square.
        Adam = "adam",
        /// By the gradient.
        Sgd = "sgd",
    }
}

parameters! {
    /// The parameters of a graph's trainer. Each booster and each loss has its own.
    TrainerParams {
        /// How the modules' parameters follow their gradients.
        optimizer: Optimizer = Optimizer::Adam, ..;
        /// The factor on each of their steps.
        parameter_rate: f64 = 0.01, (Excluded(0.0), Unbounded);
        /// The share of Adam's running mean that each step keeps.
        adam_beta1: f64 = 0.9, 0.0..=0.999_999;
        /// The share of its running mean square that each step keeps.
        adam_beta2: f64 = 0.999, 0.0..=0.999_999;
        /// Added to the root that it divides by.
        adam_epsilon: f64 = 1e-8, (Excluded(0.0), Unbounded);
        /// Stop after this many rounds without improvement in the watched metric, and roll back to the best round; 0
        /// never stops.
        early_stopping: usize = 0, ..;
        /// A round is the new best only if its metric is better by more than this.
        min_improvement: f64 = 0.0, 0.0..;
        /// Start no more rounds once the trainer has trained for this many seconds; 0 is no limit.
        time_limit: f64 = 0.0, 0.0..;
    }
}

impl TrainerParams {
    /// A parameter after one step down its `gradient`.
    pub(super) fn step(&self, learnt: &Learnt, gradient: Array2<f64>) -> Result<Learnt> {
        check_finite(gradient.view(), "parameter's gradient")?;
        let (mut values, mut direction) = (copy_of(learnt.values.view())?, gradient);
        let moments = (self.optimizer == Optimizer::Adam).then(|| self.adapt(learnt, &mut direction)).transpose()?;
        values.zip_mut_with(&direction, |value, direction| *value -= self.parameter_rate * direction);
        check_finite(values.view(), "parameter")?;
        Ok(Learnt { values: Arc::new(values), moments: moments.map(Arc::new) })
    }

    /// Turns a gradient into Adam's direction, and returns the new moments.
    fn adapt(&self, learnt: &Learnt, gradient: &mut Array2<f64>) -> Result<Moments> {
        let (steps, mut first, mut second) = match &learnt.moments {
            Some(it) => (it.steps.saturating_add(1), copy_of(it.first.view())?, copy_of(it.second.view())?),
            None => (1, zeros(learnt.shape())?, zeros(learnt.shape())?),
        };
        let (beta1, beta2) = (self.adam_beta1, self.adam_beta2);
        let [filled1, filled2] = [beta1, beta2].map(|beta| 1.0 - libm::pow(beta, steps as f64));
        Zip::from(gradient).and(&mut first).and(&mut second).for_each(|gradient, first, second| {
            *first = beta1 * *first + (1.0 - beta1) * *gradient;
            *second = beta2 * *second + (1.0 - beta2) * *gradient * *gradient;
            *gradient = *first / filled1 / ((*second / filled2).sqrt() + self.adam_epsilon);
        });
        check_finite(second.view(), "square of the parameter's gradient").map(|()| Moments { steps, first, second })
    }
}
