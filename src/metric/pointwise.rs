//! Metrics that are a mean of something in each row.

use super::sheet::Sheet;
use crate::objective::aft::Noise;
use crate::objective::shape::Shape;
use crate::{Metric, Params};

/// A probability counts as at least this, so one confident mistake does not make the mean infinite.
const LEAST_PROBABILITY: f64 = 1e-15;
/// Likewise a mean, which a model of another objective may even predict to be negative.
const LEAST_MEAN: f64 = 1e-100;
/// Likewise a prediction whose ln(1 + x) is taken.
const LEAST_GROWTH: f64 = 1e-6 - 1.0;

pub(super) fn mean(metric: Metric, sheet: &Sheet, params: &Params) -> f64 {
    let loss = &params.loss;
    let level = |output: usize| loss.levels[output.min(loss.levels.len() - 1)];
    let shaped = |shape: &(dyn Fn(usize) -> Shape + Sync)| {
        sheet.mean_by_output(|prediction, label, output| shape(output).value(prediction - label))
    };
    let deviance = |power| sheet.mean(|mean, label| tweedie_deviance(mean.max(LEAST_MEAN), label, power));
    let mse = || sheet.mean(|prediction, label| square(prediction - label));
    match metric {
        Metric::Rmse => mse().sqrt(),
        Metric::Mse => mse(),
        Metric::Mae => sheet.mean(|prediction, label| (prediction - label).abs()),
        Metric::Mape => sheet.mean(|prediction, label| (prediction - label).abs() / label.abs().max(loss.mape_floor)),
        Metric::Rmsle => sheet.mean(|it, label| square(libm::log1p(it.max(LEAST_GROWTH)) - libm::log1p(label))).sqrt(),
        Metric::R2 => (0..sheet.outputs).map(|output| explained(sheet, output)).sum::<f64>() / sheet.outputs as f64,
        Metric::Huber => shaped(&|_| Shape::Huber(loss.residual_scale)),
        Metric::PseudoHuber => shaped(&|_| Shape::PseudoHuber(loss.residual_scale)),
        Metric::Fair => shaped(&|_| Shape::Fair(loss.residual_scale)),
        Metric::Pinball => shaped(&|output| Shape::Pinball(level(output))),
        Metric::Expectile => shaped(&|output| Shape::Expectile(level(output))),
        Metric::LogLoss | Metric::KlDivergence if sheet.has_classes() => {
            sheet.mean_of_rows(|row, class| surprise(1.0, sheet.prediction(row, class as usize)))
        }
        Metric::LogLoss => sheet.mean(cross_entropy),
        Metric::KlDivergence => sheet.mean(|chance, label| cross_entropy(chance, label) - cross_entropy(label, label)),
        Metric::OneVsRestLogLoss => {
            sheet.mean_by_output(|chance, class, output| cross_entropy(chance, f64::from(class == output as f64)))
        }
        Metric::ExposureLogLoss => exposure_log_loss(sheet),
        Metric::Error(_) if sheet.has_classes() => sheet.class_error(),
        Metric::Error(threshold) => {
            sheet.mean(|it, label| if it > threshold.unwrap_or(0.5) { 1.0 - label } else { label })
        }
        Metric::TopError(top) => sheet.top_error(top),
        Metric::PoissonDeviance => deviance(1.0),
        Metric::GammaDeviance => deviance(2.0),
        Metric::TweedieDeviance(power) => deviance(power.unwrap_or(loss.tweedie_power)),
        Metric::PoissonNll => {
            sheet.mean(|it, label| tweedie_loss(it.max(LEAST_MEAN), label, 1.0) + libm::lgamma(label + 1.0))
        }
        Metric::TweedieNll(power) => {
            sheet.mean(|mean, label| tweedie_loss(mean.max(LEAST_MEAN), label, power.unwrap_or(loss.tweedie_power)))
        }
        Metric::AftNll => sheet.mean_of_rows(|row, _| {
            Noise::new(params).loss(sheet.logarithm(row), sheet.targets.bounds(row).map(libm::log))
        }),
        Metric::IntervalAccuracy => sheet.mean_of_rows(|row, _| {
            let [lower, upper] = sheet.targets.bounds(row);
            f64::from((lower..=upper).contains(&sheet.prediction(row, 0)))
        }),
        _ => unreachable!("{metric} is not a mean over rows"),
    }
}

fn square(value: f64) -> f64 {
    value * value
}

fn surprise(share: f64, chance: f64) -> f64 {
    if share > 0.0 { -share * libm::log(chance.clamp(LEAST_PROBABILITY, 1.0)) } else { 0.0 }
}

fn cross_entropy(probability: f64, label: f64) -> f64 {
    surprise(label, probability) + surprise(1.0 - label, 1.0 - probability)
}

/// Constant labels are explained by a perfect fit, and not at all by any other.
fn explained(sheet: &Sheet, output: usize) -> f64 {
    let label = |row| sheet.targets.label(row, output);
    // Measured from a label, the mean of constant ones is exact.
    let origin = sheet.targets.group().range(sheet.targets.counted_rows().map(label)).map_or(0.0, |[least, _]| least);
    let mean = origin + sheet.mean_of_rows(|row, _| label(row) - origin);
    let variance = sheet.mean_of_rows(|row, _| square(label(row) - mean));
    let error = sheet.mean_of_rows(|row, _| square(label(row) - sheet.prediction(row, output)));
    if variance > 0.0 { 1.0 - error / variance } else { f64::from(error == 0.0) }
}

/// A weight is an exposure here, so every row counts once: dividing by it undoes the weighted mean's factor.
fn exposure_log_loss(sheet: &Sheet) -> f64 {
    let (targets, outputs) = (sheet.targets, sheet.outputs);
    let cell = |row, output| {
        cross_entropy(-libm::expm1(-targets.weight(row) * sheet.prediction(row, output)), targets.label(row, output))
    };
    let losses =
        sheet.mean_of_rows(|row, _| (0..outputs).map(|output| cell(row, output)).sum::<f64>() / targets.weight(row));
    losses / sheet.mean_of_rows(|row, _| outputs as f64 / targets.weight(row))
}

/// The part of the negated log-likelihood that depends on the mean.
fn tweedie_loss(mean: f64, label: f64, power: f64) -> f64 {
    let integral = |exponent: f64| if exponent == 0.0 { libm::log(mean) } else { libm::pow(mean, exponent) / exponent };
    integral(2.0 - power) - label * integral(1.0 - power)
}

fn tweedie_deviance(mean: f64, label: f64, power: f64) -> f64 {
    2.0 * match power {
        1.0 if label > 0.0 => mean - label + label * libm::log(label / mean),
        2.0 => label / mean - 1.0 - libm::log(label / mean),
        _ if label > 0.0 => tweedie_loss(mean, label, power) - tweedie_loss(label, label, power),
        _ => tweedie_loss(mean, label, power),
    }
}
