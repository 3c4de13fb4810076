//! Sorting entries into lines, and adding up those of one position.
//!
//! One pass deals the entries into buckets of whole lines, each small enough for the cache. A radix sort then orders
//! each bucket. Both keep equal keys in order, and neither branches on the data.

use std::ops::Range;

use super::lines::close_empty_lines;
use super::{Array, Grouped, Lines, Number, Slots, Values, take, with_number};
use crate::Result;
use crate::base::buffer::{Buffer, try_with_capacity};
use crate::base::workers::{Workers, ranges};
use crate::simd::prefetch_near;

const BUCKET_ENTRIES: usize = 1 << 13;
/// More streams of writes than this would push each other out of the cache.
const MAX_BUCKETS: usize = 1 << 10;
const MAX_DIGIT_BITS: u32 = 11;
/// Below this many entries, clearing the counters takes longer than comparing.
const LEAST_FOR_RADIX: usize = 256;

/// A key, which is the slot and then the index; and the bits of a scalar, or the number of an entry that is a vector.
type Record = [u64; 2];

/// Entries in any order.
pub(super) struct Unsorted<'a> {
    pub slots: Slots,
    pub slot_of_entry: &'a [u32],
    pub indices: &'a [u32],
    /// What every index is below.
    pub line_len: usize,
    /// Whether the indices never fall, so that only the slots need sorting.
    pub are_indices_sorted: bool,
    pub values: &'a Values<'a>,
}

#[derive(Clone, Copy)]
struct Plan {
    index_bits: u32,
    /// The bits of a slot that tell it from the others of its bucket.
    slot_bits: u32,
    buckets: usize,
}

