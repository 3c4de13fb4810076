//! From LightGBM's objectives to the engine's.

use ferroboost::internals::totals::sum_words;
use ferroboost::internals::{Stepper, ensure, try_collect, try_zeroed};
use ferroboost::{
    Curvature, Dataset, Debias, Error, LabelTransform, LeafFit, Link, LossParams, Objective, Params, Result,
};
use ferroboost_dropin::{Crew, general};

use crate::config::Config;
use crate::data::{Data, Fields};
use crate::log::{info, warning};

/// An objective, for one training set, which may be spread over several machines.
#[derive(PartialEq)]
pub struct Aim {
    pub objective: Objective,
    pub loss: LossParams,
    pub link: Link,
    /// As a model file has it.
    pub line: String,
    /// Whether any label above 0 counts as 1, and any other as 0.
    pub is_binary: bool,
    pub is_weightless: bool,
    /// How many the rows have been shown in; 0 if they don't say.
    positions: usize,
}

impl Aim {
    pub fn new(config: &Config, fields: &Fields, crew: &Crew) -> Result<Self> {
        use Objective::*;
        let (name, classes, slope) = (config.text("objective"), config.count("num_class"), config.real("sigmoid"));
        let (objective, mut link) = match name {
            "regression" => (SquaredError, Link::Identity),
            "regression_l1" => (AbsoluteError, Link::Identity),
            "huber" => (Huber, Link::Identity),
            "fair" => (Fair, Link::Identity),
            "quantile" => (Quantile, Link::Identity),
            "mape" => (Mape, Link::Identity),
            "poisson" => (Poisson, Link::Exp),
            "gamma" => (Gamma, Link::Exp),
            "tweedie" => (Tweedie, Link::Exp),
            "binary" | "cross_entropy" => (Logistic, Link::Sigmoid),
            "cross_entropy_lambda" => (ExposureLogistic, Link::Softplus),
            "multiclass" => (Softmax, Link::Softmax),
            "multiclassova" => (OneVsRest, Link::Sigmoid),
            "lambdarank" => (RankNdcg, Link::Identity),
            "rank_xendcg" => (RankXendcg, Link::Identity),
            "custom" => (Custom, Link::Identity),
            _ => return Err(Error::Parameter(format!("Unknown objective type name: {name}"))),
        };
        let (mut loss, mut line, is_binary) = (LossParams::default(), String::from(name), name == "binary");
        match objective {
            Huber => (loss.residual_scale, loss.hessian) = (config.real("alpha"), Some(Curvature::One)),
            Fair => (loss.residual_scale, loss.hessian) = (config.real("fair_c"), Some(Curvature::Exact)),
            Quantile => loss.levels = vec![config.real("alpha")],
            Poisson => loss.hessian_factor = Some(libm::exp(config.real("poisson_max_delta_step"))),
            Tweedie => loss.tweedie_power = config.real("tweedie_variance_power"),
            Softmax | OneVsRest => (loss.classes, line) = (Some(classes), format!("{name} num_class:{classes}")),
            RankNdcg => loss.sigmoid_slope = slope,
            Custom => (loss.outputs, line) = (classes, String::new()),
            _ => {}
        }
        if matches!(objective, Huber | Fair) || matches!(objective, Quantile | Mape) && config.flag("linear_tree") {
            loss.leaf_fit = Some(LeafFit::Newton);
        } else if matches!(objective, AbsoluteError | Quantile | Mape) {
            loss.leaf_fit = Some(LeafFit::Interpolated);
        }
        if is_binary || objective == OneVsRest {
            (loss.sigmoid_slope, loss.class_weights) = (slope, class_weights(config, fields, is_binary, crew)?);
            link = if slope == 1.0 { link } else { Link::ScaledSigmoid(slope) };
            // More digits only where six would change the predictions of a model that is saved.
            let short = Some(general(slope, 6)).filter(|short| short.parse() == Ok(slope));
            line += &format!(" sigmoid:{}", short.unwrap_or_else(|| general(slope, 17)));
        }
        if config.flag("reg_sqrt") && matches!(objective, SquaredError | AbsoluteError | Fair | Quantile | Mape) {
            (loss.label_transform, link, line) = (LabelTransform::Sqrt, Link::SignedSquare, line + " sqrt");
        } else if config.flag("reg_sqrt") && (objective == Huber || link == Link::Exp) {
            warning!("Cannot use sqrt transform in {name} Regression, will auto disable it");
        }
        let is_ordered = config.ints("monotone_constraints").iter().any(|&direction| direction != 0);
        let is_renewed = matches!(objective, AbsoluteError | Quantile | Mape);
        ensure!(
            !(is_ordered && is_renewed),
            Parameter,
            "Cannot use ``monotone_constraints`` in {name} objective, please disable it."
        );
        let positions = crew.most(fields.positions.iter().max().map_or(0, |&last| last as usize + 1))?;
        Ok(Self { objective, loss, link, line, is_binary, is_weightless: crew.all(fields.is_weightless())?, positions })
    }

