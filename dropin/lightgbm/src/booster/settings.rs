//! From LightGBM's parameters of training to the engine's.

use std::collections::VecDeque;

use ferroboost::internals::ensure;
use ferroboost::{BinKind, CategorySearch, DropoutNorm, Error, FeatureGroup, ForcedSplit, LeafRows, MonotoneMethod};
use ferroboost::{Objective, Params, Result, Sampling, UngroupedFeatures, UnseenValues};
use ferroboost_dropin::Crew;

use super::objective::Aim;
use crate::config::Config;
use crate::data::text::read_json;
use crate::data::{Data, Layout};
use crate::log::warning;
use crate::network;

/// The machines that train together. As in LightGBM, that takes both a network and the parameters for one.
pub fn crew(config: &Config) -> Crew {
    let (joined, is_asked) = (network::crew(), config.count("num_machines") > 1);
    match (joined.is_alone(), is_asked) {
        (false, true) => return joined,
        (true, true) => warning!("Only find one worker, will switch to serial tree learner"),
        (false, false) => warning!("This machine trains on its own rows alone: set num_machines and tree_learner=data"),
        (true, false) => {}
    }
    Crew::default()
}

/// Refuses what no training set could make up for.
pub fn check(config: &Config, crew: &Crew) -> Result<()> {
    let is_linear = config.flag("linear_tree");
    ensure!(!is_linear || crew.is_alone(), Unsupported, "linear_tree=true is not supported on several machines");
    ensure!(config.text("tree_learner") != "feature", Unsupported, "Do not support feature parallel in c api");
    let device = config.text("device_type");
    ensure!(device != "gpu", Unsupported, "GPU Tree Learner was not enabled in this build: use device_type=cuda");
    let is_first = config.int("gpu_device_id") <= 0
        && config.int("num_gpu") == 1
        && matches!(config.text("gpu_device_id_list"), "" | "0");
    ensure!(
        device == "cpu" || is_first,
        Unsupported,
        "device_type=cuda uses only the first visible GPU: choose it with CUDA_VISIBLE_DEVICES"
    );
    let is_torn = config.flag("force_col_wise") && config.flag("force_row_wise");
    ensure!(!is_torn, Parameter, "Cannot set both of `force_col_wise` and `force_row_wise` to `true` at the same time");
    let (is_goss, bags) = (config.text("data_sample_strategy") == "goss", bags(config));
    if is_goss {
        let (top, other) = (config.real("top_rate"), config.real("other_rate"));
        let fit = top > 0.0 && other > 0.0 && top + other <= 1.0;
        ensure!(fit, Parameter, "Check failed: top_rate and other_rate must be above 0, and at most 1 together");
        ensure!(!bags, Parameter, "Cannot use bagging in GOSS");
    }
    if config.text("boosting") == "rf" {
        let varies = is_goss || bags || config.real("feature_fraction") < 1.0;
        ensure!(
            varies,
            Parameter,
            "Check failed: boosting=rf needs bagging_freq with bagging_fraction, or feature_fraction"
        );
        let is_built_in = config.text("objective") != "custom";
        ensure!(
            is_built_in,
            Parameter,
            "RF mode do not support custom objective function, please use built-in objectives."
        );
    }
    Ok(())
}

fn bags(config: &Config) -> bool {
    config.int("bagging_freq") > 0 && config.real("bagging_fraction") < 1.0
}

pub fn announce_stand_ins(config: &Config) {
    if config.flag("use_quantized_grad") {
        warning!("use_quantized_grad: gradients are always summed as integers here, with 17 bits or more");
    }
    if config.text("monotone_constraints_method") == "advanced" && !config.ints("monotone_constraints").is_empty() {
        warning!("monotone_constraints_method=advanced acts as intermediate in this library");
    }
}