impl Unsorted<'_> {
    pub fn coalesce(&self, workers: &Workers) -> Result<Grouped<'static>> {
        let bits_below = |bound: usize| bound.next_power_of_two().ilog2();
        let bucket_bits = bits_below((self.indices.len() / BUCKET_ENTRIES).min(MAX_BUCKETS));
        let slot_bits = bits_below(self.slots.len()).saturating_sub(bucket_bits);
        let buckets = self.slots.len().div_ceil(1 << slot_bits);
        let plan = Plan { index_bits: bits_below(self.line_len), slot_bits, buckets };

        let mut records = Buffer::zeroed(self.indices.len())?;
        let sizes = match self.values.components() {
            1 => with_number!(self.values.value_type(), T => {
                let numbers = self.values.numbers::<T>();
                self.deal(plan, &mut records, workers, |entry| numbers[entry].to_word())
            }),
            _ => self.deal(plan, &mut records, workers, |entry| entry as u64),
        };
        let mut rest = &mut *records;
        let mut buckets = Vec::from_iter(sizes.into_iter().map(|size| take(&mut rest, size)));
        let bits = if self.are_indices_sorted { plan.index_bits } else { 0 }..plan.index_bits + slot_bits;
        let distinct = workers.map_with(&mut vec![Vec::new(); workers.count()], &mut buckets, |spare, bucket| {
            sort(bucket, bits.clone(), spare)?;
            Ok(bucket.len() - bucket.array_windows().filter(|[a, b]| a[0] == b[0]).count())
        });
        let distinct = distinct.into_iter().collect::<Result<Vec<_>>>()?;
        with_number!(self.values.value_type(), T => self.collect::<T>(plan, &buckets, &distinct, workers))
    }

    /// Fills `records`, bucket after bucket, and returns the size of each.
    fn deal(
        &self,
        plan: Plan,
        mut records: &mut [Record],
        workers: &Workers,
        payload: impl Fn(usize) -> u64 + Sync,
    ) -> Vec<usize> {
        let runs = ranges(records.len(), records.len().div_ceil(workers.count()).max(1));
        let counts = workers.map(runs.clone(), |run| {
            let mut counts = vec![0; plan.buckets];
            self.slot_of_entry[run].iter().for_each(|&slot| counts[slot as usize >> plan.slot_bits] += 1);
            counts
        });
        let mut rooms = Vec::from_iter(counts.iter().map(|_| Vec::with_capacity(plan.buckets)));
        for bucket in 0..plan.buckets {
            for (rooms, counts) in rooms.iter_mut().zip(&counts) {
                rooms.push(take(&mut records, counts[bucket]).iter_mut());
            }
        }
        workers.map(runs.zip(rooms), |(run, mut rooms)| {
            let Plan { index_bits, slot_bits, .. } = plan;
            for (entry, (&slot, &index)) in
                run.clone().zip(self.slot_of_entry[run.clone()].iter().zip(&self.indices[run]))
            {
                let record = rooms[slot as usize >> slot_bits].next().expect("the entry was counted");
                *record = [u64::from(slot) << index_bits | u64::from(index), payload(entry)];
                // The processor follows only a few streams by itself.
                prefetch_near(std::ptr::from_ref(record).wrapping_add(4));
            }
        });
        Vec::from_iter((0..plan.buckets).map(|bucket| counts.iter().map(|counts| counts[bucket]).sum()))
    }

    fn collect<T: Number>(
        &self,
        plan: Plan,
        buckets: &[&mut [Record]],
        distinct: &[usize],
        workers: &Workers,
    ) -> Result<Grouped<'static>> {
        let (source, width, entries) = (self.values.numbers::<T>(), self.values.components(), distinct.iter().sum());
        let mut offsets = Buffer::zeroed(self.slots.len() + 1)?;
        let (mut indices, mut numbers) = (Buffer::zeroed(entries)?, Buffer::<T>::zeroed(entries * width)?);
        let (mut indices_left, mut numbers_left, mut taken) = (&mut *indices, &mut *numbers, 0);
        let rooms = distinct.iter().map(|&len| {
            taken += len;
            (taken - len, take(&mut indices_left, len), take(&mut numbers_left, len * width))
        });
        let mut tasks = Vec::from_iter(buckets.iter().zip(offsets[1..].chunks_mut(1 << plan.slot_bits)).zip(rooms));
        // Neighbours share huge pages, and threads that first touch one together both pay for it.
        let run = tasks.len().div_ceil(4 * workers.count()).max(1);
        workers.map(tasks.chunks_mut(run), |tasks| {
            for ((records, ends), (start, indices, numbers)) in tasks {
                let end = |key: u64| (key >> plan.index_bits) as usize & ((1 << plan.slot_bits) - 1);
                let (mut len, mut previous) = (0, u64::MAX);
                for &[key, payload] in records.iter() {
                    let is_new = std::mem::replace(&mut previous, key) != key;
                    if is_new {
                        indices[len] = (key & ((1 << plan.index_bits) - 1)) as u32;
                        len += 1;
                        ends[end(key)] = *start + len;
                    }
                    let add = |sum: &mut T, number| *sum = if is_new { number } else { *sum + number };
                    if width == 1 {
                        add(&mut numbers[len - 1], T::from_word(payload));
                    } else {
                        let sums = numbers[(len - 1) * width..][..width].iter_mut();
                        sums.zip(&source[payload as usize * width..]).for_each(|(sum, &number)| add(sum, number));
                    }
                }
                close_empty_lines(ends, *start);
            }
        });
        let lines = Lines { slots: self.slots.clone(), offsets: offsets.into(), indices: Array::from(indices) };
        Ok(Grouped { lines, values: Values::new::<T>(numbers, width) })
    }
}

/// Sorts by those `bits` of the keys that are not in order already.
fn sort(records: &mut [Record], bits: Range<u32>, spare: &mut Vec<Record>) -> Result<()> {
    if records.len() < LEAST_FOR_RADIX {
        records.sort_by_key(|record| record[0]);
    }
    if records.is_sorted_by_key(|record| record[0]) {
        return Ok(());
    }
    if spare.len() < records.len() {
        *spare = try_with_capacity(records.len() + records.len() / 8)?;
        spare.resize(spare.capacity(), [0; 2]);
    }
    let passes = (bits.end - bits.start).div_ceil(MAX_DIGIT_BITS);
    let digit_bits = (bits.end - bits.start).div_ceil(passes);
    let mask = ((1 << digit_bits) - 1) & ((1 << MAX_DIGIT_BITS) - 1);
    let (mut to, mut from) = (&mut spare[..records.len()], records);
    for shift in (0..passes).map(|pass| bits.start + pass * digit_bits) {
        let (digit, mut places) = (|record: &Record| (record[0] >> shift) as usize & mask, [0; 1 << MAX_DIGIT_BITS]);
        from.iter().for_each(|record| places[digit(record)] += 1);
        places[..=mask].iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
        for record in &*from {
            let place = &mut places[digit(record)];
            to[*place] = *record;
            *place += 1;
        }
        std::mem::swap(&mut from, &mut to);
    }
    if passes % 2 == 1 {
        to.copy_from_slice(from);
    }
    Ok(())
}
