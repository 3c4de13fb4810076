//! The caller's features, where they lie.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::{Workers, ensure, try_zeroed};
use ferroboost::limits::MAX_FEATURES;
use ferroboost::matrix::Format;
use ferroboost::ndarray::{Array2, ShapeBuilder};
use ferroboost::{Error, Result};
use ferroboost_dropin::handles;

use super::array::Array;
use super::categories::{Categories, Names, Recoding, recode};
use super::features::{Compressed, Features, VALUES_PER_TASK, workers_for};

#[derive(Clone)]
pub enum Source<'a> {
    Dense(Array<'a>),
    /// The offsets, the indices and the values, and the number of positions that the indices are of.
    Compressed(Format, [Array<'a>; 3], usize),
    Columns {
        columns: Vec<Array<'a>>,
        categories: Option<Arc<Categories>>,
        recoding: Recoding,
    },
}

/// How to read a source.
#[derive(Clone, Copy)]
pub struct Reading {
    pub missing: f32,
    pub threads: usize,
}

impl<'a> Source<'a> {
    /// # Safety
    /// As for [`Array::parse`], and `ref_categories` is a handle.
    pub unsafe fn columnar(interface: &Value) -> Result<Self> {
        let Value::List(listed) = interface.find("columns").unwrap_or(interface) else {
            return Err(Error::Argument("columnar data must be a list of columns".into()));
        };
        let (mut columns, mut names) = (Vec::<Array>::new(), BTreeMap::new());
        for (feature, column) in listed.iter().enumerate() {
            // SAFETY: the same demands.
            let array = unsafe {
                match column {
                    Value::List(pair) if pair.len() == 2 => {
                        names.insert(feature, Names::parse(&pair[0])?);
                        Array::parse(&pair[1])?
                    }
                    numbers => Array::parse(numbers)?,
                }
            };
            columns.push(array.column()?);
            let (rows, first) = (array.len(), columns[0].len());
            ensure!(rows == first, Data, "column {feature} has {rows} rows, but the first has {first}");
        }
        let mut source =
            Self::Columns { categories: Categories::new(columns.len(), names), columns, recoding: Recoding::new() };
        if let Some(&Value::Integer(handle)) = interface.find("ref_categories") {
            // SAFETY: the caller vouches for the handle.
            let known = unsafe { handles::get(std::ptr::with_exposed_provenance(handle as usize), "ref_categories")? };
            source.recode_to(known)?;
        }
        Ok(source)
    }

    /// From now on it is read with the codes of `known`, if it has names of its own.
    pub fn recode_to(&mut self, known: &Arc<Categories>) -> Result<()> {
        if let Self::Columns { categories: Some(own), recoding, .. } = self {
            for (feature, next) in own.recoding_to(known)? {
                let composed = |first: &Vec<f32>| first.iter().map(|&code| recode(&next, code)).collect();
                let table = recoding.get(&feature).map(composed);
                recoding.insert(feature, table.unwrap_or(next));
            }
            *own = known.clone();
        }
        Ok(())
    }

    pub fn categories(&self) -> Option<&Arc<Categories>> {
        if let Self::Columns { categories, .. } = self { categories.as_ref() } else { None }
    }

    /// The rows, unless it is by column and must count them.
    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(array) => array.shape[0],
            Self::Compressed(Format::Csr, [offsets, ..], _) => offsets.len().saturating_sub(1),
            &Self::Compressed(_, _, rows) => rows,
            Self::Columns { columns, .. } => columns.first().map_or(0, Array::len),
        }
    }

    /// Its values, borrowed if the engine can take them as they are.
    pub fn read(&self, reading: Reading) -> Result<Features<'a>> {
        if let (Self::Dense(array), true) = (self, reading.missing.is_nan()) {
            let singles = array.view().map(|view| Features::Singles(view.into()));
            if let Some(features) = singles.or_else(|| array.view().map(Features::Doubles)) {
                return check_width(array.shape[1]).map(|()| features);
            }
        }
        self.copy(reading)
    }

    pub fn copy<'any>(&self, Reading { missing, threads }: Reading) -> Result<Features<'any>> {
        let blank = |values: &mut [f32]| {
            if !missing.is_nan() {
                values.iter_mut().for_each(|value| *value = if *value == missing { f32::NAN } else { *value });
            }
        };
        match self {
            Self::Dense(array) => {
                check_width(array.shape[1])?;
                let (is_by_column, mut values) = (array.is_by_column(), try_zeroed(array.len())?);
                let lines = if is_by_column { array.transposed() } else { *array };
                let (length, workers) = (lines.shape[1].max(1), workers_for(array.len(), threads)?);
                let in_task = VALUES_PER_TASK.div_ceil(length);
                workers.map((0..).step_by(in_task).zip(values.chunks_mut(in_task * length)), |(first, out)| {
                    lines.read_rows(first, out);
                    blank(out);
                });
                Ok(dense(array.shape, is_by_column, values))
            }
            Self::Columns { columns, recoding, .. } => {
                let (rows, cols) = (self.rows(), check_width(columns.len()).map(|()| columns.len())?);
                let mut values = try_zeroed(rows.saturating_mul(cols))?;
                let workers: Workers = workers_for(values.len(), threads)?;
                workers.map(columns.iter().zip(values.chunks_mut(rows.max(1))).enumerate(), |(col, (column, out))| {
                    column.read_rows(0, out);
                    blank(out);
                    if let Some(table) = recoding.get(&col) {
                        out.iter_mut().for_each(|code| *code = recode(table, *code));
                    }
                });
                Ok(dense([rows, cols], true, values))
            }
            &Self::Compressed(format, [offsets, indices, values], positions) => {
                let mut values = values.column()?.floats()?;
                blank(&mut values);
                let offsets = offsets.column()?.integers(|offset| offset as usize)?;
                let indices = indices.column()?.integers(|index| u32::try_from(index).unwrap_or(u32::MAX))?;
                Compressed::checked(format, (offsets, indices, values), positions).map(Features::Compressed)
            }
        }
    }
}

fn dense<'any>(shape: [usize; 2], is_by_column: bool, values: Vec<f32>) -> Features<'any> {
    Features::Singles(Array2::from_shape_vec(shape.set_f(is_by_column), values).expect("each place has a value").into())
}

pub fn check_width(cols: usize) -> Result<()> {
    ensure!(cols <= MAX_FEATURES, Data, "the data has {cols} columns; the limit is {MAX_FEATURES}");
    Ok(())
}