/// What the stepper is to do. Dropout and averaging are not its to apply.
pub fn params(config: &Config, aim: &Aim, data: &Data) -> Result<Params> {
    let mut params = Params::default();
    (params.objective, params.loss, params.threads) = (aim.objective, aim.loss.clone(), config.threads());
    params.learning_rate = config.real("learning_rate");
    params.set("device", config.text("device_type"))?;
    (params.max_leaves, params.max_depth) = (Some(config.count("num_leaves")), Some(config.count("max_depth")));
    (params.l1, params.l2) = (config.real("lambda_l1"), config.real("lambda_l2"));
    (params.min_gain, params.min_leaf_hessian) =
        (config.real("min_gain_to_split"), config.real("min_sum_hessian_in_leaf"));
    (params.min_leaf_rows, params.unseen_values) = (config.count("min_data_in_leaf"), UnseenValues::Left);
    params.splits.max_step = Some(config.real("max_delta_step").max(0.0));
    (params.splits.path_smoothing, params.boosting.zero_stumps) = (config.real("path_smooth"), true);
    if aim.is_weightless && aim.objective != Objective::Custom {
        params.min_leaf_rows = usize::MAX;
    }
    aim.set_ranking(&mut params, config);
    set_sampling(&mut params, config, aim);
    // Where all hessians are equal, so are the two ways to count, and the exact one is quicker.
    let is_flat = aim.is_flat() && data.fields.weights.is_empty() && params.boosting.sampling != Sampling::Goss;
    params.leaf_rows = if is_flat { LeafRows::Exact } else { LeafRows::ByHessian };
    if data.layout.mappers().any(|mapper| mapper.kind() == BinKind::Categorical) {
        (params.splits.category_search, params.splits.category_l2) = (CategorySearch::Grouped, config.real("cat_l2"));
        params.splits.category_group_rows = config.count("min_data_per_group");
        (params.max_one_hot, params.category_smoothing) =
            (config.count("max_cat_to_onehot"), config.real("cat_smooth"));
        params.max_split_categories = config.count("max_cat_threshold");
    }
    if config.flag("linear_tree") {
        ensure!(data.bins()?.has_values(), Parameter, "linear_tree=true needs a Dataset that was built with it too");
        (params.boosting.linear_leaves, params.boosting.linear_l2) = (true, config.real("linear_lambda"));
    }
    set_controls(&mut params, config, &data.layout).map(|()| params)
}

fn set_sampling(params: &mut Params, config: &Config, aim: &Aim) {
    let (boosting, splits) = (&mut params.boosting, &mut params.splits);
    let by_class = ["neg_bagging_fraction", "pos_bagging_fraction"].map(|name| config.real(name));
    let is_balanced = aim.is_binary && config.int("bagging_freq") > 0 && by_class != [1.0; 2];
    let is_goss = config.text("data_sample_strategy") == "goss";
    if is_goss {
        (boosting.sampling, boosting.sample_after) = (Sampling::Goss, Some((1.0 / params.learning_rate) as usize));
        (boosting.goss_top, boosting.goss_rest) = (config.real("top_rate"), config.real("other_rate"));
    } else if is_balanced {
        (boosting.class_subsample, boosting.sample_every) = (by_class.into(), config.count("bagging_freq"));
    } else if bags(config) {
        (params.subsample, boosting.sample_every) = (config.real("bagging_fraction"), config.count("bagging_freq"));
        boosting.sampling = if config.flag("bagging_by_query") { Sampling::Uniform } else { Sampling::Rows };
    }
    splits.extra_trees = config.flag("extra_trees");
    (splits.colsample_tree, splits.colsample_node) =
        (config.real("feature_fraction"), config.real("feature_fraction_bynode"));
    // The engine has one seed, so it is made of those that are in use.
    let seeds = [
        ("bagging_seed", is_goss || is_balanced || bags(config)),
        ("feature_fraction_seed", splits.colsample_tree < 1.0 || splits.colsample_node < 1.0),
        ("extra_seed", splits.extra_trees),
        ("objective_seed", aim.objective == Objective::RankXendcg),
    ];
    let seeds = seeds.into_iter().filter(|&(_, is_used)| is_used).map(|(name, _)| config.int(name) as u64);
    params.seed = seeds.fold(0, |mixed: u64, seed| mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(seed));
}

