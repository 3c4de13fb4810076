//! Features in a form that the engine takes, in which only NaN and absent entries are missing.

use ferroboost::internals::{Workers, adopt_compressed, ensure, try_collect};
use ferroboost::matrix::Format;
use ferroboost::ndarray::{ArrayView1, ArrayView2, Axis, CowArray, Ix2};
use ferroboost::{Element, Matrix, Result};

use super::source::check_width;

/// So many values are worth a thread's while.
pub const VALUES_PER_TASK: usize = 1 << 16;

pub enum Features<'a> {
    Singles(CowArray<'a, f32, Ix2>),
    /// Every threshold and bin rounds them to `f32`.
    Doubles(ArrayView2<'a, f64>),
    Compressed(Compressed),
}

/// CSR or CSC, without missing entries.
pub struct Compressed {
    format: Format,
    shape: [usize; 2],
    parts: (Vec<usize>, Vec<u32>, Vec<f32>),
}

pub fn workers_for(values: usize, threads: usize) -> Result<Workers> {
    Workers::new(Workers::resolve(threads, if values > VALUES_PER_TASK { usize::MAX } else { 1 }))
}

impl Compressed {
    /// The indices are of so many `positions` or, if that is 0, of as many as they need.
    pub fn checked(
        format: Format,
        (mut offsets, mut indices, mut values): (Vec<usize>, Vec<u32>, Vec<f32>),
        positions: usize,
    ) -> Result<Self> {
        let (lines, entries) = (offsets.len().saturating_sub(1), offsets.last().copied().unwrap_or(0));
        let fit = offsets.is_sorted() && indices.len() == values.len() && entries <= values.len();
        ensure!(fit, Data, "the offsets must rise to the number of entries, which have an index and a value each");
        let (mut start, mut kept) = (offsets.first().copied().unwrap_or(0), 0);
        for end in &mut offsets {
            for at in start..*end {
                (indices[kept], values[kept]) = (indices[at], values[at]);
                kept += usize::from(!values[at].is_nan());
            }
            start = std::mem::replace(end, kept);
        }
        indices.truncate(kept);
        values.truncate(kept);
        offsets.resize(lines + 1, 0);
        let needed = indices.iter().max().map_or(0, |&index| index as usize + 1);
        let positions = if positions == 0 { needed } else { positions };
        let fits = needed <= positions && needed <= u32::MAX as usize;
        ensure!(fits, Data, "an entry's index is negative, or not below {positions}");
        let shape = if format == Format::Csr { [lines, positions] } else { [positions, lines] };
        check_width(shape[1]).map(|()| Self { format, shape, parts: (offsets, indices, values) })
    }
}

impl<'a> Features<'a> {
    pub fn into_matrix(self) -> Result<Matrix<'a>> {
        match self {
            Self::Singles(values) => Ok(values.into()),
            Self::Doubles(values) => Ok(values.into()),
            Self::Compressed(Compressed { format, shape, parts }) => adopt_compressed(format, shape, parts),
        }
    }

    /// The greatest value of each column, or minus infinity for one with none. An infinite value is an error.
    pub fn maxima(&self, threads: usize) -> Result<Vec<f32>> {
        let maxima = match self {
            Self::Singles(values) => dense_maxima(values.view(), threads)?,
            Self::Doubles(values) => dense_maxima(values.view(), threads)?,
            Self::Compressed(Compressed { format, shape, parts: (offsets, indices, values) }) => {
                let mut maxima = lowest(shape[1])?;
                for (line, &[start, end]) in offsets.array_windows().enumerate() {
                    for (&index, &value) in indices[start..end].iter().zip(&values[start..end]) {
                        raise(&mut maxima[if *format == Format::Csr { index as usize } else { line }], value);
                    }
                }
                maxima
            }
        };
        let infinite = maxima.iter().position(|&most| most == f32::INFINITY);
        ensure!(
            infinite.is_none(),
            Data,
            "Input data contains `inf` or a value too large, while `missing` is not set to `inf`: see column {}",
            infinite.unwrap_or(0)
        );
        Ok(maxima)
    }
}

fn lowest(cols: usize) -> Result<Vec<f32>> {
    try_collect(std::iter::repeat_n(f32::NEG_INFINITY, cols))
}

/// Either infinity counts as the greatest value of all, so that one pass finds both. NaN does not count.
#[inline(always)]
fn raise(most: &mut f32, value: f32) {
    let value = if value == f32::NEG_INFINITY { f32::INFINITY } else { value };
    *most = if value > *most { value } else { *most };
}

fn dense_maxima<T: Element>(values: ArrayView2<T>, threads: usize) -> Result<Vec<f32>> {
    let (workers, mut maxima) = (workers_for(values.len(), threads)?, lowest(values.ncols())?);
    if values.t().is_standard_layout() {
        return Ok(workers.map(values.columns(), column_maximum));
    }
    let shares = values.axis_chunks_iter(Axis(0), values.nrows().div_ceil(workers.count()).max(1));
    let of_share = |share: ArrayView2<T>| {
        let mut own = maxima.clone();
        share.rows().into_iter().for_each(|row| raise_each(&mut own, row));
        own
    };
    for own in workers.map(shares, of_share) {
        maxima.iter_mut().zip(own).for_each(|(most, own)| *most = most.max(own));
    }
    Ok(maxima)
}

#[inline(always)]
fn raise_each<T: Element>(maxima: &mut [f32], values: ArrayView1<T>) {
    match values.as_slice() {
        Some(values) => maxima.iter_mut().zip(values).for_each(|(most, value)| raise(most, value.to_f64() as f32)),
        None => maxima.iter_mut().zip(values).for_each(|(most, value)| raise(most, value.to_f64() as f32)),
    }
}

fn column_maximum<T: Element>(column: ArrayView1<T>) -> f32 {
    // Several at once, so that the loop is a vector one.
    let mut lanes = [f32::NEG_INFINITY; 64];
    column.axis_chunks_iter(Axis(0), lanes.len()).for_each(|values| raise_each(&mut lanes, values));
    lanes.into_iter().fold(f32::NEG_INFINITY, f32::max)
}
