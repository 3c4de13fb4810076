//! From LightGBM's parameters to each feature's bins.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ferroboost::internals::ensure;
use ferroboost::internals::lightgbm::{BinRules, bin_numbers, fit, fit_all};
use ferroboost::limits::MAX_BINS;
use ferroboost::{BinKind, BinMapper, Dataset, Error, Matrix, MissingValues, Params, Result, Storage};
use ferroboost_dropin::Crew;

use super::names;
use super::pooled::{fit_together, sampled_columns};
use crate::config::Config;
use crate::log::warning;
use crate::network;

/// The parameters that a binary file must be loaded with again.
const RECORDED: [&str; 6] =
    ["max_bin", "max_bin_by_feature", "min_data_in_bin", "bin_construct_sample_cnt", "use_missing", "zero_as_missing"];

/// All that a dataset passes on to those that have it as their reference.
#[derive(Clone)]
pub struct Layout {
    pub bins: Dataset,
    pub names: Arc<[String]>,
    /// The label's column in the text file that it came from.
    pub label_index: usize,
    /// For linear trees.
    pub keeps_values: bool,
    pub(super) recorded: Vec<String>,
}

/// What a text file says of its columns.
#[derive(Default)]
pub struct Columns {
    /// Empty without a header.
    pub names: Vec<String>,
    pub ignored: BTreeSet<usize>,
}

impl Columns {
    /// The columns that the parameter `key` lists, by number or by name.
    pub fn listed(&self, key: &str, config: &Config) -> Result<Vec<usize>> {
        let text = config.text(key);
        let (items, by_name) = text.strip_prefix("name:").map_or((text, false), |names| (names, true));
        let column = |item: &str| match by_name {
            true => self
                .names
                .iter()
                .position(|name| name == item)
                .ok_or(format!("Could not find {key} {item} in data file")),
            false => item.parse().map_err(|_| format!("{key} is not a number: {item}. Put \"name:\" before names")),
        };
        items.split(',').filter(|item| !item.is_empty()).map(|item| column(item).map_err(Error::Parameter)).collect()
    }
}

impl Layout {
    /// In a network, they are the bins of all the machines' rows, in order of rank.
    pub(super) fn fitted(blocks: &[Matrix], config: &Config, columns: &Columns) -> Result<Self> {
        let crew = network::crew_for_bins();
        let counts = crew.gather(&blocks.iter().map(Matrix::rows).sum::<usize>())?;
        let (first, rows) = (counts[..crew.rank()].iter().sum(), counts.iter().sum());
        let sampled = config.sample(rows)?;
        let recipe = Recipe::new(config, columns, blocks[0].cols(), sampled.len(), rows)?;
        if crew.is_alone() {
            return Self::of(fit_all(blocks, &sampled, |feature| recipe.rules(feature), config.threads())?, config);
        }
        let samples = sampled_columns(blocks, first, &sampled)?;
        recipe.layout_together(&Vec::from_iter(samples.iter().map(Vec::as_slice)), sampled.len(), config, &crew)
    }

    /// From the values that are not zero in each column, in a sample of `sample_rows` of this machine's `own` rows, or
    /// of `all`. In a network, the machines' samples are pooled.
    pub fn of_samples(samples: &[&[f64]], sample_rows: usize, [own, all]: [usize; 2], config: &Config) -> Result<Self> {
        let fits = sample_rows > 0 && samples.iter().all(|values| values.len() <= sample_rows);
        ensure!(
            fits,
            Argument,
            "num_sample_row is {sample_rows}, but must be above 0 and each of num_per_col at least"
        );
        let crew = network::crew_for_bins();
        let rows = if crew.is_alone() { all.max(1) } else { crew.count(own)?.max(1) };
        let sample_rows = crew.count(sample_rows)?;
        let recipe = Recipe::new(config, &Columns::default(), samples.len(), sample_rows, rows)?;
        if !crew.is_alone() {
            return recipe.layout_together(samples, sample_rows, config, &crew);
        }
        let fit = |(feature, values): (_, &&[f64])| fit(values.to_vec(), sample_rows, recipe.rules(feature));
        Self::of(samples.iter().enumerate().map(fit).collect::<Result<_>>()?, config)
    }

    fn of(mappers: Vec<BinMapper>, config: &Config) -> Result<Self> {
        if mappers.iter().all(BinMapper::is_trivial) {
            warning!(
                "There are no meaningful features which satisfy the provided configuration. Decreasing Dataset \
                 parameters min_data_in_bin or min_data_in_leaf and re-constructing Dataset might resolve this warning."
            );
        }
        Ok(Self {
            names: names::default(mappers.len()).into(),
            bins: Dataset::of_mappers(mappers, &storage(config))?,
            label_index: 0,
            keeps_values: config.flag("linear_tree"),
            recorded: RECORDED.map(|name| config.get(name).spelled()).into(),
        })
    }

    pub(super) fn check_recorded(&self, config: &Config) -> Result<()> {
        for (name, recorded) in RECORDED.into_iter().zip(&self.recorded) {
            let asked = config.get(name).spelled();
            ensure!(
                asked == *recorded,
                Parameter,
                "Dataset was constructed with parameter {name}={recorded}. It cannot be changed to {asked} when \
                 loading from binary file."
            );
        }
        Ok(())
    }

