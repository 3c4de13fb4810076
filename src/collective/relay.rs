//! Half of an all-reduce: each worker gets the sums of one stretch of the words, which it takes half the traffic to do.

use crate::Result;

/// So many words are passed at a time, and added while they are in cache.
const LOT_WORDS: usize = 1 << 15;
/// Under so many words a worker, an all-reduce in fewer steps may be faster.
const LEAST_WORDS: usize = 1 << 9;

/// Sends its first argument to the next rank, and fills its second from the one before.
pub(super) type PassOn = Box<dyn FnMut(&[i64], &mut [i64]) -> Result<()> + Send>;

pub(super) struct Relay {
    pass_on: PassOn,
    incoming: Vec<i64>,
}

impl Relay {
    pub fn new(pass_on: PassOn) -> Self {
        Self { pass_on, incoming: vec![0; LOT_WORDS] }
    }

    /// Whether stretches of these `lens` are long and even enough, as each step waits for the longest.
    pub fn pays(lens: &[usize]) -> bool {
        let mean = lens.iter().sum::<usize>() / lens.len();
        mean >= LEAST_WORDS && lens.iter().all(|&len| len < 2 * mean)
    }

    /// Each stretch goes round once, gathering every worker's share, and ends at its own rank.
    pub fn sum(&mut self, rank: usize, mut words: &mut [i64], lens: &[usize]) -> Result<()> {
        let (size, longest) = (lens.len(), lens.iter().copied().max().unwrap_or(0));
        let mut stretches = Vec::from_iter(lens.iter().filter_map(|&len| words.split_off_mut(..len)));
        for step in 1..size {
            let [sent, received] = [step, step + 1].map(|back| (rank + size - back) % size);
            for start in (0..longest).step_by(LOT_WORDS) {
                let lot = |of: usize| start.min(lens[of])..lens[of].min(start + LOT_WORDS);
                let incoming = &mut self.incoming[..lot(received).len()];
                (self.pass_on)(&stretches[sent][lot(sent)], incoming)?;
                let sums = stretches[received][lot(received)].iter_mut();
                sums.zip(incoming).for_each(|(sum, more)| *sum = sum.wrapping_add(*more));
            }
        }
        Ok(())
    }
}
