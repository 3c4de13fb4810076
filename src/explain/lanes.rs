//! Arithmetic on short arrays, which the compiler turns into the vectors of whichever level it is compiling for.

use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy)]
pub(super) struct Lanes<const N: usize>(pub [f64; N]);

impl<const N: usize> Lanes<N> {
    pub const ZERO: Self = Self([0.0; N]);
    pub const ONE: Self = Self([1.0; N]);

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; N])
    }

    #[inline(always)]
    pub fn abs(mut self) -> Self {
        for lane in &mut self.0 {
            *lane = lane.abs();
        }
        self
    }

    /// 1 where `test` holds, and 0 elsewhere.
    #[inline(always)]
    pub fn indicate(mut self, test: impl Fn(f64) -> bool) -> Self {
        for lane in &mut self.0 {
            *lane = f64::from(test(*lane));
        }
        self
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),+) => {$(
        impl<const N: usize> $operator for Lanes<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..N {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }

        impl<const N: usize> $operator<f64> for Lanes<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )+};
}
lane_by_lane!(Add add, Sub sub, Mul mul, Div div);
