//! A compressed pattern: CSR if its lines are rows, and CSC if they are columns.

use std::ops::Range;

use bytemuck::Pod;

use super::{Array, Slots, along, take};
use crate::Result;
use crate::base::buffer::Buffer;
use crate::base::workers::{Workers, ranges};

/// Slot `s` has the entries `offsets[s]..offsets[s + 1]`, and `indices` says where in its line each is.
#[derive(Clone)]
pub(crate) struct Lines<'a> {
    pub slots: Slots,
    pub offsets: Array<'static, usize>,
    pub indices: Array<'a, u32>,
}

impl<'a> Lines<'a> {
    /// From the line of each entry, which never falls, among `count` lines.
    pub fn of_runs(lines: Array<u32>, count: usize, indices: Array<'a, u32>, workers: &Workers) -> Result<Self> {
        let (slots, assigned) = Slots::assign(lines, count)?;
        let (mut offsets, run) = (Buffer::zeroed(slots.len() + 1)?, slots.len().div_ceil(4 * workers.count()).max(1));
        workers.map(ranges(slots.len(), run).zip(offsets[1..].chunks_mut(run)), |(run, ends)| {
            let [start, end] = [run.start, run.end].map(|bound| assigned.partition_point(|&it| (it as usize) < bound));
            (start + 1..).zip(&assigned[start..end]).for_each(|(end, &slot)| ends[slot as usize - run.start] = end);
            close_empty_lines(ends, start);
        });
        Ok(Self { slots, offsets: offsets.into(), indices })
    }

    pub fn owned(&self) -> Result<Lines<'static>> {
        Ok(Lines { slots: self.slots.clone(), offsets: self.offsets.clone(), indices: self.indices.owned()? })
    }

    /// The entries of `slot`.
    #[inline]
    pub fn span(&self, slot: usize) -> Range<usize> {
        self.offsets[slot]..self.offsets[slot + 1]
    }

    /// The entries of `line`.
    #[inline]
    pub fn span_of_line(&self, line: usize) -> Range<usize> {
        self.slots.find(line).map_or(0..0, |slot| self.span(slot))
    }

    /// Whether the indices of each line rise, so that none repeats.
    pub fn are_sorted(&self) -> bool {
        self.offsets.array_windows().all(|&[start, end]| self.indices[start..end].is_sorted_by(|a, b| a < b))
    }

    /// Both patterns, with the same slots.
    pub fn aligned(both: [&Self; 2]) -> Result<[Self; 2]> {
        let slots = both[0].slots.union(&both[1].slots)?;
        let align = |lines: &Self| {
            if lines.slots.len() == slots.len() {
                return Ok(lines.clone());
            }
            let start = |slot| match slot < slots.len() {
                true => lines.offsets[lines.slots.first_from(slots.line(slot))],
                false => lines.indices.len(),
            };
            let offsets = Array::collect((0..slots.len() + 1).map(start));
            offsets.map(|offsets| Self { slots: slots.clone(), offsets, indices: lines.indices.clone() })
        };
        Ok([align(both[0])?, align(both[1])?])
    }

    /// Whether `other`, which is aligned with this, has the same entries in the same order.
    pub fn matches(&self, other: &Lines) -> bool {
        let is_shared = std::ptr::eq(&*self.offsets, &*other.offsets) && std::ptr::eq(&*self.indices, &*other.indices);
        is_shared || *self.offsets == *other.offsets && *self.indices == *other.indices
    }

    /// The first position that only one of two aligned, sorted and unequal patterns along `axis` has.
    pub fn first_difference(&self, other: &Lines, axis: usize) -> [usize; 2] {
        let difference = (0..self.slots.len()).find_map(|slot| {
            let (own, others) = (&self.indices[self.span(slot)], &other.indices[other.span(slot)]);
            let shared = own.iter().zip(others).take_while(|(a, b)| a == b).count();
            let index = own.get(shared).into_iter().chain(others.get(shared)).min()?;
            Some(along(axis, self.slots.line(slot), *index as usize))
        });
        difference.expect("the patterns differ")
    }

    /// Runs of slots with about equal work, a few for each thread.
    pub fn shares(&self, workers: &Workers) -> Vec<Range<usize>> {
        blocks(0..self.slots.len(), 4 * workers.count(), |slot| self.offsets[slot] + slot)
    }

    /// An array with `width` elements for each entry, of which `fill` writes those of each slot.
    pub fn fill<T: Pod + Send>(
        &self,
        width: usize,
        workers: &Workers,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<Array<'static, T>> {
        let (mut out, offsets) = (Buffer::zeroed(self.indices.len().saturating_mul(width))?, &*self.offsets);
        let mut rest = &mut *out;
        let piece = |slots: Range<usize>| (take(&mut rest, (offsets[slots.end] - offsets[slots.start]) * width), slots);
        workers.map(self.shares(workers).into_iter().map(piece), |(mut rest, slots)| {
            slots.for_each(|slot| fill(slot, take(&mut rest, (offsets[slot + 1] - offsets[slot]) * width)));
        });
        Ok(out.into())
    }

    /// The line of each entry.
    pub fn expanded(&self, workers: &Workers) -> Result<Array<'static, u32>> {
        self.fill(1, workers, |slot, out| out.fill(self.slots.line(slot) as u32))
    }
}

/// Gives each line that has no end yet that of the line before it. The first line begins at `start`.
pub(crate) fn close_empty_lines(ends: &mut [usize], mut start: usize) {
    for end in ends {
        start = start.max(*end);
        *end = start;
    }
}

/// Cuts `slots` into at most `count` runs of about equal work.
pub(crate) fn blocks(slots: Range<usize>, count: usize, work_before: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let work = (work_before(slots.end) - work_before(slots.start)).div_ceil(count);
    let (mut blocks, mut start) = (Vec::new(), slots.start);
    while start < slots.end {
        let (enough, mut low, mut high) = (work_before(start) + work, start + 1, slots.end);
        while low < high {
            let middle = low.midpoint(high);
            if work_before(middle) < enough { low = middle + 1 } else { high = middle }
        }
        blocks.push(std::mem::replace(&mut start, low)..low);
    }
    blocks
}