fn set_controls(params: &mut Params, config: &Config, layout: &Layout) -> Result<()> {
    let (splits, features, directions) = (&mut params.splits, layout.features(), config.ints("monotone_constraints"));
    let check_len = |name: &str, len: usize| {
        ensure!(
            len == 0 || len == features,
            Parameter,
            "Check failed: {name} has {len} numbers for {features} features"
        );
        Ok(())
    };
    let scaled = |name: &str, factor: f64| {
        check_len(name, config.reals(name).len()).map(|()| config.reals(name).iter().map(|it| factor * it).collect())
    };
    check_len("monotone_constraints", directions.len())?;
    let having = |sign: i32| (0..directions.len()).filter(|&feature| directions[feature].signum() == sign).collect();
    (splits.increasing, splits.decreasing) = (having(1), having(-1));
    if directions.iter().any(|&direction| direction != 0) {
        let is_basic = config.text("monotone_constraints_method") == "basic";
        splits.monotone_method = if is_basic { MonotoneMethod::Midpoint } else { MonotoneMethod::Neighbours };
        splits.monotone_penalty = config.real("monotone_penalty");
    }
    splits.interactions = config.interactions()?.into_iter().map(FeatureGroup).collect();
    if !splits.interactions.is_empty() {
        splits.ungrouped_features = UngroupedFeatures::Unused;
    }
    splits.feature_factors = scaled("feature_contri", 1.0)?;
    splits.feature_factors.iter_mut().for_each(|factor: &mut f64| *factor = factor.max(0.0));
    let tradeoff = config.real("cegb_tradeoff");
    splits.split_cost = tradeoff * config.real("cegb_penalty_split");
    splits.feature_costs = scaled("cegb_penalty_feature_coupled", tradeoff)?;
    splits.feature_row_costs = scaled("cegb_penalty_feature_lazy", tradeoff)?;
    splits.forced_splits = forced_splits(config, layout)?;
    Ok(())
}

/// Breadth first, up to the first that can't be made.
fn forced_splits(config: &Config, layout: &Layout) -> Result<Vec<ForcedSplit>> {
    let (file, last) = (config.text("forcedsplits_filename"), layout.features() - 1);
    let root = read_json(file)?.unwrap_or_default();
    let (mut splits, mut queue) = (Vec::new(), VecDeque::from([(Vec::new(), &root)]));
    while let Some((path, node)) = queue.pop_front() {
        if node.is_null() || node.as_object().is_some_and(|node| node.is_empty()) {
            continue;
        }
        let unfit = || Error::Format(format!("each split in {file} needs a whole `feature` and a `threshold`"));
        let (feature, value) = node["feature"].as_u64().zip(node["threshold"].as_f64()).ok_or_else(unfit)?;
        let fits = feature <= last as u64;
        ensure!(
            fits,
            Parameter,
            "Forced splits file includes feature index {feature}, but maximum feature index in dataset is {last}"
        );
        queue.extend([(false, "left"), (true, "right")].map(|(side, key)| ([&path[..], &[side]].concat(), &node[key])));
        splits.push(ForcedSplit::new(path, feature as usize, value));
    }
    let depth = config.count("max_depth").wrapping_sub(1);
    let is_possible = |split: &ForcedSplit| {
        let has_bin = |mapper: &ferroboost::BinMapper| match mapper.kind() {
            BinKind::Numeric => !mapper.is_trivial(),
            BinKind::Categorical => mapper.bin(split.value) != mapper.missing_bin(),
        };
        split.path.len() <= depth && layout.bins.bin_mapper(split.feature).is_ok_and(has_bin)
    };
    let kept = splits.iter().take(config.count("num_leaves") - 1).take_while(|split| is_possible(split)).count();
    if kept < splits.len() {
        warning!("Only the first {kept} of the {} splits in {file} can be forced", splits.len());
    }
    splits.truncate(kept);
    Ok(splits)
}

/// How rounds are dropped, under `boosting=dart`.
pub fn dropout(config: &Config) -> Option<Params> {
    let mut params = (config.text("boosting") == "dart").then(Params::default)?;
    (params.learning_rate, params.seed) = (config.real("learning_rate"), config.int("drop_seed") as u64);
    let boosting = &mut params.boosting;
    (boosting.dropout, boosting.dropout_skip) = (config.real("drop_rate"), config.real("skip_drop"));
    (boosting.dropout_max, boosting.dropout_weighted) = (config.count("max_drop"), !config.flag("uniform_drop"));
    boosting.dropout_norm = if config.flag("xgboost_dart_mode") { DropoutNorm::Tree } else { DropoutNorm::Count };
    Some(params)
}
