//! Adding up the workers' histograms of a wave of jobs. A column's sums go only to the worker that searches it.
//!
//! Those of a small node travel as the kernel's own packed cells, if they fit. For the rest, a short sum tells how much
//! room each needs, and they are then packed as tightly as that allows.

use super::{Job, Step};
use crate::Result;
use crate::base::workers::Workers;
use crate::collective::{Parcel, Piece};
use crate::learn::histogram::wire::{Packing, bounds};
use crate::learn::histogram::{Drained, NARROW_HESSIAN_BITS, sparse, zeroed_cells};

/// A node is small if its bins have so many rows on average, over all the workers. A packed cell takes twice as many.
const SMALL_BIN_ROWS: usize = 256;

/// A job's words in a parcel: a piece for each column of a panel, or one for a shard.
pub(super) type Words<'a> = Vec<&'a mut [i64]>;

/// How one job's drained histogram travels.
enum Form {
    /// A panel's, column by column.
    Columns(Vec<Packing>),
    /// A shard's, as every one of its cells.
    AllCells,
    /// A shard's, as each worker's own list, of so many words. The others leave that part 0.
    Lists(Vec<usize>),
}

impl Step<'_> {
    /// The same on every worker.
    pub(super) fn travels_packed(&self, job: &Job) -> bool {
        let (Some((_, plan)), sums) = (self.panel(job), job.built.sums) else { return false };
        !self.by_row.is_on_a_disk
            && sums.rows as usize * plan.layout.columns() <= SMALL_BIN_ROWS * plan.layout.bins()
            && sums.hessian <= sums.rows << NARROW_HESSIAN_BITS
    }

    pub(super) fn packed_pieces(&self, job: &Job) -> Vec<Piece> {
        if self.travels_packed(job) { self.column_pieces(job, |_| 1) } else { Vec::new() }
    }

    fn column_pieces(&self, job: &Job, words_per_bin: impl Fn(usize) -> usize) -> Vec<Piece> {
        let layout = &self.panels[job.part].layout;
        let piece =
            |at| Piece { len: layout.column(at).len() / 3 * words_per_bin(at), rank: self.searcher_of(job, at) };
        (0..layout.columns()).map(piece).collect()
    }

    /// Replaces each of `sums` by the total over all the workers, at least in the columns that this one searches.
    pub(super) fn exchange(
        &self,
        wave: &[Job],
        sums: &mut [Drained],
        parcel: &mut Parcel,
        workers: &Workers,
    ) -> Result<()> {
        let group = self.rows.data.group();
        let own_needs = workers.map(wave.iter().zip(&*sums), |(job, sums)| self.needs(job, sums));
        let mut needs = own_needs.concat();
        group.sum(&mut needs)?;
        let mut needs = &needs[..];
        let form = |(job, own): (_, &Vec<i64>)| self.form(job, needs.split_off(..own.len()).unwrap_or_default());
        let (forms, pieces): (Vec<Form>, Vec<Vec<Piece>>) = wave.iter().zip(&own_needs).map(form).unzip();
        let mut for_each_job = |words: Vec<Words>, visit: fn(&Self, &Job, &Form, &mut Drained, Words)| {
            let tasks = wave.iter().zip(&forms).zip(sums.iter_mut().zip(words));
            workers.map(tasks, |((job, form), (sums, words))| visit(self, job, form, sums, words));
        };
        for_each_job(parcel.lay_out(&pieces, group)?, Self::write);
        parcel.sum(group)?;
        for_each_job(parcel.lay_out(&pieces, group)?, Self::read);
        Ok(())
    }

    /// Numbers whose sums over the workers decide the [`Form`].
    fn needs(&self, job: &Job, Drained { cells, written }: &Drained) -> Vec<i64> {
        let Some((_, plan)) = self.panel(job) else {
            let group = self.rows.data.group();
            return (0..group.size()).map(|rank| if rank == group.rank() { cells.len() as i64 } else { 0 }).collect();
        };
        let mut needs = Vec::with_capacity(3 * plan.layout.columns());
        self.isa.run(
            #[inline(always)]
            || {
                for at in 0..plan.layout.columns() {
                    needs.extend(if written >> at & 1 == 1 { bounds(&cells[plan.layout.column(at)]) } else { [0; 3] });
                }
            },
        );
        needs
    }

    fn form(&self, job: &Job, needs: &[i64]) -> (Form, Vec<Piece>) {
        if self.panel(job).is_none() {
            let lens = Vec::from_iter(needs.iter().map(|&len| len as usize));
            let (listed, whole) = (lens.iter().sum(), 3 * self.shard(job).keys.len());
            let (form, len) = if listed < whole { (Form::Lists(lens), listed) } else { (Form::AllCells, whole) };
            return (form, vec![Piece { len, rank: None }]);
        }
        let packings = Vec::from_iter(needs.as_chunks().0.iter().copied().map(Packing::within));
        let pieces = self.column_pieces(job, |at| packings[at].words_per_bin());
        (Form::Columns(packings), pieces)
    }

    fn write(&self, job: &Job, form: &Form, Drained { cells, written }: &mut Drained, mut out: Words) {
        match form {
            Form::Columns(packings) => self.isa.run(
                #[inline(always)]
                || {
                    for (at, (packing, out)) in packings.iter().zip(out).enumerate() {
                        match *written >> at & 1 {
                            1 => packing.pack(&cells[self.panels[job.part].layout.column(at)], out),
                            _ => out.fill(0),
                        }
                    }
                },
            ),
            Form::AllCells => sparse::spread_out(cells, self.shard(job), out[0]),
            Form::Lists(lens) => {
                out[0].fill(0);
                out[0][lens[..self.rows.data.group().rank()].iter().sum()..][..cells.len()].copy_from_slice(cells);
            }
        }
    }

    fn read(&self, job: &Job, form: &Form, Drained { cells, written }: &mut Drained, totals: Words) {
        match form {
            Form::Columns(packings) => self.isa.run(
                #[inline(always)]
                || {
                    for (at, (packing, totals)) in packings.iter().zip(totals).enumerate() {
                        if !totals.is_empty() && self.searches(job, at) {
                            packing.unpack(totals, &mut cells[self.panels[job.part].layout.column(at)]);
                            *written |= 1 << at;
                        }
                    }
                },
            ),
            Form::AllCells => *cells = sparse::list_reached(totals[0], self.shard(job)),
            Form::Lists(lens) => {
                let mut totals = &*totals[0];
                let lists = lens.iter().filter_map(|&len| totals.split_off(..len));
                *cells = lists.fold(zeroed_cells(0), |sum, list| sparse::union(&sum, list));
            }
        }
    }
}
