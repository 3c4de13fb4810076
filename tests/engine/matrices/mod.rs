//! Matrices against a table of optional cells, on which every operation is a few plain loops.

mod building;
mod elementwise;
mod large;
mod learning;
mod market;
mod products;
mod rearranging;
mod reductions;

use std::collections::BTreeMap;

use ferroboost::matrix::{Format, ValueType, Values};
use ferroboost::{Error, Matrix, MatrixParams, Result};
use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;

use crate::common::rng;

const SPARSE: [Format; 4] = [Format::Coo, Format::Csr, Format::Csc, Format::Diagonal];
const FORMATS: [Format; 5] = [Format::Coo, Format::Csr, Format::Csc, Format::Diagonal, Format::Dense];
/// The longest side that a matrix may have.
const VAST: usize = u32::MAX as usize;

type Position = [usize; 2];
type Cells = BTreeMap<Position, Vec<f64>>;

fn params() -> MatrixParams {
    MatrixParams::default()
}

fn scalars(values: &[f64]) -> Values<'_> {
    Values::scalars(values).unwrap()
}

fn coo(shape: [usize; 2], entries: &[(usize, usize, f64)]) -> Matrix<'static> {
    let (rows, cols, values): (Vec<_>, Vec<_>, Vec<_>) = entries.iter().copied().collect();
    Matrix::from_coo(&rows, &cols, Some(scalars(&values)), Some(shape)).unwrap()
}

fn values(matrix: &Matrix) -> Vec<f64> {
    matrix.values().unwrap()
}

fn dense(matrix: &Matrix) -> Vec<f64> {
    values(&matrix.to_dense(&params()).unwrap())
}

fn positions(matrix: &Matrix) -> Vec<Position> {
    let [rows, cols] = matrix.coordinates().unwrap();
    rows.into_iter().zip(cols).map(Position::from).collect()
}

fn every_position([rows, cols]: [usize; 2]) -> impl Iterator<Item = Position> {
    (0..rows).flat_map(move |row| (0..cols).map(move |col| [row, col]))
}

fn add_to(cells: &mut Cells, position: Position, value: &[f64]) {
    let cell = cells.entry(position).or_insert(vec![0.0; value.len()]);
    cell.iter_mut().zip(value).for_each(|(sum, number)| *sum += number);
}

fn is_coalesced(matrix: &Matrix) -> bool {
    let key = |[row, col]: Position| if matrix.format() == Format::Csc { [col, row] } else { [row, col] };
    positions(matrix).into_iter().map(key).is_sorted_by(|a, b| a < b)
}

/// What the matrices of one case share.
#[derive(Clone, Copy, Debug)]
struct Kind {
    value_type: ValueType,
    components: usize,
}

/// Runs `check` with `cases` seeds for each kind of value.
fn for_each_kind(cases: u64, check: impl Fn(Kind, &mut TestRng)) {
    for (seed, value_type) in (0..cases).flat_map(|seed| [(2 * seed, ValueType::F32), (2 * seed + 1, ValueType::F64)]) {
        [1, 2].into_iter().for_each(|components| check(Kind { value_type, components }, &mut rng(seed)));
    }
}

/// A length from 0 to 6.
fn side(rng: &mut TestRng) -> usize {
    rng.random_range(0..7)
}

/// Like [`side`], or now and then the longest there is.
fn any_side(rng: &mut TestRng) -> usize {
    if rng.random_bool(0.25) { VAST } else { side(rng) }
}

/// One of `count` lines. Of very many, only a few are drawn, so that entries meet.
fn line(count: usize, rng: &mut TestRng) -> usize {
    let drawn = rng.random_range(0..count.min(7));
    if count > 7 { drawn * ((count - 1) / 6) } else { drawn }
}

/// A matrix, and what it stands for.
#[derive(Clone, Debug)]
struct Sample {
    matrix: Matrix<'static>,
    cells: Cells,
}

impl Sample {
    /// Small multiples of a quarter, so that sums and products are exact, and some zeros. A sparse one may be sorted
    /// or not, and have duplicates or not.
    fn new(format: Format, shape: [usize; 2], kind: Kind, rng: &mut TestRng) -> Self {
        let mut positions: Vec<Position> = match format {
            Format::Dense => every_position(shape).collect(),
            Format::Diagonal => (0..shape[0].min(shape[1])).map(|at| [at; 2]).collect(),
            _ if shape.contains(&0) => Vec::new(),
            _ => (0..rng.random_range(0..20)).map(|_| shape.map(|count| line(count, rng))).collect(),
        };
        if rng.random_bool(0.5) {
            let mut seen = std::collections::BTreeSet::new();
            positions.retain(|&position| seen.insert(position));
        }
        match rng.random_range(0..4) {
            0 => positions.sort(),
            1 if format != Format::Dense => positions.sort_by_key(|&[row, col]| [col, row]),
            _ => {}
        }
        Self::at(positions, format, shape, kind, rng)
    }

