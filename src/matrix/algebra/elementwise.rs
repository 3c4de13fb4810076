//! Arithmetic position by position: which pairs of operands are allowed, and the pattern and format that result.

use super::merge::merge;
use super::workers_for;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::matrix::store::{COLS, Grouped, Lines, Number, ROWS, Stored, with_number};
use crate::matrix::{Element, Format, Real, Values};
use crate::{Error, Matrix, MatrixParams, Result};

/// An element-wise operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// The sum of two matrices, on the union of their patterns.
    Add,
    /// Their difference, likewise.
    Sub,
    /// The product of two matrices, on the intersection of their patterns, or of a matrix and a scalar.
    Mul,
    /// A matrix over a scalar, over a dense matrix, or over one with the same pattern.
    Div,
    /// A matrix's entries to the power of a scalar.
    Power,
}

/// One side of an element-wise operation.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// A matrix in any format.
    Matrix(&'a Matrix<'a>),
    /// A number, which is rounded to the type of the matrix on the other side.
    Scalar(f64),
}

impl<'a> From<&'a Matrix<'_>> for Operand<'a> {
    fn from(matrix: &'a Matrix) -> Self {
        Self::Matrix(matrix)
    }
}

impl From<f64> for Operand<'_> {
    fn from(scalar: f64) -> Self {
        Self::Scalar(scalar)
    }
}

impl Operation {
    /// `left` and `right` under this operation. The operators `+`, `-`, `*` and `/` do the same with default `params`.
    ///
    /// An operation that would have to give absent entries a value, such as adding a scalar, is a type error.
    pub fn apply<'a>(
        self,
        left: impl Into<Operand<'a>>,
        right: impl Into<Operand<'a>>,
        params: &MatrixParams,
    ) -> Result<Matrix<'static>> {
        self.apply_to_operands(left.into(), right.into(), params)
    }

    fn apply_to_operands(self, left: Operand, right: Operand, params: &MatrixParams) -> Result<Matrix<'static>> {
        match (self, left, right) {
            (Self::Add | Self::Sub | Self::Mul | Self::Div, Operand::Matrix(left), Operand::Matrix(right)) => {
                let workers = workers_for(left.size().saturating_add(right.size()), params)?;
                self.of_matrices(&left.stored()?, &right.stored()?, &workers)?.into_matrix()
            }
            (Self::Mul | Self::Div | Self::Power, Operand::Matrix(matrix), Operand::Scalar(scalar))
            | (Self::Mul, Operand::Scalar(scalar), Operand::Matrix(matrix)) => {
                with_number!(matrix.value_type(), T => {
                    let scalar = T::nearest(scalar);
                    match self {
                        Self::Mul => matrix.map(params, |number: T| number * scalar),
                        Self::Div => matrix.map(params, |number: T| number / scalar),
                        _ => matrix.map(params, |number: T| T::nearest(libm::pow(number.to_f64(), scalar.to_f64()))),
                    }
                })
            }
            _ => {
                let noun = |operand| if matches!(operand, Operand::Scalar(_)) { "scalar" } else { "matrix" };
                let (left, symbol, right) = (noun(left), ["+", "-", "*", "/", "**"][self as usize], noun(right));
                Err(Error::Type(format!(
                    "{left} {symbol} {right} is not defined; with a scalar s, a matrix A allows A * s, s * A, A / s and \
                     A ** s"
                )))
            }
        }
    }

    pub(super) fn of_matrices<'a>(
        self,
        left: &Stored<'a>,
        right: &Stored<'a>,
        workers: &Workers,
    ) -> Result<Stored<'a>> {
        let ([rows, cols], [right_rows, right_cols]) = (left.shape, right.shape);
        left.values.check_alike(&right.values)?;
        ensure!(
            left.shape == right.shape,
            Shape,
            "one operand is {rows} x {cols}, and the other {right_rows} x {right_cols}"
        );
        // That of a sparse result.
        let format = if left.format() == Format::Diagonal { right.format() } else { left.format() };
        match (self, left.is_dense(), right.is_dense()) {
            _ if left.format() == right.format() && matches!(format, Format::Diagonal | Format::Dense) => {
                Ok(left.with_values(self.zip(&left.values, &right.values, workers)?))
            }
            (Self::Mul | Self::Div, false, true) => self.on_pattern_of(left, right, workers),
            (Self::Mul, true, false) => self.on_pattern_of(right, left, workers),
            (_, true, _) | (_, _, true) => {
                let right = right.distinct(workers)?;
                let (stored, positions) = (right.entries(), rows.saturating_mul(cols));
                let is_defined = self != Self::Div || stored == positions;
                ensure!(
                    is_defined,
                    Pattern,
                    "a dense matrix is divided by one that stores {stored} of {positions} positions"
                );
                let (left, right) = (left.converted(Format::Dense, workers)?, right.converted(Format::Dense, workers)?);
                self.of_matrices(&left, &right, workers)
            }
            (Self::Div, ..) => quotient(left, right, workers)?.converted(format, workers),
            _ => {
                let (left, right) = (left.grouped(format.axis(), workers)?, right.grouped(format.axis(), workers)?);
                self.of_lines(aligned(left, right)?, workers)?.into_format(format, [rows, cols], workers)
            }
        }
    }

    fn of_lines<'a>(self, [left, right]: [Grouped<'a>; 2], workers: &Workers) -> Result<Grouped<'a>> {
        if left.lines.matches(&right.lines) {
            return Ok(Grouped { values: self.zip(&left.values, &right.values, workers)?, ..left });
        }
        with_number!(left.values.value_type(), T => match self {
            Self::Add => merge::<T, true>(&left, &right, workers, |a, b| a + b),
            Self::Sub => merge::<T, true>(&left, &right, workers, |a, b| a - b),
            _ => merge::<T, false>(&left, &right, workers, |a, b| a * b),
        })
    }

    /// The entries of `sparse`, each with the value that `dense` has at its position.
    fn on_pattern_of<'a>(self, sparse: &Stored<'a>, dense: &Stored, workers: &Workers) -> Result<Stored<'a>> {
        let sparse = sparse.distinct(workers)?;
        let moves = sparse.positions().map(|position| position[ROWS] * dense.shape[COLS] + position[COLS]).enumerate();
        Ok(sparse.with_values(self.zip(&sparse.values, &dense.values.moved(sparse.entries(), moves)?, workers)?))
    }

    /// For the values of one pattern.
    fn zip(self, left: &Values, right: &Values, workers: &Workers) -> Result<Values<'static>> {
        with_number!(left.value_type(), T => {
            let (width, a, b) = (left.components(), left.numbers::<T>(), right.numbers::<T>());
            Values::filled(left.entries(), width, workers, |entries, out: &mut [T]| {
                let each = out.iter_mut().zip(a[entries.start * width..].iter().zip(&b[entries.start * width..]));
                match self {
                    Self::Add => each.for_each(|(out, (a, b))| *out = a + b),
                    Self::Sub => each.for_each(|(out, (a, b))| *out = a - b),
                    Self::Mul => each.for_each(|(out, (a, b))| *out = a * b),
                    Self::Div => each.for_each(|(out, (a, b))| *out = a / b),
                    Self::Power => unreachable!("a matrix is never an exponent"),
                }
            })
        })
    }
}

