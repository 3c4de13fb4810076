//! Losses that depend only on the residual: the score minus the label.

/// Each holds its level, or the residual at which it turns from squared to absolute error.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Pinball(f64),
    Expectile(f64),
    Huber(f64),
    PseudoHuber(f64),
    Fair(f64),
}

impl Shape {
    pub fn value(self, residual: f64) -> f64 {
        let size = residual.abs();
        match self {
            Self::Pinball(level) => side(level, residual) * size,
            Self::Expectile(level) => side(level, residual) * size * size,
            Self::Huber(scale) => size.min(scale) * (size - size.min(scale) / 2.0),
            // This form loses no digits near 0.
            Self::PseudoHuber(scale) => size * size / (1.0 + stretch(residual / scale)),
            Self::Fair(scale) => scale * (size - scale * libm::log1p(size / scale)),
        }
    }

    /// The first and the second derivative.
    #[inline]
    pub fn derivatives(self, residual: f64) -> [f64; 2] {
        match self {
            Self::Pinball(level) => [side(level, residual).copysign(residual), 0.0],
            Self::Expectile(level) => [2.0 * side(level, residual) * residual, 2.0 * side(level, residual)],
            Self::Huber(scale) => [residual.clamp(-scale, scale), f64::from(residual.abs() <= scale)],
            Self::PseudoHuber(scale) => {
                let secant = stretch(residual / scale).recip();
                [residual * secant, secant * secant * secant]
            }
            Self::Fair(scale) => {
                let secant = scale / (scale + residual.abs());
                [residual * secant, secant * secant]
            }
        }
    }
}

/// The weight of the side of the label that the score is on.
fn side(level: f64, residual: f64) -> f64 {
    if residual > 0.0 { 1.0 - level } else { level }
}

fn stretch(ratio: f64) -> f64 {
    (1.0 + ratio * ratio).sqrt()
}
