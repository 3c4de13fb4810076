//! A booster within a graph, which gives it each round's derivatives and keeps its own account of the rounds.

use ndarray::ArrayView2;

use super::grower::Source;
use super::ledger::{Ledger, Record};
use super::{Booster, CancelToken, TRAINING_SET, custom};
use crate::base::buffer::try_collect;
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::learn::TreeLearner;
use crate::objective::{Loss, spread};
use crate::{Dataset, Forest, Matrix, Params, Result};

/// Its `params` have `objective=custom`, and none of the settings under which a round corrects other scores than
/// those that the model gives.
pub(crate) struct Driven(Booster);

impl Driven {
    /// `earlier` is a forest to add to, and `values` are what `train` was made from.
    pub fn new(
        train: &Dataset,
        values: &Matrix,
        targets: Targets,
        params: &Params,
        earlier: Option<Forest>,
    ) -> Result<Self> {
        train.share().check_alone("a graph")?;
        params.device.check_on_host("graphs")?;
        let mut booster = Booster::unscored_on(train, targets, params)?;
        if let Some(forest) = earlier {
            booster.ledger = Ledger::new(forest);
        }
        booster.scored(Some(values)).map(Self)
    }

    /// Readies the learner for derivatives that carry these `weights`, which may be of other rows.
    pub fn expect_weights(&mut self, weights: &[f32]) -> Result<()> {
        let Booster { learner, params, isa, threads, .. } = &mut self.0;
        let learner = learner.on_host("graphs")?;
        let spread = spread(weights.iter().map(|&weight| weight.into()), learner.data().group());
        *learner = TreeLearner::new(learner.data(), spread, params, *isa, *threads)?;
        Ok(())
    }

    /// With a tree for each output, even under `vector_leaves`.
    pub fn forest(&self) -> &Forest {
        &self.0.ledger.forest
    }

    /// Rows by outputs.
    pub fn scores(&self) -> Result<ArrayView2<'_, f64>> {
        self.0.scores(TRAINING_SET)
    }

    /// Whether the next round draws the query with this id.
    pub fn draws_query(&self, id: u64) -> bool {
        self.0.sampler.draw(self.0.rounds(), self.0.isa).any_tree_has_query(id)
    }

    /// Adds a round, from gradients and hessians that are rows by outputs. Unless that gives `true`, nothing changes.
    ///
    /// With the `loss` whose own derivatives they are, it is an ordinary round. Otherwise it leaves out the rows that
    /// have no derivatives.
    pub fn grow(&mut self, given: [ArrayView2<f64>; 2], loss: Option<&dyn Loss>, token: &CancelToken) -> Result<bool> {
        let (booster, [gradients, hessians]) = (&mut self.0, given);
        let workers = Workers::new(booster.threads)?;
        if loss.is_none() {
            let is_reached = |row| gradients.row(row).iter().chain(hessians.row(row)).any(|&it| it != 0.0);
            booster.sampler.restrict(try_collect((0..gradients.nrows()).map(|row| is_reached(row).into()))?);
        }
        booster.set_cancel_token(token.clone());
        let (plan, pairs) = (booster.plan(&workers)?, bytemuck::cast_slice_mut(&mut booster.pairs));
        let units = custom::import([&gradients.into(), &hessians.into()], &booster.sheets[0].targets, pairs)?;
        let is_grown = booster.grow_trees(&workers, &plan, units, Source::Graph(loss))?;
        if is_grown {
            let trees = booster.ledger.forest.trees.len();
            booster.ledger.records.push(Record { trees, dropped: None, bias: None, best: None });
        }
        Ok(is_grown)
    }

    /// Goes back to the first `rounds` of its own, unless it has no more.
    pub fn rewind(&mut self, rounds: usize) -> Result<()> {
        let booster = &mut self.0;
        if rounds < booster.ledger.records.len() {
            booster.rewind(rounds, &Workers::new(booster.threads)?)
        } else {
            Ok(())
        }
    }
}
