//! Sharing the blocks of a file among threads, and taking their results in order.

use std::ops::Range;
use std::rc::Rc;

use super::{Records, Sections};
use crate::Result;
use crate::base::workers::Workers;

/// Enough to even out the threads' shares, and few enough that the results are still in cache when they are gathered.
const BLOCKS_PER_THREAD: usize = 8;

pub(super) enum Step<T> {
    Block(T),
    /// The section has no more blocks.
    End,
}

/// Runs `job` on the blocks, a wave at a time. One thread hands the last wave's results to `take`, in order, while the
/// others start on the next.
pub(super) fn in_order<T: Send>(
    sections: Sections,
    threads: usize,
    job: impl Fn(&dyn Records, Range<usize>) -> Result<T> + Sync,
    mut take: impl FnMut(&dyn Records, Step<T>) -> Result<()> + Send,
) -> Result<()> {
    enum Task<'a, F, T> {
        Take(F, &'a dyn Records, Vec<Result<Step<T>>>),
        Run(Range<usize>),
    }
    let mut take_all = |section: &dyn Records, steps: Vec<Result<Step<T>>>| {
        steps.into_iter().try_for_each(|step| take(section, step?))
    };
    let (mut team, mut earlier, mut done) = (None, None::<Rc<dyn Records>>, Vec::new());
    let mut outcome = Ok(());
    for section in sections {
        // A fault in the rows above comes first.
        let Ok(section) = section.map(Rc::<dyn Records>::from).map_err(|error| outcome = Err(error)) else { break };
        let (records, blocks) = (&*section, Vec::from_iter(section.blocks()));
        let workers = match &team {
            Some(workers) => workers,
            None => team.insert(Workers::new(Workers::resolve(threads, blocks.len()))?),
        };
        for wave in blocks.chunks(BLOCKS_PER_THREAD * workers.count()) {
            let taking = earlier.as_deref().map(|earlier| Task::Take(&mut take_all, earlier, done));
            let results =
                workers.map(taking.into_iter().chain(wave.iter().cloned().map(Task::Run)), |task| match task {
                    Task::Take(take_all, earlier, done) => take_all(earlier, done).map(|()| None),
                    Task::Run(block) => Ok(Some(job(records, block).map(Step::Block))),
                });
            done = results.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
            earlier = Some(section.clone());
        }
        done.extend((!blocks.is_empty()).then_some(Ok(Step::End)));
    }
    earlier.map_or(Ok(()), |section| take_all(&*section, done)).and(outcome)
}
