//! LightGBM's parameters, under its names and with its defaults.

mod conflicts;
mod given;
mod keys;
mod names;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI32, Ordering};

use ferroboost::internals::Workers;
use ferroboost::{Error, Result};

pub use self::given::Given;
pub use self::keys::{KEYS, Key, Value, aliases};
use crate::random::Random;

/// What `seed` decides, in the order of the draws.
const SEEDS: [&str; 6] =
    ["data_random_seed", "bagging_seed", "drop_seed", "feature_fraction_seed", "objective_seed", "extra_seed"];

/// The cap on every call's threads, or -1.
pub static MAX_THREADS: AtomicI32 = AtomicI32::new(-1);

/// The values that are not defaults.
#[derive(Clone, Default)]
pub struct Config(BTreeMap<&'static str, Value>);

macro_rules! getters {
    ($($name:ident: $variant:ident($value:ident) -> $type:ty = $result:expr;)+) => {$(
        pub fn $name(&self, name: &str) -> $type {
            let Value::$variant($value) = self.get(name) else { panic!("{name} is of another type") };
            $result
        }
    )+};
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        if text.is_empty() { Ok(Self::default()) } else { Self::default().with(&Given::parse(text)?) }
    }

    /// These values, but for those that are `given`.
    pub fn with(&self, given: &Given) -> Result<Self> {
        let mut config = self.overlaid(given)?;
        if config.texts("metric").is_empty() && !given.has("metric") {
            config.set("metric", names::metrics(&[config.text("objective").into()]));
        }
        config.settle(given).map(|()| config)
    }

    /// Likewise, whether or not the result is consistent.
    fn overlaid(&self, given: &Given) -> Result<Self> {
        let mut config = self.clone();
        for (&name, text) in &given.0 {
            config.set(name, names::canonical(name, key(name).parse(text)?)?);
        }
        if given.has("seed") {
            let mut random = Random::new(config.int("seed"));
            let drawn = SEEDS.map(|name| (name, Value::Int(random.short() as i32 % i32::from(i16::MAX))));
            config.0.extend(drawn.into_iter().filter(|(name, _)| !given.has(name)));
        }
        Ok(config)
    }

    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or_else(|| &key(name).default)
    }

    fn set(&mut self, name: &'static str, value: Value) {
        self.0.insert(name, value);
    }

    getters! {
        flag: Flag(value) -> bool = *value;
        int: Int(value) -> i32 = *value;
        count: Int(value) -> usize = usize::try_from(*value).unwrap_or(0);
        real: Real(value) -> f64 = *value;
        text: Text(value) -> &str = value;
        ints: Ints(value) -> &[i32] = value;
        reals: Reals(value) -> &[f64] = value;
        texts: Texts(value) -> &[String] = value;
    }

    /// The engine's `threads`.
    pub fn threads(&self) -> usize {
        let threads = ferroboost_dropin::threads(self.int("num_threads").into());
        usize::try_from(MAX_THREADS.load(Ordering::Relaxed)).map_or(threads, |cap| Workers::resolve(threads, cap))
    }

    /// The rows, of so many, that decide the bins.
    pub fn sample(&self, rows: usize) -> Result<Vec<usize>> {
        Random::new(self.int("data_random_seed")).sample(self.count("bin_construct_sample_cnt"), rows)
    }

    /// The groups of `interaction_constraints`.
    pub fn interactions(&self) -> Result<Vec<Vec<usize>>> {
        let text = self.text("interaction_constraints");
        let unfit = |_| Error::Parameter(format!("interaction_constraints should be like [0,1],[2], got \"{text}\""));
        let groups = text.split(']').map(|group| group.trim_start_matches([',', '['])).filter(|it| !it.is_empty());
        groups.map(|group| group.split(',').map(|column| column.parse().map_err(unfit)).collect()).collect()
    }

    /// The lines that a model file has.
    pub fn block(&self) -> String {
        let saved = KEYS.iter().filter(|key| key.is_saved);
        saved.map(|key| format!("[{}: {}]\n", key.name, self.get(key.name).spelled())).collect()
    }
}

fn key(name: &str) -> &'static Key {
    Key::find(name).unwrap_or_else(|| panic!("there is no parameter {name}"))
}
