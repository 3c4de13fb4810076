//! Sets the engine up for a matrix and the settings, and keeps it from round to round.

use ferroboost::internals::{Stepper, ensure, try_zeroed};
use ferroboost::{Dataset, Params, Result};
use ferroboost_dropin::Crew;

use super::settings::Updater;
use super::{Learner, native, targets};
use crate::data::bins::Bins;
use crate::data::categories::Categories;
use crate::data::matrix::{DMatrix, Kind};

/// The engine, as it was set up for the last round.
pub struct Trainer {
    occasion: Occasion,
    pub bins: Bins,
    /// Each feature's greatest value, in the rows of any worker and in those that chose the bins.
    pub maxima: Vec<f32>,
    pub stepper: Stepper,
    total_weight: f64,
    largest_group: usize,
    /// Whether a linear model's last round moved no term by more than `tolerance`.
    pub has_converged: bool,
}

/// All that a trainer's dataset depends on, besides its bins.
#[derive(PartialEq)]
struct Occasion {
    matrix: (u64, u64),
    crew: Crew,
    /// `None` for the caller's gradients.
    objective: Option<&'static str>,
    positive_weight: f32,
    is_linear: bool,
}

impl Learner {
    /// The last round's trainer, if that will do, or a new one.
    pub(super) fn trainer_for(&mut self, matrix: &DMatrix, is_own: bool, crew: &Crew) -> Result<Trainer> {
        let (settings, objective) = (&self.settings, self.settings.objective());
        let max_bin = match (settings.updaters.first(), matrix.kind) {
            (Some(Updater::Hist | Updater::Approx), _) => Some(settings.get("max_bin")),
            (Some(Updater::Exact), _) => None,
            // The others read values, so any bins will do.
            (_, Kind::Quantile(own)) => Some(own),
            _ => matrix.known_bins().map_or(Some(2), |bins| bins.recipe.max_bin),
        };
        let (bins, info) = (matrix.bins(max_bin, crew, settings.threads())?, matrix.info());
        let positive_weight = settings.text("scale_pos_weight").parse().unwrap_or(1.0);
        let (objective_name, is_linear) = (is_own.then_some(objective.name), settings.is_linear());
        let occasion = Occasion {
            matrix: (matrix.id, info.edition),
            crew: crew.clone(),
            objective: objective_name,
            positive_weight,
            is_linear,
        };
        let params_for = |total_weight, largest_group| -> Result<Params> {
            let mut params = match is_linear {
                true => native::of_linear(settings, total_weight)?,
                false => native::of_trees(settings, &info, matrix.cols())?,
            };
            match is_own {
                true => objective.translate(settings, &mut params, largest_group)?,
                false => native::set(&mut params, "objective", "custom")
                    .and_then(|()| native::set(&mut params, "outputs", self.model.base_scores.len()))?,
            }
            if is_own && settings.weighs_classes(self.model.base_scores.len()) {
                native::set(&mut params, "class_weights", format_args!("1,{positive_weight}"))?;
            }
            Ok(params)
        };
        let last = self.trainer.take().filter(|it| it.occasion == occasion && it.bins.recipe == bins.recipe);
        if let (true, Some(mut last)) = (crew.all(last.is_some())?, last) {
            let params = params_for(last.total_weight, last.largest_group)?;
            // The engine refuses to change what the model is in mid-course, and then a new one is made.
            if crew.all(*last.stepper.params() == params)? || last.stepper.set_params(&params).is_ok() {
                return Ok(last);
            }
        }
        Categories::check_same(matrix.categories.as_deref(), crew)?;
        crew.check_same("models", vec![format!("{} rounds", self.model.rounds())])?;
        let (mut data, mut maxima) = (bins.data.shard_among(crew)?, bins.maxima.to_vec());
        for own in crew.gather(&matrix.maxima)? {
            maxima.iter_mut().zip(&*own).for_each(|(most, &own)| *most = most.max(own));
        }
        let (total_weight, largest_group) = self.set_targets(&mut data, matrix, &occasion)?;
        if is_linear {
            data.lend_values(matrix.values()?.clone())?;
        }
        let mut stepper = Stepper::new(&data, &params_for(total_weight, largest_group)?)?;
        let (found, outputs) = (stepper.best_scores().len(), self.outputs());
        ensure!(
            found == outputs,
            Data,
            "Invalid shape of labels: `{}` has {found} outputs for them, but the model has {outputs}.",
            objective.name
        );
        self.model.forest.position_bias.iter().for_each(|bias| stepper.set_bias(bias));
        Ok(Trainer { occasion, bins, maxima, stepper, total_weight, largest_group, has_converged: false })
    }

    /// Returns all the workers' total weight, and the size of the largest group.
    fn set_targets(&self, data: &mut Dataset, matrix: &DMatrix, occasion: &Occasion) -> Result<(f64, usize)> {
        let (info, objective, rows) = (matrix.info(), self.settings.objective(), data.rows());
        let (crew, total_weight) = (&occasion.crew, occasion.crew.total_weight(&info.weights, rows)?);
        if occasion.objective.is_none() {
            data.set_labels(&try_zeroed(rows)?)?;
            return Ok((total_weight, 0));
        }
        if objective.has_bounds() { targets::set_bounds(data, &info) } else { targets::set_labels(data, &info) }?;
        if objective.is_ranking() {
            match objective.name {
                "rank:ndcg" => targets::check_relevance(&info, self.settings.is("ndcg_exp_gain"))?,
                "rank:map" => targets::check_binary(&info, "map")?,
                _ => {}
            }
            return Ok((data.all_rows() as f64, crew.most(targets::set_groups(data, &info, crew)?)?));
        }
        let positive = if self.settings.weighs_classes(self.outputs()) { 1.0 } else { occasion.positive_weight };
        ensure!(
            positive == 1.0 || info.labels.cols == 1,
            Unsupported,
            "`scale_pos_weight` with several targets needs a logistic objective"
        );
        targets::set_weights(data, &info, positive).map(|()| (total_weight, 0))
    }
}
