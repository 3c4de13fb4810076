//! The workers that a caller has joined, as the engine's group.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ferroboost::collective::{Collective, Group};
use ferroboost::internals::lock;
use ferroboost::internals::totals::{exact_total, sum_over, sum_words};
use ferroboost::{Error, Result};

type Link = Mutex<Option<Box<dyn Collective>>>;

/// One worker's place among others. Dropping it closes the links, even while boosters still hold its crew, so that the
/// others fail rather than wait.
pub struct Membership {
    link: Arc<Link>,
    crew: Crew,
}

/// A group that can be told from others, so that what was made for one is not used in another. The default is alone.
#[derive(Clone, Default)]
pub struct Crew {
    pub(crate) id: Vec<usize>,
    pub(crate) group: Group,
}

impl Membership {
    /// That of the worker at this end of `collective`.
    pub fn new(collective: impl Collective + 'static) -> Result<Self> {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        let (rank, size) = (collective.rank(), collective.size());
        let link: Arc<Link> = Arc::new(Mutex::new(Some(Box::new(collective))));
        let shared = link.clone();
        let sum = move |words: &mut [i64]| call(&shared, |it| sum_over(it, words));
        let crew = Crew { id: vec![NEXT_ID.fetch_add(1, Ordering::Relaxed)], group: Group::new(rank, size, sum)? };
        Ok(Self { link, crew: if size > 1 { crew } else { Crew::default() } })
    }

    /// All the workers.
    pub fn crew(&self) -> &Crew {
        &self.crew
    }

    /// Lends the collective to one of the caller's own operations.
    pub fn call(&self, using: impl FnOnce(&mut dyn Collective) -> Result<()>) -> Result<()> {
        call(&self.link, using)
    }

    /// Closes the links. Returns whether they were open.
    pub fn leave(&self) -> bool {
        lock(&self.link).take().is_some()
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.leave();
    }
}

fn call(link: &Link, using: impl FnOnce(&mut dyn Collective) -> Result<()>) -> Result<()> {
    let left = || Error::Group("this worker has left its group".into());
    using(&mut **lock(link).as_mut().ok_or_else(left)?)
}

/// Every worker must ask for these together.
impl Crew {
    /// The sum of their counts.
    pub fn count(&self, own: usize) -> Result<usize> {
        let mut sum = [own as i64];
        sum_words(self, &mut sum).map(|()| sum[0] as usize)
    }

    /// Whether something holds on any of them.
    pub fn any(&self, own: bool) -> Result<bool> {
        self.count(own.into()).map(|count| count > 0)
    }

    /// Whether something holds on all of them.
    pub fn all(&self, own: bool) -> Result<bool> {
        self.any(!own).map(|any| !any)
    }

    /// The greatest of their counts.
    pub fn most(&self, own: usize) -> Result<usize> {
        Ok(self.gather(&own)?.into_iter().fold(own, usize::max))
    }

    /// The sum of all their `terms`, which is the same however those are shared.
    pub fn total(&self, terms: impl Iterator<Item = f64>) -> Result<f64> {
        exact_total(self, terms)
    }

    /// The sum of all their `weights`, where none stand for a 1 in each of so many `rows`.
    pub fn total_weight(&self, weights: &[f32], rows: usize) -> Result<f64> {
        self.total(weights.iter().map(|&weight| weight.into()).chain(weights.is_empty().then_some(rows as f64)))
    }
}

impl Deref for Crew {
    type Target = Group;

    fn deref(&self) -> &Group {
        &self.group
    }
}

impl PartialEq for Crew {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