    pub fn is_ranking(&self) -> bool {
        matches!(self.objective, Objective::RankNdcg | Objective::RankXendcg)
    }

    /// Whether all rows have the same hessian, weights aside.
    pub fn is_flat(&self) -> bool {
        use Objective::*;
        matches!(self.objective, SquaredError | AbsoluteError | Huber | Quantile | Mape)
    }

    /// The training set as the engine is to see it.
    pub fn dataset(&self, data: &Data, crew: &Crew) -> Result<Dataset> {
        let fields = &data.fields;
        ensure!(!self.is_ranking() || !fields.boundaries.is_empty(), Data, "Ranking tasks require query information");
        let labels = match self.loss.classes {
            Some(classes) => classes_of(&fields.labels, classes)?,
            None if self.is_binary => signs_of(&fields.labels)?,
            None => try_collect(fields.labels.iter().copied())?,
        };
        // A caller's gradients are used as they are given.
        let mut dataset = labelled(data, &labels, self.objective != Objective::Custom && !self.is_weightless, crew)?;
        if self.is_ranking() && !fields.positions.is_empty() {
            dataset.set_positions(bytemuck::cast_slice(&fields.positions))?;
        }
        Ok(dataset)
    }

    pub fn set_ranking(&self, params: &mut Params, config: &Config) {
        if self.objective == Objective::RankNdcg {
            params.rank_gains = label_gains(config);
            params.rank_truncation = config.count("lambdarank_truncation_level");
            [params.rank_score_norm, params.rank_query_norm] = [config.flag("lambdarank_norm"); 2];
        }
        if self.positions > 0 && self.is_ranking() {
            (params.debias, params.debias_positions) = (Debias::Additive, self.positions);
            params.debias_l2 = config.real("lambdarank_position_bias_regularization");
        }
    }

    pub fn announce(&self, fields: &Fields, crew: &Crew) -> Result<()> {
        if self.is_binary {
            let positive = crew.count(fields.labels.iter().filter(|&&label| label > 0.0).count())?;
            let rows = crew.count(fields.labels.len())?;
            if positive % rows == 0 {
                warning!("Contains only one class");
            }
            info!("Number of positive: {positive}, number of negative: {}", rows - positive);
        }
        Ok(())
    }

