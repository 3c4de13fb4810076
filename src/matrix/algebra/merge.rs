//! The merge of two patterns, which serves every pair of formats, operation and kind of value.

use std::hint::{black_box, select_unpredictable};
use std::ops::Range;

use crate::Result;
use crate::base::buffer::Buffer;
use crate::base::workers::{Workers, ranges};
use crate::matrix::Values;
use crate::matrix::store::{Array, Grouped, Lines, Number, blocks, take};

/// How many lines are merged in the way that suits the first of them.
const STRETCH: usize = 256;

/// Merges `left` and `right`, whose lines are aligned, giving each position `combine` of their numbers.
///
/// The result is the `UNION` of the patterns, with 0 for an absent number, or else their intersection.
pub(super) fn merge<T: Number, const UNION: bool>(
    left: &Grouped,
    right: &Grouped,
    workers: &Workers,
    combine: impl Fn(T, T) -> T + Sync + Copy,
) -> Result<Grouped<'static>> {
    let (slots, width) = (left.lines.slots.len(), left.values.components());
    let merger = Merger::<UNION> { left: Side::of(&left.lines), right: Side::of(&right.lines) };
    // The writer relies on this.
    assert!([left, right].iter().all(|side| side.values.numbers::<T>().len() == side.lines.indices.len() * width));
    let shares = merger.cut(0..slots, workers.count());

    // A thread must know where its share begins, so all shares but the last are counted first. That one gets room for
    // the most that it could need, and pages that it leaves untouched cost nothing.
    let counted = shares.iter().enumerate().take(shares.len().saturating_sub(1));
    let pieces = counted
        .flat_map(|(at, share)| merger.cut(share.clone(), workers.count()).into_iter().map(move |piece| (at, piece)));
    let mut rooms = vec![0; shares.len()];
    for (at, len) in workers.map(pieces, |(at, piece)| (at, merger.merge(piece, 0, Counter))) {
        rooms[at] += len;
    }
    if let (Some(room), Some(share)) = (rooms.last_mut(), shares.last()) {
        *room = merger.most(share);
    }

    let (mut offsets, room) = (Buffer::zeroed(slots + 1)?, rooms.iter().sum());
    let (mut indices, mut numbers) = (Array::room(room)?, Array::room(room * width)?);
    let (mut ends_left, mut indices_left, mut numbers_left) = (&mut offsets[1..], &mut *indices, &mut *numbers);
    let (sources, mut taken) = ([left.values.numbers(), right.values.numbers()], 0);
    let tasks = shares.into_iter().zip(rooms).map(|(share, room)| {
        let (ends, indices) = (take(&mut ends_left, share.len()), take(&mut indices_left, room));
        taken += room;
        (share, taken - room, ends, indices, take(&mut numbers_left, room * width))
    });
    workers.map(tasks, |(share, start, ends, indices, numbers)| {
        let (ends, masks) = (ends.iter_mut(), black_box(&[0, u64::MAX]));
        match width {
            1 => merger.merge(
                share,
                start,
                Writer::<_, _, true> { sources, width, combine, masks, ends, indices, numbers },
            ),
            _ => merger.merge(
                share,
                start,
                Writer::<_, _, false> { sources, width, combine, masks, ends, indices, numbers },
            ),
        }
    });
    let len = offsets[slots];
    let lines =
        Lines { slots: left.lines.slots.clone(), offsets: offsets.into(), indices: Array::truncated(indices, len)? };
    Ok(Grouped { lines, values: Values::new::<T>(Array::truncated(numbers, len * width)?, width) })
}

#[derive(Clone, Copy)]
struct Side<'a> {
    offsets: &'a [usize],
    indices: &'a [u32],
}

impl<'a> Side<'a> {
    fn of(lines: &'a Lines) -> Self {
        Self { offsets: &lines.offsets, indices: &lines.indices }
    }

    fn line(self, slot: usize) -> &'a [u32] {
        &self.indices[self.offsets[slot]..self.offsets[slot + 1]]
    }
}

#[derive(Clone, Copy)]
struct Merger<'a, const UNION: bool> {
    left: Side<'a>,
    right: Side<'a>,
}

