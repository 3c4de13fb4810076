//! A loss as a node: its objective, and what it knows of each row besides the label.

use std::sync::{Arc, Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::Module;
use super::keys::Owner;
use super::module::Kind;
use crate::base::buffer::{Buffer, try_collect};
use crate::base::error::ensure;
use crate::base::workers::lock;
use crate::dataset::{Queries, check_each};
use crate::{Error, Objective, Params, PositionBias, Result};

pub(super) struct LossNode {
    /// `None` for the Gaussian, which is no ordinary objective.
    pub params: Option<Params>,
    state: Mutex<LossState>,
}

#[derive(Clone, Default)]
pub(super) struct LossState {
    pub mask: PerRow<bool>,
    pub weights: PerRow<f32>,
    pub positions: PerRow<u32>,
    /// With their number of rows.
    pub queries: Option<(Arc<Queries>, usize)>,
    pub progress: Progress,
}

/// Values that are not saved.
#[derive(Clone, Default)]
pub(super) enum PerRow<T> {
    #[default]
    None,
    /// The loss had them when it was saved.
    Awaited,
    Set(Arc<Vec<T>>),
}

/// What training changes in a loss.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// They decide its random draws.
    pub rounds: usize,
    pub bias: Option<PositionBias>,
}

impl<T: Copy> PerRow<T> {
    fn of(values: &[T]) -> Result<Self> {
        Ok(if values.is_empty() { Self::None } else { Self::Set(Arc::new(try_collect(values.iter().copied())?)) })
    }

    pub fn awaited_if(was_set: bool) -> Self {
        if was_set { Self::Awaited } else { Self::None }
    }

    pub fn is_expected(&self) -> bool {
        !matches!(self, Self::None)
    }

    pub fn get(&self) -> Option<&[T]> {
        if let Self::Set(values) = self { Some(values) } else { None }
    }

    /// The values, if there is one for each of `rows`. A `noun` says what they are.
    pub fn for_rows(&self, rows: usize, noun: &str) -> Result<Option<Buffer<T>>>
    where
        T: bytemuck::Pod,
    {
        let count = self.get().map_or(rows, <[T]>::len);
        ensure!(count == rows, Shape, "it has {count} {noun} for {rows} rows");
        self.get().map(Buffer::copy_of).transpose()
    }
}

impl LossState {
    /// Without its mask, a loss that was loaded would quietly train on the rows that were held out.
    pub fn check_complete(&self) -> Result<()> {
        let awaited = [
            ("a mask", matches!(self.mask, PerRow::Awaited)),
            ("weights", matches!(self.weights, PerRow::Awaited)),
            ("positions", matches!(self.positions, PerRow::Awaited)),
        ];
        awaited.into_iter().try_for_each(|(noun, is_awaited)| {
            ensure!(
                !is_awaited,
                State,
                "it had {noun} when it was saved; set that again, or set none, before training"
            );
            Ok(())
        })
    }
}

impl LossNode {
    pub fn new(params: Option<Params>, state: LossState) -> Result<Self> {
        if let Some(params) = &params {
            params.validate()?;
            Owner::Loss.check(params)?;
            ensure!(
                params.objective != Objective::Custom,
                Unsupported,
                "a loss in a graph can't have objective=custom"
            );
        }
        Ok(Self { params, state: Mutex::new(state) })
    }

    pub fn name(&self) -> &'static str {
        self.params.as_ref().map_or("gaussian_nll", |params| params.objective.name())
    }

    pub fn is_ranking(&self) -> bool {
        self.params.as_ref().is_some_and(|params| params.objective.is_ranking())
    }

    pub fn state(&self) -> MutexGuard<'_, LossState> {
        lock(&self.state)
    }
}

impl Module {
    /// The summed loss of its first input, the raw scores, against its second, the labels, as a 1 x 1 value.
    ///
    /// It takes `objective` and that objective's parameters, `metrics` and `seed`.
    pub fn loss(params: &Params) -> Result<Self> {
        Ok(Self::new(Kind::Loss(Box::new(LossNode::new(Some(params.clone()), LossState::default())?))))
    }

    /// A loss on two columns of scores, the mean μ and the log variance s: (ln 2π + s + (label - μ)² e^-s) / 2.
    pub fn gaussian_nll() -> Self {
        Self::new(Kind::Loss(Box::new(LossNode { params: None, state: Mutex::default() })))
    }

    /// Gives a loss a flag for each row or, if it ranks, for each query in increasing order of id. Those that are
    /// `false` weigh 0, and their labels are never read. An empty mask removes it.
    pub fn set_mask(&self, mask: &[bool]) -> Result<()> {
        self.change_loss(|state| {
            ensure!(mask.is_empty() || mask.contains(&true), Value, "the mask selects nothing");
            PerRow::of(mask).map(|mask| state.mask = mask)
        })
    }

    /// Gives a loss a weight for each row, which must be finite and not negative. None removes them.
    pub fn set_weights(&self, weights: &[f32]) -> Result<()> {
        self.change_loss(|state| {
            let rule = (|weight| (0.0..=f32::MAX).contains(&weight), "finite and not negative");
            check_each(weights, "weight", rule).map_err(|cause| Error::Value(cause.to_string()))?;
            PerRow::of(weights).map(|weights| state.weights = weights)
        })
    }

    /// Gives a loss each row's query id. A query's rows may lie anywhere. None removes them.
    pub fn set_query_ids(&self, ids: &[u64]) -> Result<()> {
        self.change_loss(|state| {
            state.queries = if ids.is_empty() { None } else { Some((Arc::new(Queries::from_ids(ids)?), ids.len())) };
            Ok(())
        })
    }

    /// Tells a loss where each row was shown, from 0, for `debias`. None removes them.
    pub fn set_positions(&self, positions: &[u32]) -> Result<()> {
        self.change_loss(|state| PerRow::of(positions).map(|positions| state.positions = positions))
    }

    fn change_loss(&self, change: impl FnOnce(&mut LossState) -> Result<()>) -> Result<()> {
        change(&mut self.loss_node()?.state())?;
        self.note_change();
        Ok(())
    }

    pub(super) fn loss_node(&self) -> Result<&LossNode> {
        let Kind::Loss(node) = self.role() else {
            return Err(Error::Type(format!("the {} module is not a loss", self.label())));
        };
        Ok(node)
    }
}