    fn at(mut positions: Vec<Position>, format: Format, shape: [usize; 2], kind: Kind, rng: &mut TestRng) -> Self {
        let axis = usize::from(format == Format::Csc);
        if format != Format::Coo {
            positions.sort_by_key(|position| position[axis]);
        }
        let numbers = Vec::from_iter((0..positions.len() * kind.components).map(|_| rng.random_range(-8..=8)));
        let numbers = Vec::from_iter(numbers.into_iter().map(|quarters| f64::from(quarters) / 4.0));
        let mut cells = Cells::new();
        positions.iter().zip(numbers.chunks(kind.components)).for_each(|(&at, value)| add_to(&mut cells, at, value));

        let values = Values::vectors(&numbers, kind.components).unwrap();
        let [lines, indices] = [axis, 1 - axis].map(|axis| Vec::from_iter(positions.iter().map(|at| at[axis])));
        let offsets = || Vec::from_iter((0..=shape[axis]).map(|line| lines.partition_point(|&it| it < line)));
        let matrix = match format {
            Format::Coo => Matrix::from_coo(&lines, &indices, Some(values), Some(shape)),
            Format::Diagonal => Matrix::from_diagonal(values, Some(shape)),
            Format::Dense => Matrix::from_dense(values, shape),
            _ if shape[axis] == VAST => {
                let [rows, cols] = if axis == 0 { [&lines, &indices] } else { [&indices, &lines] };
                Matrix::from_coo(rows, cols, Some(values), Some(shape)).unwrap().convert(format, &params())
            }
            Format::Csr => Matrix::from_csr(&offsets(), &indices, Some(values), Some(shape)),
            _ => Matrix::from_csc(&offsets(), &indices, Some(values), Some(shape)),
        };
        Self { matrix: matrix.unwrap().cast(kind.value_type).unwrap(), cells }
    }

    /// One in each format that the shape allows.
    fn in_each_format(shape: [usize; 2], kind: Kind, rng: &mut TestRng) -> Vec<Self> {
        let formats = FORMATS.into_iter().take(5 - shape.iter().filter(|&&side| side == VAST).count());
        formats.map(|format| Self::new(format, shape, kind, rng)).collect()
    }

    /// The number at a position, 0 if it is absent.
    fn at_or_zero(&self, position: Position, component: usize) -> f64 {
        self.cells.get(&position).map_or(0.0, |value| value[component])
    }

    fn changed(&self, change: impl Fn(Position, usize, f64) -> f64) -> Cells {
        let value = |at, value: &[f64]| (0..).zip(value).map(|(component, &it)| change(at, component, it)).collect();
        self.cells.iter().map(|(&at, old)| (at, value(at, old))).collect()
    }

    /// Checks an operation that keeps the pattern, the format and, unless there are duplicates, the order.
    #[track_caller]
    fn assert_recomputed(&self, result: Result<Matrix>, expected: &Cells) {
        let result = assert_holds(result, self.matrix.format(), self.matrix.shape(), expected);
        assert_eq!((result.nnz(), result.value_type()), (self.cells.len(), self.matrix.value_type()));
        if self.matrix.nnz() == self.cells.len() {
            assert_eq!(positions(&result), positions(&self.matrix));
        }
    }
}

/// Checks the pattern exactly, and the values to 1e-5 relative and 1e-8 absolute.
#[track_caller]
fn assert_holds<'a>(result: Result<Matrix<'a>>, format: Format, shape: [usize; 2], expected: &Cells) -> Matrix<'a> {
    let (matrix, mut found) = (result.unwrap(), Cells::new());
    assert_eq!((matrix.format(), matrix.shape()), (format, shape));
    let (entries, numbers) = (positions(&matrix), values(&matrix));
    entries.into_iter().zip(numbers.chunks(matrix.components())).for_each(|(at, it)| add_to(&mut found, at, it));
    let is_near = |(a, b): (&f64, &f64)| {
        a == b || a.is_nan() && b.is_nan() || b.is_finite() && (a - b).abs() <= 1e-8 + 1e-5 * b.abs()
    };
    let is_alike = |(a, b): (&Vec<f64>, &Vec<f64>)| a.len() == b.len() && a.iter().zip(b).all(is_near);
    let holds = found.keys().eq(expected.keys()) && found.values().zip(expected.values()).all(is_alike);
    assert!(holds, "{matrix:?} holds {found:?}, not {expected:?}");
    matrix
}

/// A value for every position.
fn tabulated(shape: [usize; 2], components: usize, number: impl Fn(Position, usize) -> f64) -> Cells {
    every_position(shape).map(|at| (at, (0..components).map(|component| number(at, component)).collect())).collect()
}

/// Checks the kind of an error, such as `Error::Shape`, and some words of its message.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: fn(String) -> Error, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(std::mem::discriminant(&error), std::mem::discriminant(&kind(String::new())), "{error:?}");
    assert!(error.to_string().contains(words), "{error:?} lacks {words:?}");
}
