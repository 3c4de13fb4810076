//! Parameters that contradict or adjust each other, and those that can't change.

use ferroboost::Result;
use ferroboost::internals::ensure;

use super::{Config, Given, Value};
use crate::log::warning;

/// What a dataset has been built with.
const OF_DATASET: [&str; 20] = [
    "data_random_seed",
    "max_bin",
    "max_bin_by_feature",
    "bin_construct_sample_cnt",
    "min_data_in_bin",
    "use_missing",
    "zero_as_missing",
    "categorical_feature",
    "feature_pre_filter",
    "is_enable_sparse",
    "pre_partition",
    "enable_bundle",
    "header",
    "two_round",
    "label_column",
    "weight_column",
    "group_column",
    "ignore_column",
    "linear_tree",
    "precise_float_parser",
];

impl Config {
    pub(super) fn settle(&mut self, given: &Given) -> Result<()> {
        self.check_classes()?;
        self.interactions()?;
        if self.int("num_machines") == 1 || self.text("tree_learner") == "serial" {
            self.0.retain(|&name, _| name != "num_machines" && name != "tree_learner");
        }
        if self.flag("linear_tree") {
            ensure!(
                !self.flag("zero_as_missing"),
                Parameter,
                "zero_as_missing must be false when fitting linear trees."
            );
            let is_l1 = self.text("objective") == "regression_l1";
            ensure!(!is_l1, Parameter, "Cannot use regression_l1 objective when fitting linear trees.");
        }
        self.settle_leaves(given);
        if self.real("feature_fraction_bynode") != 1.0 && self.text("monotone_constraints_method") != "basic" {
            warning!("With feature_fraction_bynode below 1, monotone_constraints_method is set to \"basic\".");
            self.0.remove("monotone_constraints_method");
        }
        if self.text("boosting") == "goss" {
            warning!("Found boosting=goss, which stands for boosting=gbdt with data_sample_strategy=goss.");
            self.0.remove("boosting");
            self.set("data_sample_strategy", Value::Text("goss".into()));
        }
        if self.flag("bagging_by_query") && self.text("data_sample_strategy") != "bagging" {
            warning!("bagging_by_query needs data_sample_strategy=bagging, and is set to false.");
            self.0.remove("bagging_by_query");
        }
        Ok(())
    }

    fn check_classes(&self) -> Result<()> {
        let classes = self.count("num_class");
        let is_multiclass = |name: &str| name.starts_with("multiclass") || name == "custom" && classes > 1;
        let of_objective = is_multiclass(self.text("objective"));
        ensure!(
            !of_objective || classes > 1,
            Parameter,
            "Number of classes should be specified and greater than 1 for multiclass training"
        );
        let fits = of_objective || classes == 1 || self.text("task") != "train";
        ensure!(fits, Parameter, "Number of classes must be 1 for non-multiclass training");
        for metric in self.texts("metric") {
            let of_metric = is_multiclass(metric) || ["multi_logloss", "multi_error", "auc_mu"].contains(&&metric[..]);
            ensure!(of_metric == of_objective, Parameter, "Multiclass objective and metrics don't match");
        }
        let costs = self.reals("auc_mu_weights");
        let (given, needed) = (costs.len(), classes * classes);
        ensure!(
            given == 0 || given == needed,
            Parameter,
            "auc_mu_weights must have {needed} elements, but found {given}"
        );
        let free = (0..given).find(|&at| costs[at] == 0.0 && at % (classes + 1) != 0);
        ensure!(
            free.is_none(),
            Parameter,
            "AUC-mu matrix must have non-zero values for non-diagonal entries, but entry {} of auc_mu_weights is 0",
            free.unwrap_or(0)
        );
        Ok(())
    }

    fn settle_leaves(&mut self, given: &Given) {
        let depth = self.int("max_depth");
        if depth > 0 && !given.has("num_leaves") {
            let full = libm::exp2(depth.into());
            if full > self.int("num_leaves").into() {
                warning!(
                    "Provided parameters constrain tree depth (max_depth={depth}) without explicitly setting \
                     'num_leaves'. This can lead to underfitting. To resolve this warning, pass 'num_leaves' \
                     (<={full:.0}) in params. Alternatively, pass (max_depth=-1) and just use 'num_leaves' to \
                     constrain model complexity."
                );
            } else {
                self.set("num_leaves", Value::Int(full as i32));
            }
        }
        if depth > 0 && self.real("monotone_penalty") >= depth.into() {
            warning!("monotone_penalty is at least max_depth, so the monotone features won't be used.");
        }
        let least = match () {
            () if self.real("path_smooth") > 1e-15 => 2,
            () => i32::from(self.real("min_sum_hessian_in_leaf") <= 1e-15),
        };
        if self.int("min_data_in_leaf") < least {
            warning!("min_data_in_leaf has been increased to {least}, for path_smooth or min_sum_hessian_in_leaf.");
            self.set("min_data_in_leaf", Value::Int(least));
        }
    }

    /// Refuses what is `given` too late for a dataset that was built with these values.
    pub fn check_dataset_change(&self, given: &Given) -> Result<()> {
        let new = self.overlaid(given)?;
        for name in OF_DATASET.into_iter().filter(|name| given.has(name)) {
            ensure!(
                new.get(name) == self.get(name),
                Parameter,
                "Cannot change {name} after constructed Dataset handle."
            );
        }
        ensure!(
            !given.has("forcedbins_filename"),
            Parameter,
            "Cannot change forced bins after constructed Dataset handle."
        );
        ensure!(
            !self.flag("feature_pre_filter") || new.int("min_data_in_leaf") >= self.int("min_data_in_leaf"),
            Parameter,
            "Reducing `min_data_in_leaf` with `feature_pre_filter=true` may cause features to be lacking, as they were \
             filtered by the larger value. Build the Dataset with `feature_pre_filter=false`."
        );
        Ok(())
    }

    /// Likewise for a booster.
    pub fn check_booster_change(&self, given: &Given) -> Result<()> {
        let mut new = self.overlaid(given)?;
        if new.text("boosting") == "goss" {
            new.0.remove("boosting");
        }
        for name in ["num_class", "boosting", "metric"] {
            ensure!(new.get(name) == self.get(name), Parameter, "Cannot change {name} during training");
        }
        self.check_dataset_change(given)
    }
}