impl<const UNION: bool> Merger<'_, UNION> {
    /// At most `count` runs of about equal work.
    fn cut(self, slots: Range<usize>, count: usize) -> Vec<Range<usize>> {
        blocks(slots, count, |slot| self.left.offsets[slot] + self.right.offsets[slot] + slot)
    }

    /// The most entries that the result can have in `slots`.
    fn most(self, slots: &Range<usize>) -> usize {
        let [left, right] = [self.left, self.right].map(|side| side.offsets[slots.end] - side.offsets[slots.start]);
        if UNION { left + right } else { left.min(right) }
    }

    /// Whether some of `slots` are each the line before moved on by one, as in a band or a grid. The processor then
    /// learns the order in which the sides take turns.
    fn is_regular(self, slots: Range<usize>) -> bool {
        let follows =
            |side: Side, slot| side.line(slot - 1).iter().map(|index| index + 1).eq(side.line(slot).iter().copied());
        slots.len() > 4 && slots.skip(1).take(4).all(|slot| follows(self.left, slot) && follows(self.right, slot))
    }

    /// Gives `sink` the result of `slots`, which has `start` entries before it, and returns its length.
    #[inline(never)]
    fn merge(self, slots: Range<usize>, start: usize, mut sink: impl Sink) -> usize {
        let (left, right, mut len) = (self.left, self.right, 0);
        for stretch in ranges(slots.len(), STRETCH).map(|run| slots.start + run.start..slots.start + run.end) {
            let is_regular = self.is_regular(stretch.clone());
            for slot in stretch {
                let (mut l, left_end) = (left.offsets[slot], left.offsets[slot + 1]);
                let (mut r, right_end) = (right.offsets[slot], right.offsets[slot + 1]);
                let has_slack = left_end < left.indices.len() && right_end < right.indices.len();
                if !is_regular && has_slack && sink.has_room(len + (left_end - l) + (right_end - r)) {
                    // Without branches: every step writes an entry, and keeps it if it counts. Each side's next index
                    // is loaded before it is known to be needed, which halves the wait between steps.
                    let (mut left_index, mut right_index) = (left.indices[l], right.indices[r]);
                    while l < left_end && r < right_end {
                        let (has_left, has_right) = (left_index <= right_index, right_index <= left_index);
                        let index = if UNION { left_index.min(right_index) } else { left_index };
                        // SAFETY: there is room for a step for each entry of both lines, and an entry after each line.
                        let (next_left, next_right) = unsafe {
                            sink.put_masked(len, index, [l, r], [has_left || !UNION, has_right || !UNION]);
                            (*left.indices.get_unchecked(l + 1), *right.indices.get_unchecked(r + 1))
                        };
                        len += usize::from(UNION || left_index == right_index);
                        (l, r) = (l + usize::from(has_left), r + usize::from(has_right));
                        left_index = select_unpredictable(has_left, next_left, left_index);
                        right_index = select_unpredictable(has_right, next_right, right_index);
                    }
                }
                let (left_indices, right_indices) = (&left.indices[..left_end], &right.indices[..right_end]);
                let mut put = |index, entries: [Option<usize>; 2]| {
                    if UNION || entries.iter().all(Option::is_some) {
                        // SAFETY: each entry that is given has been found in its side's indices.
                        unsafe { sink.put(len, index, entries) };
                        len += 1;
                    }
                };
                while l < left_end && r < right_end {
                    let (left_index, right_index) = (left_indices[l], right_indices[r]);
                    if left_index == right_index {
                        put(left_index, [Some(l), Some(r)]);
                        (l, r) = (l + 1, r + 1);
                    } else if left_index < right_index {
                        put(left_index, [Some(l), None]);
                        l += 1;
                    } else {
                        put(right_index, [None, Some(r)]);
                        r += 1;
                    }
                }
                if UNION {
                    // What is left of a line is mostly too short to repay vectorising, which `black_box` prevents.
                    (l..left_end).for_each(|l| put(black_box(left_indices[l]), [Some(l), None]));
                    (r..right_end).for_each(|r| put(black_box(right_indices[r]), [None, Some(r)]));
                }
                sink.end_line(start + len);
            }
        }
        len
    }
}

