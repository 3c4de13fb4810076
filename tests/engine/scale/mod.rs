//! Pages on disk and shards on several workers, held to one machine that has all the rows in memory.

mod batches;
mod disk_faults;
mod group_faults;
mod same_model;

use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use ferroboost::collective::Group;
use ferroboost::{Batch, Batches, Booster, Dataset, Error, Matrix, Params, Result};
use ndarray::s;

use crate::common::Table;

/// Runs `job` on so many threads, which sum over channels. In a group of odd size they also pass words on.
fn in_a_group<T: Send>(size: usize, job: impl Fn(&Group) -> T + Sync) -> Vec<T> {
    let mut outboxes: Vec<Vec<Sender<Vec<i64>>>> = vec![Vec::new(); size];
    let mut inbox = || -> Vec<Receiver<Vec<i64>>> {
        let connect = |outbox: &mut Vec<_>| {
            let (sender, receiver) = channel();
            outbox.push(sender);
            receiver
        };
        outboxes.iter_mut().map(connect).collect()
    };
    let inboxes = Vec::from_iter((0..size).map(|_| inbox()));
    let (mut senders, mut receivers): (Vec<_>, Vec<_>) =
        (0..size).map(|_| channel()).map(|(sender, receiver)| (Some(sender), Some(receiver))).unzip();
    std::thread::scope(|scope| {
        let start = |(rank, (outbox, inbox)): (usize, (Vec<Sender<_>>, Vec<_>))| {
            let sum = move |words: &mut [i64]| {
                outbox.iter().for_each(|peer| drop(peer.send(words.to_vec())));
                words.fill(0);
                for peer in &inbox {
                    let theirs = hear(peer)?;
                    assert_eq!(theirs.len(), words.len(), "MPI needs the same count on every rank");
                    words.iter_mut().zip(theirs).for_each(|(word, more)| *word = word.checked_add(more).unwrap());
                }
                Ok(())
            };
            let (next, before) = (senders[(rank + 1) % size].take().unwrap(), receivers[rank].take().unwrap());
            let pass_on = move |sent: &[i64], received: &mut [i64]| {
                drop(next.send(sent.to_vec()));
                hear(&before).map(|words| received.copy_from_slice(&words))
            };
            let group = if size % 2 == 1 {
                Group::with_neighbours(rank, size, sum, pass_on)
            } else {
                Group::new(rank, size, sum)
            };
            let job = &job;
            scope.spawn(move || job(&group.unwrap()))
        };
        let workers = Vec::from_iter(outboxes.into_iter().zip(inboxes).enumerate().map(start));
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    })
}

fn hear(peer: &Receiver<Vec<i64>>) -> Result<Vec<i64>> {
    peer.recv_timeout(Duration::from_secs(120)).map_err(|cause| Error::Group(format!("a worker has left: {cause}")))
}

/// Some rows of a table, which come in batches of another size on each pass.
struct Stream<'a> {
    table: &'a Table,
    rows: Range<usize>,
    passes: usize,
}

impl Batches for Stream<'_> {
    fn pass(&mut self, visit: &mut dyn FnMut(Batch<'_>) -> Result<()>) -> Result<()> {
        fn part<'a, T>(field: Option<&'a Vec<T>>, rows: &Range<usize>, of: usize) -> &'a [T] {
            field.map_or(&[], |all| &all[rows.start * (all.len() / of)..rows.end * (all.len() / of)])
        }
        self.passes += 1;
        let (table, size, all) = (self.table, 331 * self.passes, self.table.x.nrows());
        for rows in self.rows.clone().step_by(size).map(|start| start..self.rows.end.min(start + size)) {
            let x = Matrix::from(table.x.slice(s![rows.clone(), ..]));
            let mut batch = Batch::new(&x);
            batch.labels = part(Some(&table.labels), &rows, all);
            batch.weights = part(table.weights.as_ref(), &rows, all);
            batch.base_scores = part(table.base_scores.as_ref(), &rows, all);
            batch.query_ids = part(table.query_ids.as_ref(), &rows, all);
            batch.positions = part(table.positions.as_ref(), &rows, all);
            visit(batch)?;
        }
        Ok(())
    }
}

impl Table {
    /// A worker's rows. The shares are very unequal, and end with queries.
    fn share(&self, group: &Group) -> Range<usize> {
        let start = |rank: usize| {
            let row = self.x.nrows() * rank.pow(3) / group.size().pow(3);
            let ids = self.query_ids.as_deref().unwrap_or_default();
            (row..).find(|&row| row == 0 || row >= ids.len() || ids[row] != ids[row - 1]).unwrap()
        };
        start(group.rank())..start(group.rank() + 1)
    }

    fn shard(&self, group: &Group, reference: Option<&Dataset>, params: &str) -> Result<Dataset> {
        let mut stream = Stream { table: self, rows: self.share(group), passes: 0 };
        Dataset::from_batches(&mut stream, reference, group, &params.parse()?)
    }

    fn booster(&self, group: &Group, params: &str) -> Result<Booster> {
        Booster::new(&self.shard(group, None, params)?, &params.parse::<Params>()?)
    }
}

fn on_disk(folder: &tempfile::TempDir) -> String {
    format!("cache_dir=\"{}\"", folder.path().display())
}

fn folder() -> tempfile::TempDir {
    tempfile::Builder::new().prefix("with a space").tempdir().unwrap()
}
