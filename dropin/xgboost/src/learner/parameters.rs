//! XGBoost's parameters, in the groups that its configuration has them in.

use ferroboost::{Error, Result};
use ferroboost_dropin::general;

pub struct Group {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
}

pub struct Parameter {
    pub name: &'static str,
    pub default: &'static str,
    kind: Kind,
}

enum Kind {
    /// An `f32` from the first to the second.
    Float(f32, f32),
    Double(f64, f64),
    Whole(i128, i128),
    Truth,
    Choice(&'static [&'static str]),
    Text,
    Floats,
    Wholes,
}

/// Each alias, with the name that it stands for.
pub const ALIASES: [(&str, &str); 7] = [
    ("eta", "learning_rate"),
    ("gamma", "min_split_loss"),
    ("lambda", "reg_lambda"),
    ("alpha", "reg_alpha"),
    ("random_state", "seed"),
    ("n_jobs", "nthread"),
    ("updater_seq", "updater"),
];

const SHARE: Kind = Kind::Float(0.0, 1.0);
const AMOUNT: Kind = Kind::Float(0.0, f32::INFINITY);
const COUNT: Kind = Kind::Whole(0, i32::MAX as i128);
const POSITIVE: Kind = Kind::Whole(1, u32::MAX as i128);
const SIZE: Kind = Kind::Whole(0, u64::MAX as i128);
const UNLIMITED: &str = "18446744073709551615";

macro_rules! groups {
    ($($group:ident $name:literal { $($key:ident: $kind:expr => $default:expr,)+ })+) => {
        $(pub const $group: &Group = &Group {
            name: $name,
            parameters: &[$(Parameter { name: stringify!($key), default: $default, kind: $kind }),+],
        };)+
    };
}

groups! {
    GENERIC "generic_param" {
        device: Kind::Text => "cpu",
        fail_on_invalid_gpu_id: Kind::Truth => "0",
        nthread: Kind::Whole(i32::MIN as i128, i32::MAX as i128) => "0",
        seed: Kind::Whole(i64::MIN as i128, i64::MAX as i128) => "0",
        seed_per_iteration: Kind::Truth => "0",
        validate_parameters: Kind::Truth => "0",
    }
    LEARNER "learner_train_param" {
        booster: Kind::Choice(&["gbtree", "gblinear", "dart"]) => "gbtree",
        disable_default_eval_metric: Kind::Truth => "0",
        multi_strategy: Kind::Choice(&["one_output_per_tree", "multi_output_tree"]) => "one_output_per_tree",
        objective: Kind::Text => "reg:squarederror",
    }
    MODEL "learner_model_param" {
        base_score: Kind::Floats => "[5E-1]",
        boost_from_average: Kind::Truth => "1",
        num_class: COUNT => "0",
        num_feature: COUNT => "0",
        num_target: POSITIVE => "1",
    }
    FOREST "gbtree_model_param" {
        num_parallel_tree: POSITIVE => "1",
    }
    METHOD "gbtree_train_param" {
        process_type: Kind::Choice(&["default", "update"]) => "default",
        tree_method: Kind::Choice(&["auto", "exact", "approx", "hist"]) => "auto",
        updater: Kind::Text => "",
    }
    DROPOUT "dart_train_param" {
        normalize_type: Kind::Choice(&["tree", "forest"]) => "tree",
        one_drop: Kind::Truth => "0",
        rate_drop: SHARE => "0",
        sample_type: Kind::Choice(&["uniform", "weighted"]) => "uniform",
        skip_drop: SHARE => "0",
    }
    TREE "tree_train_param" {
        colsample_bylevel: SHARE => "1",
        colsample_bynode: SHARE => "1",
        colsample_bytree: SHARE => "1",
        grow_policy: Kind::Choice(&["depthwise", "lossguide"]) => "depthwise",
        interaction_constraints: Kind::Text => "",
        learning_rate: AMOUNT => "0.300000012",
        max_bin: Kind::Whole(2, i32::MAX as i128) => "256",
        max_cat_threshold: POSITIVE => "64",
        max_cat_to_onehot: POSITIVE => "4",
        max_delta_step: AMOUNT => "0",
        max_depth: COUNT => "6",
        max_leaves: COUNT => "0",
        min_child_weight: AMOUNT => "1",
        min_split_loss: AMOUNT => "0",
        monotone_constraints: Kind::Wholes => "()",
        refresh_leaf: Kind::Truth => "1",
        reg_alpha: AMOUNT => "0",
        reg_lambda: AMOUNT => "1",
        sampling_method: Kind::Choice(&["uniform", "gradient_based"]) => "uniform",
        sparse_threshold: Kind::Double(0.0, 1.0) => "0.20000000000000001",
        subsample: SHARE => "1",
    }
    HISTOGRAM "hist_train_param" {
        debug_synchronize: Kind::Truth => "0",
        max_cached_hist_node: SIZE => UNLIMITED,
    }
    EXACT "colmaker_train_param" {
        default_direction: Kind::Choice(&["learn", "left", "right"]) => "learn",
        opt_dense_col: SHARE => "1",
    }
    LINEAR "gblinear_train_param" {
        max_row_perbatch: SIZE => UNLIMITED,
        tolerance: AMOUNT => "0",
        updater: Kind::Choice(&["shotgun", "coord_descent"]) => "shotgun",
    }
    DESCENT "linear_train_param" {
        feature_selector: Kind::Choice(&["cyclic", "shuffle", "random", "greedy", "thrifty"]) => "cyclic",
        learning_rate: AMOUNT => "0.5",
        reg_alpha: AMOUNT => "0",
        reg_lambda: AMOUNT => "0",
    }
    COORDINATES "coordinate_param" {
        top_k: COUNT => "0",
    }
    REGRESSION "reg_loss_param" {
        scale_pos_weight: AMOUNT => "1",
    }
    HUBER "pseudo_huber_param" {
        huber_slope: Kind::Float(f32::MIN, f32::MAX) => "1",
    }
    QUANTILES "quantile_loss_param" {
        quantile_alpha: Kind::Floats => "[]",
    }
    EXPECTILES "expectile_loss_param" {
        expectile_alpha: Kind::Floats => "[]",
    }
    POISSON "poisson_regression_param" {
        max_delta_step: AMOUNT => "0.699999988",
    }
    TWEEDIE "tweedie_regression_param" {
        tweedie_variance_power: Kind::Float(1.0, 2.0) => "1.5",
    }
    AFT "aft_loss_param" {
        aft_loss_distribution: Kind::Choice(&["normal", "logistic", "extreme"]) => "normal",
        aft_loss_distribution_scale: AMOUNT => "1",
    }
    CLASSES "softmax_multiclass_param" {
        num_class: COUNT => "0",
    }
    RANKING "lambdarank_param" {
        lambdarank_bias_norm: Kind::Double(0.0, f64::INFINITY) => "1",
        lambdarank_normalization: Kind::Truth => "1",
        lambdarank_num_pair_per_sample: POSITIVE => "4294967295",
        lambdarank_pair_method: Kind::Choice(&["topk", "mean"]) => "topk",
        lambdarank_score_normalization: Kind::Truth => "1",
        lambdarank_unbiased: Kind::Truth => "0",
        ndcg_exp_gain: Kind::Truth => "1",
    }
}