/// Takes the entries of a merge.
trait Sink {
    fn has_room(&self, len: usize) -> bool;

    /// Sets entry `at` from the entry that each side has there.
    ///
    /// # Safety
    /// The `entries` exist in the operands.
    unsafe fn put(&mut self, at: usize, index: u32, entries: [Option<usize>; 2]);

    /// Likewise without a branch: it reads both `entries`, and masks any that is not there.
    ///
    /// # Safety
    /// The `entries` exist in the operands, and there is room for more than `at`.
    unsafe fn put_masked(&mut self, at: usize, index: u32, entries: [usize; 2], are_there: [bool; 2]);

    fn end_line(&mut self, end: usize);
}

/// Keeps nothing, for a merge that is run for its length.
struct Counter;

impl Sink for Counter {
    fn has_room(&self, _: usize) -> bool {
        true
    }

    unsafe fn put(&mut self, _: usize, _: u32, _: [Option<usize>; 2]) {}

    unsafe fn put_masked(&mut self, _: usize, _: u32, _: [usize; 2], _: [bool; 2]) {}

    fn end_line(&mut self, _: usize) {}
}

struct Writer<'a, T, F, const SCALARS: bool> {
    sources: [&'a [T]; 2],
    width: usize,
    combine: F,
    /// No bits and all bits, hidden from the compiler, which would turn a choice between floats into a branch.
    masks: &'a [u64; 2],
    ends: std::slice::IterMut<'a, usize>,
    indices: &'a mut [u32],
    numbers: &'a mut [T],
}

impl<T: Number, F: Fn(T, T) -> T, const SCALARS: bool> Writer<'_, T, F, SCALARS> {
    #[inline(always)]
    fn width(&self) -> usize {
        if SCALARS { 1 } else { self.width }
    }

    /// # Safety
    /// `side` has `entry`, and `component` is below the width.
    #[inline(always)]
    unsafe fn read(&self, side: usize, entry: usize, component: usize) -> T {
        // SAFETY: a source has `width` numbers for each entry.
        unsafe { *self.sources[side].get_unchecked(entry * self.width() + component) }
    }

    /// Sets entry `at` from the `number` that each side has for each component.
    ///
    /// # Safety
    /// `at` is within `indices`.
    #[inline(always)]
    unsafe fn write(&mut self, at: usize, index: u32, number: impl Fn(&Self, usize, usize) -> T) {
        // SAFETY: `numbers` has `width` numbers for each index.
        unsafe {
            *self.indices.get_unchecked_mut(at) = index;
            for component in 0..self.width() {
                let combined = (self.combine)(number(self, 0, component), number(self, 1, component));
                *self.numbers.get_unchecked_mut(at * self.width() + component) = combined;
            }
        }
    }
}

impl<T: Number, F: Fn(T, T) -> T, const SCALARS: bool> Sink for Writer<'_, T, F, SCALARS> {
    #[inline(always)]
    fn has_room(&self, len: usize) -> bool {
        len <= self.indices.len()
    }

    #[inline(always)]
    unsafe fn put(&mut self, at: usize, index: u32, entries: [Option<usize>; 2]) {
        assert!(at < self.indices.len());
        // SAFETY: `at` was just checked, and the caller vouches for the entries.
        unsafe {
            self.write(at, index, |writer, side, component| {
                entries[side].map_or(T::ZERO, |entry| writer.read(side, entry, component))
            });
        }
    }

    #[inline(always)]
    unsafe fn put_masked(&mut self, at: usize, index: u32, entries: [usize; 2], are_there: [bool; 2]) {
        // SAFETY: the caller vouches for `at` and the entries.
        unsafe {
            self.write(at, index, |writer, side, component| {
                let word = writer.read(side, entries[side], component).to_word();
                T::from_word(word & writer.masks[usize::from(are_there[side])])
            });
        }
    }

    #[inline(always)]
    fn end_line(&mut self, end: usize) {
        *self.ends.next().expect("each line has an end") = end;
    }
}
