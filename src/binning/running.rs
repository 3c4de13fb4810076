//! The sample that decides the bins, taken from batches of rows as they come, and from all the workers.

use std::ops::Range;
use std::sync::Arc;

use super::BinMapper;
use super::missing::Convention;
use super::recipe::Recipe;
use super::sample::draw_rows;
use super::schema::Schema;
use crate::base::buffer::{try_collect, try_push, try_with_capacity};
use crate::base::cache::{CacheFile, Filed};
use crate::base::error::ensure;
use crate::base::workers::{Workers, ranges};
use crate::collective::Group;
use crate::matrix::Layout;
use crate::{Matrix, Params, Result};

/// With `cache_dir`, a column's values go to disk whenever it has this many.
const LOT_VALUES: usize = 1 << 11;
/// The workers exchange about this many values at a time.
const EXCHANGED_VALUES: usize = 1 << 20;

pub(crate) struct RunningSample {
    /// The sampled rows that this worker has, numbered from its first.
    rows: Vec<usize>,
    /// The number that all the workers have.
    size: usize,
    absent: f64,
    columns: Vec<Sampled>,
    file: Option<Arc<CacheFile>>,
}

/// The sampled values of a column, but for those that an absent entry stands for.
#[derive(Default)]
struct Sampled {
    filed: Vec<Filed<f64>>,
    latest: Vec<f64>,
}

impl RunningSample {
    /// The sample's part in the `own` rows of so many in all.
    pub fn new(own: Range<usize>, all_rows: usize, cols: usize, params: &Params) -> Result<Self> {
        Recipe::new(cols, params)?;
        let mut rows = draw_rows(all_rows, params.bin_sample_rows, params.seed)?;
        let size = rows.len();
        rows.retain(|row| own.contains(row));
        rows.iter_mut().for_each(|row| *row -= own.start);
        let columns = try_collect((0..cols).map(|_| Sampled::default()))?;
        let (absent, file) = (Convention::of(params).absent(), CacheFile::in_folder(&params.cache_dir)?);
        Ok(Self { rows, size, absent, columns, file })
    }

    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// Takes what it needs of `batch`, which starts at `first_row`.
    pub fn add(&mut self, batch: &Matrix, first_row: usize) -> Result<()> {
        let [start, end] = [first_row, first_row + batch.rows()].map(|bound| self.rows_before(bound));
        self.take(batch, &try_collect(self.rows[start..end].iter().map(|row| row - first_row))?)
    }

    /// Takes all of `batch`, as the sampled rows from `first_row` on. Returns the next such row, if there is one.
    pub fn add_chosen(&mut self, batch: &Matrix, first_row: usize) -> Result<Option<usize>> {
        let (start, given) = (self.rows_before(first_row), batch.rows());
        let left = self.rows.len() - start;
        ensure!(given <= left, Argument, "a batch of {given} rows exceeds the {left} that the sample still lacks");
        self.take(batch, &try_collect(0..given)?).map(|()| self.rows.get(start + given).copied())
    }

    fn rows_before(&self, bound: usize) -> usize {
        self.rows.partition_point(|&row| row < bound)
    }

    /// If that fails, a sample in memory has taken nothing.
    fn take(&mut self, batch: &Matrix, rows: &[usize]) -> Result<()> {
        let (Self { absent, columns, file, .. }, mut taken) = (self, 0);
        let outcome = for_each_value(batch, rows, *absent, |col, value| {
            columns[col].push(value, file.as_ref()).map(|()| taken += 1)
        });
        if outcome.is_err() {
            for_each_value(batch, rows, *absent, |col, _| {
                if taken > 0 {
                    columns[col].latest.pop();
                    taken -= 1;
                }
                Ok(())
            })?;
        }
        outcome
    }