/// The items of a list as Python or NumPy spells one, or a lone item.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    let inner = list.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
    inner.split([',', ' ', '\n']).filter(|item| !item.is_empty())
}

pub fn spell_floats(floats: &[f32]) -> String {
    format!("[{}]", Vec::from_iter(floats.iter().map(|float| format!("{float:E}"))).join(","))
}

impl Parameter {
    /// `text`, checked, as a configuration spells it.
    pub fn spell(&self, text: &str) -> Result<String> {
        let value = text.trim();
        let spelled = match self.kind {
            Kind::Float(low, high) => {
                value.parse().ok().filter(|it| (low..=high).contains(it)).map(|it: f32| general(it.into(), 9))
            }
            Kind::Double(low, high) => {
                value.parse().ok().filter(|it| (low..=high).contains(it)).map(|it| general(it, 17))
            }
            Kind::Whole(low, high) => {
                value.parse().ok().filter(|it| (low..=high).contains(it)).map(|it: i128| it.to_string())
            }
            Kind::Truth => match value.to_lowercase().as_str() {
                "true" | "1" => Some("1".into()),
                "false" | "0" => Some("0".into()),
                _ => None,
            },
            Kind::Choice(choices) => choices.contains(&value).then(|| value.into()),
            Kind::Text => Some(text.into()),
            Kind::Floats => {
                let floats = items(value).map(|item| item.parse().ok().filter(|it: &f32| it.is_finite()));
                floats.collect::<Option<Vec<_>>>().map(|floats| spell_floats(&floats))
            }
            Kind::Wholes => {
                let wholes = items(value).map(|item| item.parse().ok().map(|it: i32| it.to_string()));
                wholes
                    .collect::<Option<Vec<_>>>()
                    .map(|it| format!("({}{})", it.join(","), if it.len() == 1 { "," } else { "" }))
            }
        };
        spelled.ok_or_else(|| {
            Error::Parameter(format!(
                "Invalid Parameter format for {}: expect {}, but value='{text:.200}'",
                self.name,
                self.expected()
            ))
        })
    }

    fn expected(&self) -> String {
        match self.kind {
            Kind::Float(low, high) => format!("a number from {low:e} to {high:e}"),
            Kind::Double(low, high) => format!("a number from {low:e} to {high:e}"),
            Kind::Whole(low, high) => format!("an integer from {low} to {high}"),
            Kind::Truth => "true or false".into(),
            Kind::Choice(choices) => format!("one of {}", choices.join(", ")),
            Kind::Text => "text".into(),
            Kind::Floats => "a number or a list of them".into(),
            Kind::Wholes => "a list of integers".into(),
        }
    }
}
