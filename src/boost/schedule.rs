//! The learning rate of each round.

use crate::{Params, RateSchedule};

/// `round` counts from 0.
pub(super) fn learning_rate(params: &Params, round: usize) -> f64 {
    let settings = &params.boosting;
    if settings.average_rounds {
        return 1.0;
    }
    if let Some(&rate) = settings.learning_rates.get(round).or(settings.learning_rates.last()) {
        return rate;
    }
    let (first, last) = (params.learning_rate, settings.final_rate);
    let progress = round as f64 / settings.schedule_rounds as f64;
    match settings.rate_schedule {
        RateSchedule::Constant => first,
        _ if progress >= 1.0 => last,
        RateSchedule::Linear => first + (last - first) * progress,
        RateSchedule::Exponential => first * libm::pow(last / first, progress),
        RateSchedule::Cosine => first + (last - first) * (1.0 - libm::cos(std::f64::consts::PI * progress)) / 2.0,
    }
}
