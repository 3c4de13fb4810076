//! `+`, `-`, `*` and `/`, element by element and with default parameters. Each gives a `Result`.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Operation;
use crate::{Matrix, MatrixParams, Result};

macro_rules! operators {
    ($($left:ty, $name:ident $method:ident, $right:ty;)*) => {$(
        impl $name<$right> for $left {
            type Output = Result<Matrix<'static>>;

            fn $method(self, right: $right) -> Self::Output {
                Operation::$name.apply(self, right, &MatrixParams::default())
            }
        }
    )*};
}
operators! {
    &Matrix<'_>, Add add, &Matrix<'_>;
    &Matrix<'_>, Sub sub, &Matrix<'_>;
    &Matrix<'_>, Mul mul, &Matrix<'_>;
    &Matrix<'_>, Div div, &Matrix<'_>;
    &Matrix<'_>, Mul mul, f64;
    &Matrix<'_>, Div div, f64;
    f64, Mul mul, &Matrix<'_>;
}

impl Neg for &Matrix<'_> {
    type Output = Result<Matrix<'static>>;

    fn neg(self) -> Self::Output {
        self.negate(&MatrixParams::default())
    }
}