    pub fn features(&self) -> usize {
        self.bins.features()
    }

    pub fn mappers(&self) -> impl Iterator<Item = &BinMapper> {
        (0..self.features()).flat_map(|feature| self.bins.bin_mapper(feature))
    }

    /// As LightGBM counts them.
    pub fn bin_counts(&self) -> impl Iterator<Item = usize> {
        self.mappers().map(|mapper| bin_numbers(mapper).1)
    }

    pub fn is_aligned_with(&self, other: &Self) -> bool {
        let alike = |(a, b): (&BinMapper, &BinMapper)| a.is_aligned_with(b) && a.is_trivial() == b.is_trivial();
        self.features() == other.features() && self.mappers().zip(other.mappers()).all(alike)
    }
}

/// How the engine is to hold the bins. None of it changes a model.
pub(super) fn storage(config: &Config) -> Params {
    let mut params = Params::default();
    params.threads = config.threads();
    params.storage.bundle = config.flag("enable_bundle");
    params.storage.storage = if config.flag("is_enable_sparse") { Storage::Auto } else { Storage::Dense };
    params
}

struct Recipe<'a> {
    common: BinRules<'static>,
    max_bins: &'a [i32],
    categorical: BTreeSet<usize>,
    ignored: BTreeSet<usize>,
    forced: BTreeMap<usize, Vec<f64>>,
}

impl<'a> Recipe<'a> {
    fn new(config: &'a Config, columns: &Columns, features: usize, sample_rows: usize, rows: usize) -> Result<Self> {
        let (max_bins, categorical) =
            (config.ints("max_bin_by_feature"), columns.listed("categorical_feature", config)?);
        let fits = max_bins.is_empty() || max_bins.len() == features && max_bins.iter().all(|&bins| bins > 1);
        ensure!(fits, Parameter, "max_bin_by_feature needs a number above 1 for each of the {features} features");
        if max_bins.iter().chain([&config.int("max_bin")]).any(|&bins| bins as usize >= MAX_BINS) {
            warning!("A feature gets at most {} bins, whatever max_bin is", MAX_BINS - 1);
        }
        let least = config.count("min_data_in_leaf") as f64 * sample_rows as f64 / rows as f64;
        let common = BinRules {
            kind: BinKind::Numeric,
            max_bins: config.count("max_bin"),
            min_bin_rows: config.count("min_data_in_bin"),
            min_split_rows: config.flag("feature_pre_filter").then_some(least as usize),
            missing: match (config.flag("use_missing"), config.flag("zero_as_missing")) {
                (false, _) => MissingValues::None,
                (true, true) => MissingValues::Zero,
                (true, false) => MissingValues::Nan,
            },
            forced: &[],
        };
        let is_ordered = |&feature: &usize| config.ints("monotone_constraints").get(feature).is_some_and(|&it| it != 0);
        ensure!(
            !categorical.iter().any(is_ordered),
            Parameter,
            "The output cannot be monotone with respect to categorical features"
        );
        let forced = forced_bounds(config.text("forcedbins_filename"), features)?;
        for feature in categorical.iter().filter(|feature| forced.contains_key(feature)) {
            warning!("Feature {feature} is categorical. Will ignore forced bins for this feature.");
        }
        Ok(Self {
            common,
            max_bins,
            categorical: categorical.into_iter().collect(),
            ignored: columns.ignored.clone(),
            forced,
        })
    }

    fn layout_together(&self, samples: &[&[f64]], sample_rows: usize, config: &Config, crew: &Crew) -> Result<Layout> {
        let names = RECORDED.into_iter().chain(["categorical_feature", "data_random_seed", "feature_pre_filter"]);
        crew.check_same("parameters", names.map(|name| format!("{name}={}", config.get(name).spelled())).collect())?;
        Layout::of(fit_together(samples, sample_rows, |feature| self.rules(feature), crew, config.threads())?, config)
    }

    fn rules(&self, feature: usize) -> BinRules<'_> {
        if self.ignored.contains(&feature) {
            return BinRules { min_split_rows: Some(usize::MAX), ..self.common };
        }
        BinRules {
            kind: if self.categorical.contains(&feature) { BinKind::Categorical } else { BinKind::Numeric },
            max_bins: self.max_bins.get(feature).map_or(self.common.max_bins, |&bins| bins as usize),
            forced: self.forced.get(&feature).map_or(&[], Vec::as_slice),
            ..self.common
        }
    }
}

fn forced_bounds(path: &str, features: usize) -> Result<BTreeMap<usize, Vec<f64>>> {
    let mut forced = BTreeMap::<_, Vec<_>>::new();
    let Some(list) = super::text::read_json(path)? else { return Ok(forced) };
    let unfit =
        || Error::Format(format!("{path} must list objects with a feature below {features} and a bin_upper_bound"));
    for entry in list.as_array().ok_or_else(unfit)? {
        let feature = entry["feature"].as_u64().map(|it| it as usize).filter(|&it| it < features).ok_or_else(unfit)?;
        for bound in entry["bin_upper_bound"].as_array().ok_or_else(unfit)? {
            forced.entry(feature).or_default().push(bound.as_f64().ok_or_else(unfit)?);
        }
    }
    forced.values_mut().for_each(Vec::dedup);
    Ok(forced)
}