    pub fn fit(&self, params: &Params, group: &Group, workers: &Workers) -> Result<Schema> {
        let recipe = Recipe::new(self.columns.len(), params)?;
        let mappers = match group.is_alone() {
            true => {
                let fit = |(col, column): (usize, &Sampled)| recipe.fit(col, column.values()?, self.size);
                workers.map(self.columns.iter().enumerate(), fit).into_iter().collect::<Result<_>>()?
            }
            false => self.fit_together(&recipe, group, workers)?,
        };
        Ok(Schema::of(mappers, params))
    }

    /// Each worker fits some of the columns, to all the workers' values.
    fn fit_together(&self, recipe: &Recipe, group: &Group, workers: &Workers) -> Result<Vec<BinMapper>> {
        let (cols, mut own) = (self.columns.len(), Vec::new());
        let values = group.count(self.columns.iter().map(Sampled::len).sum());
        let width = (EXCHANGED_VALUES / (values / cols + 1)).max(1).next_multiple_of(group.size().min(8));
        for run in ranges(cols, width) {
            let columns = &self.columns[run.clone()];
            let mut words = Vec::from_iter(columns.iter().map(|column| column.len() as i64));
            columns
                .iter()
                .try_for_each(|it| it.values().map(|it| words.extend_from_slice(bytemuck::cast_slice(&it))))?;
            let shares = group.gather_words(&words)?;
            let mut shares = Vec::from_iter(shares.iter().map(|words| words.split_at(run.len())));
            let mut samples = Vec::new();
            for (at, col) in run.enumerate() {
                let parts = shares.iter_mut().filter_map(|(lens, values)| values.split_off(..lens[at] as usize));
                let parts = Vec::from_iter(parts.map(bytemuck::cast_slice::<i64, f64>));
                samples.extend((col % group.size() == group.rank()).then(|| (col, parts.concat())));
            }
            for mapper in workers.map(samples, |(col, values)| recipe.fit(col, values, self.size)) {
                own.push(mapper?);
            }
        }
        let mut fitted = Vec::from_iter(group.gather(&own)?.into_iter().map(Vec::into_iter));
        Ok((0..cols).filter_map(|col| fitted[col % group.size()].next()).collect())
    }
}

impl Sampled {
    #[inline]
    fn push(&mut self, value: f64, file: Option<&Arc<CacheFile>>) -> Result<()> {
        if let Some(file) = file.filter(|_| self.latest.len() == LOT_VALUES) {
            self.filed.push(file.put(&self.latest)?);
            self.latest.clear();
        }
        try_push(&mut self.latest, value)
    }

    fn len(&self) -> usize {
        self.filed.len() * LOT_VALUES + self.latest.len()
    }

    fn values(&self) -> Result<Vec<f64>> {
        let mut values = try_with_capacity(self.len())?;
        values.resize(self.filed.len() * LOT_VALUES, 0.0);
        self.filed.iter().zip(values.chunks_mut(LOT_VALUES)).try_for_each(|(lot, out)| lot.read_into(0, out))?;
        values.extend(&self.latest);
        Ok(values)
    }
}

/// Shows `visit` the column and value of each entry in `rows` that differs from an `absent` one.
fn for_each_value(
    x: &Matrix,
    rows: &[usize],
    absent: f64,
    mut visit: impl FnMut(usize, f64) -> Result<()>,
) -> Result<()> {
    let mut offer = |(col, value): (usize, f64)| {
        if value == absent || value.is_nan() && absent.is_nan() { Ok(()) } else { visit(col, value) }
    };
    let (mut values, mut entries) = (Vec::new(), Vec::new());
    for &row in rows {
        match x.layout()? {
            Layout::Dense(dense) => {
                values.resize(x.cols(), 0.0);
                dense.read_row(row, &mut values);
                values.iter().copied().enumerate().try_for_each(&mut offer)?;
            }
            Layout::Csr(csr) => {
                csr.read_row(row, &mut entries);
                entries.iter().copied().try_for_each(&mut offer)?;
            }
        }
    }
    Ok(())
}
