//! A row's values in a form that answers every kind of question with one mask and one comparison.

use crate::predict::classes::Classes;
use crate::predict::questions::{Asks, Column, ordinal};
use crate::{Element, Reading};

/// What a node needs to know of a row.
#[derive(Clone, Copy)]
pub(super) struct Key {
    mask: u64,
    limit: u64,
}

impl Key {
    /// Says no to every bound.
    pub const NO: Self = Self { mask: 0, limit: 0 };

    #[inline(always)]
    pub fn says_yes(self, bound: u64) -> bool {
        bound & self.mask < self.limit
    }
}

/// A question, or a part of one, as a node stores it.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub key: u32,
    pub bound: u64,
}

/// How a key is made from a feature's value.
enum Recipe {
    /// The key that leaves read.
    No,
    /// A bound is a threshold's ordinal.
    Number { reading: Reading, if_missing: u64 },
    /// A bound has a bit for each of 64 classes, clear for those that say yes.
    Classes { classes: u32, window: u32 },
}

pub(super) struct Keys {
    recipes: Vec<(usize, Recipe)>,
    classes: Vec<Classes>,
}

impl Keys {
    /// The keys for `columns`, and each question's tests: it says yes if any of them does.
    pub fn new(columns: &[Column]) -> (Self, Vec<Box<[Test]>>) {
        let mut keys = Self { recipes: vec![(0, Recipe::No)], classes: Vec::new() };
        let mut tests = Vec::new();
        for Column { feature, asks } in columns {
            match asks {
                &Asks::Above { reading, ref questions } => {
                    let mut by_missing = [None; 2];
                    for above in questions {
                        let recipe = Recipe::Number { reading, if_missing: u64::MAX * u64::from(above.missing) };
                        let key =
                            *by_missing[usize::from(above.missing)].get_or_insert_with(|| keys.add(*feature, recipe));
                        tests.push(Box::from([Test { key, bound: ordinal(above.threshold) }]));
                    }
                }
                Asks::Among { classes, sets } => {
                    let first = keys.count() as u32;
                    for window in 0..classes.count().div_ceil(64) as u32 {
                        keys.add(*feature, Recipe::Classes { classes: keys.classes.len() as u32, window });
                    }
                    keys.classes.push(classes.clone());
                    tests.extend(sets.iter().map(|set| window_tests(set, first)));
                }
            }
        }
        (keys, tests)
    }

    fn add(&mut self, feature: usize, recipe: Recipe) -> u32 {
        self.recipes.push((feature, recipe));
        self.recipes.len() as u32 - 1
    }

    pub fn count(&self) -> usize {
        self.recipes.len()
    }

    #[inline(always)]
    pub fn make<T: Element>(&self, key: usize, row: &[T]) -> Key {
        let (feature, recipe) = &self.recipes[key];
        let value = row[*feature].to_f64();
        match *recipe {
            Recipe::No => Key::NO,
            Recipe::Number { reading, if_missing } => {
                let value = if reading == Reading::Exact { value } else { Reading::ZeroAsMissing.apply(value) };
                Key {
                    mask: u64::MAX,
                    limit: std::hint::select_unpredictable(value.is_nan(), if_missing, ordinal(value)),
                }
            }
            Recipe::Classes { classes, window } => {
                let class = self.classes[classes as usize].of(value);
                Key { mask: 1 << (class % 64), limit: u64::from(class / 64 == window) }
            }
        }
    }
}

fn window_tests(set: &[u32], first_key: u32) -> Box<[Test]> {
    if set.is_empty() {
        return Box::new([Test { key: first_key, bound: u64::MAX }]);
    }
    let test = |window: &[u32]| Test {
        key: first_key + window[0] / 64,
        bound: window.iter().fold(u64::MAX, |bound, class| bound ^ 1 << (class % 64)),
    };
    set.chunk_by(|a, b| a / 64 == b / 64).map(test).collect()
}