    /// What `boost_from_average` starts each output from.
    pub fn starting_scores(&self, stepper: &Stepper, fields: &Fields, crew: &Crew) -> Result<Vec<f64>> {
        if self.is_weightless {
            return Ok(vec![0.0; stepper.best_scores().len()]);
        }
        let (mut scores, LossParams { class_weights, sigmoid_slope, .. }) =
            (stepper.best_scores().to_vec(), &self.loss);
        if matches!(self.objective, Objective::Huber | Objective::Fair | Objective::ExposureLogistic) {
            let has_root = self.link == Link::SignedSquare;
            let label = |&label: &f32| f64::from(if has_root { label.abs().sqrt().copysign(label) } else { label });
            let weights = fields.weights.iter().map(|&weight| f64::from(weight)).chain(std::iter::repeat(1.0));
            let sum = crew.total(fields.labels.iter().zip(weights).map(|(own, weight)| weight * label(own)))?;
            let mean = sum / crew.total_weight(&fields.weights, fields.labels.len())?;
            return Ok(vec![if self.link == Link::Softplus { libm::log(libm::expm1(mean.max(1e-15))) } else { mean }]);
        }
        // The weights of the classes play no part in it.
        let odds =
            if let (true, &[no, yes]) = (self.is_binary, &class_weights[..]) { &[yes / no][..] } else { class_weights };
        scores.iter_mut().zip(odds).for_each(|(score, &odds)| *score -= libm::log(odds) / sigmoid_slope);
        Ok(scores)
    }
}

fn class_weights(config: &Config, fields: &Fields, is_binary: bool, crew: &Crew) -> Result<Vec<f64>> {
    let (scale, balances) = (config.real("scale_pos_weight"), config.flag("is_unbalance"));
    ensure!(
        !balances || (scale - 1.0).abs() <= 1e-6,
        Parameter,
        "Cannot set is_unbalance and scale_pos_weight at the same time"
    );
    if !balances && scale == 1.0 {
        return Ok(Vec::new());
    }
    let mut counts = try_zeroed::<i64>(config.count("num_class").max(2))?;
    let labels = if is_binary { signs_of(&fields.labels) } else { classes_of(&fields.labels, counts.len()) }?;
    labels.into_iter().for_each(|label| counts[label as usize] += 1);
    sum_words(crew, &mut counts)?;
    let (rows, counts) = (counts.iter().sum::<i64>() as f64, Vec::from_iter(counts.iter().map(|&count| count as f64)));
    let weight = |&count: &f64| if balances && count > 0.0 && count < rows { (rows - count) / count } else { scale };
    Ok(match weight(&counts[1]) {
        _ if !is_binary => counts.iter().map(weight).collect(),
        // It is the rarer class that gains weight.
        ratio if balances && ratio < 1.0 => vec![ratio.recip(), 1.0],
        ratio => vec![1.0, ratio],
    })
}

pub fn label_gains(config: &Config) -> Vec<f64> {
    match config.reals("label_gain") {
        [] => (0..31).map(|label| f64::from((1 << label) - 1)).collect(),
        given => given.into(),
    }
}

pub fn signs_of(labels: &[f32]) -> Result<Vec<f32>> {
    try_collect(labels.iter().map(|&label| f32::from(label > 0.0)))
}

pub fn classes_of(labels: &[f32], classes: usize) -> Result<Vec<f32>> {
    if let Some(label) = labels.iter().find(|&&label| label <= -1.0 || label as usize >= classes) {
        return Err(Error::Data(format!("Label must be in [0, {classes}), but found {} in label", label.trunc())));
    }
    try_collect(labels.iter().map(|label| label.trunc().abs()))
}

/// The bins of `data` with these `labels`, its groups, and perhaps its weights, as a shard among the `crew`.
pub fn labelled(data: &Data, labels: &[f32], is_weighted: bool, crew: &Crew) -> Result<Dataset> {
    let (mut dataset, fields) = (data.bins()?.shard_among(crew)?, &data.fields);
    dataset.set_labels(labels)?;
    if is_weighted && !fields.weights.is_empty() {
        dataset.set_weights(&fields.weights)?;
    }
    if !fields.boundaries.is_empty() {
        let sizes = fields.boundaries.array_windows().map(|[start, end]| (end - start) as usize);
        dataset.set_query_sizes(&Vec::from_iter(sizes.filter(|&size| size > 0)))?;
    }
    Ok(dataset)
}