fn aligned<'a>(left: Grouped<'a>, right: Grouped<'a>) -> Result<[Grouped<'a>; 2]> {
    let [left_lines, right_lines] = Lines::aligned([&left.lines, &right.lines])?;
    Ok([Grouped { lines: left_lines, ..left }, Grouped { lines: right_lines, ..right }])
}

/// In the format and order of `left`.
fn quotient<'a>(left: &Stored<'a>, right: &Stored<'a>, workers: &Workers) -> Result<Stored<'a>> {
    let axis = left.format().axis();
    left.recomputed(axis, workers, |left| {
        let [left, right] = aligned(left, right.grouped(axis, workers)?)?;
        if left.lines.matches(&right.lines) {
            return Operation::Div.zip(&left.values, &right.values, workers);
        }
        let [row, col] = left.lines.first_difference(&right.lines, axis);
        Err(Error::Pattern(format!("division needs equal patterns, but only one operand stores ({row}, {col})")))
    })
}

impl Matrix<'_> {
    /// The matrix with each sign changed, as the operator `-` gives it.
    pub fn negate(&self, params: &MatrixParams) -> Result<Matrix<'static>> {
        with_number!(self.value_type(), T => self.map(params, |number: T| -number))
    }

    /// The magnitude of each entry, once duplicates are added up.
    pub fn abs(&self, params: &MatrixParams) -> Result<Matrix<'static>> {
        with_number!(self.value_type(), T => self.map(params, T::abs))
    }

    fn map<T: Number>(&self, params: &MatrixParams, change: impl Fn(T) -> T + Sync) -> Result<Matrix<'static>> {
        self.derive(params, |matrix, workers| {
            let matrix = matrix.distinct(workers)?;
            let (numbers, width) = (matrix.values.numbers::<T>(), matrix.values.components());
            let changed = Values::filled(matrix.entries(), width, workers, |entries, out| {
                out.iter_mut().zip(&numbers[entries.start * width..]).for_each(|(out, &number)| *out = change(number));
            });
            Ok(matrix.with_values(changed?))
        })
    }
}
