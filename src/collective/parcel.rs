//! Words to add up over the workers, of which each may need only some pieces.

use super::Group;
use crate::Result;
use crate::base::buffer::try_reserve;

/// So many words, whose sums are for the worker of one rank, or else for all.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub len: usize,
    pub rank: Option<usize>,
}

/// The pieces lie in one stretch for each rank, and in a last one for all. Its memory is used again.
#[derive(Default)]
pub(crate) struct Parcel {
    words: Vec<i64>,
    stretches: Vec<usize>,
}

impl Parcel {
    /// The words of some lists of pieces, which must be the same on every worker. They hold what they held when the
    /// same lists were last laid out, or else anything.
    pub fn lay_out(&mut self, lists: &[Vec<Piece>], group: &Group) -> Result<Vec<Vec<&mut [i64]>>> {
        let stretch_of = |piece: &Piece| piece.rank.unwrap_or(group.size());
        self.stretches = vec![0; group.size() + 1];
        lists.iter().flatten().for_each(|piece| self.stretches[stretch_of(piece)] += piece.len);
        let len = self.stretches.iter().sum::<usize>();
        if let Some(more) = len.checked_sub(self.words.len()) {
            try_reserve(&mut self.words, more).map(|()| self.words.resize(len, 0))?;
        }
        let mut rest = &mut self.words[..];
        let mut stretches = Vec::from_iter(self.stretches.iter().filter_map(|&len| rest.split_off_mut(..len)));
        let mut take = |piece: &Piece| stretches[stretch_of(piece)].split_off_mut(..piece.len).unwrap_or_default();
        Ok(lists.iter().map(|list| list.iter().map(&mut take).collect()).collect())
    }

    /// Replaces this worker's pieces, and those for all, by their sums. The others then hold anything.
    pub fn sum(&mut self, group: &Group) -> Result<()> {
        let Some((&common, stretches)) = self.stretches.split_last() else { return Ok(()) };
        let (addressed, rest) = self.words.split_at_mut(stretches.iter().sum());
        if !addressed.is_empty() {
            group.sum_own_stretch(addressed, stretches)?;
        }
        if common > 0 { group.sum(&mut rest[..common]) } else { Ok(()) }
    }
}
