//! Which settings and matrices a round refuses, in XGBoost's words.

use ferroboost::internals::ensure;
use ferroboost::{Error, Result};
use ferroboost_dropin::Crew;

use super::Learner;
use super::settings::Updater;
use super::train::Aim;
use crate::data::categories::Categories;
use crate::data::matrix::{DMatrix, Kind};

impl Learner {
    pub(super) fn check_training(&self, matrix: &DMatrix, aim: Aim, crew: &Crew) -> Result<()> {
        let (settings, (cols, features)) = (&self.settings, (matrix.cols(), self.features()));
        ensure!(matrix.kind != Kind::Proxy, Argument, "a proxy can't be trained on");
        ensure!(
            cols == features || matrix.rows() == 0 && !crew.is_alone(),
            Data,
            "Number of columns does not match number of features in booster: {cols} for {features}."
        );
        let [known, given] = [&self.model.categories, &matrix.categories].map(|it| Categories::total(it.as_deref()));
        ensure!(
            known == 0 || given == 0 || known == given,
            Data,
            "A new dataset with different categorical features is used for training an existing model."
        );
        let (first, is_quantile) = (settings.updaters.first().copied(), matches!(matrix.kind, Kind::Quantile(_)));
        let has_codes = !matrix.info().categorical().is_empty();
        let has_vectors = settings.text("multi_strategy") == "multi_output_tree" && self.outputs() > 1;
        if !crew.is_alone() {
            self.check_distributed(aim)?;
        }
        if let Aim::Guided(..) = aim {
            ensure!(
                has_vectors && first == Some(Updater::Hist),
                Unsupported,
                "Reduced gradient needs `hist` and vector leaves."
            );
            let is_free = settings.list::<i32>("monotone_constraints").iter().all(|&direction| direction == 0);
            ensure!(is_free, Unsupported, "Monotonic constraints are not supported with reduced gradients.");
        }
        let Some(first) = first else {
            ensure!(!has_codes, Unsupported, "`gblinear` doesn't support categorical features.");
            return Ok(());
        };
        let revises = |updater: &Updater| matches!(updater, Updater::Prune | Updater::Refresh);
        if settings.text("process_type") == "update" {
            ensure!(
                settings.updaters.iter().all(revises),
                Parameter,
                "Under `process_type=update`, `updater` must list only `refresh` and `prune`, which modify existing trees."
            );
            return Ok(());
        }
        ensure!(
            !revises(&first),
            Parameter,
            "Updater `{}` can not be used to create new trees. Set `process_type` to `update` to modify existing ones.",
            first.name()
        );
        let changes_nothing =
            |it: &Updater| *it == Updater::Prune || *it == Updater::Refresh && settings.float("subsample") == 1.0;
        ensure!(
            settings.updaters[1..].iter().all(changes_nothing),
            Unsupported,
            "`updater` can't grow twice, or refresh a tree that it has just grown on a sample"
        );
        if first == Updater::Exact {
            ensure!(
                !has_codes,
                Unsupported,
                "Updater `grow_colmaker` or `exact` tree method doesn't support categorical features."
            );
            ensure!(
                matrix.kind == Kind::Plain,
                Unsupported,
                "The `exact` tree method doesn't support external memory training."
            );
            ensure!(
                settings.float("colsample_bynode") == 1.0,
                Unsupported,
                "column sample by node is not yet supported by the exact tree method"
            );
            ensure!(
                settings.get::<usize>("max_depth") > 0,
                Parameter,
                "exact tree method doesn't support unlimited depth."
            );
            ensure!(
                settings.text("default_direction") == "learn",
                Unsupported,
                "only `default_direction=learn` is supported"
            );
        }
        ensure!(
            first == Updater::Hist || !is_quantile,
            Unsupported,
            "Only the `hist` tree method can use the `QuantileDMatrix`."
        );
        ensure!(
            first == Updater::Hist || !has_vectors,
            Unsupported,
            "Only the hist tree method is supported for building multi-target trees with vector leaf."
        );
        Ok(())
    }

    fn check_distributed(&self, aim: Aim) -> Result<()> {
        let refused = match (self.settings.updaters.first(), aim) {
            (Some(Updater::Exact), _) => "Updater `grow_colmaker` or `exact` tree method",
            (Some(Updater::Prune | Updater::Refresh), _) => "`process_type=update`",
            (_, Aim::Guided(..)) => "A reduced gradient",
            _ if self.settings.objective().name == "survival:cox" => "`survival:cox`",
            _ => return Ok(()),
        };
        Err(Error::Unsupported(format!("{refused} doesn't support distributed training.")))
    }
}
