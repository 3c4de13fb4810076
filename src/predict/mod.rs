//! Scoring. It needs only a forest: no booster and no training data.
//!
//! A model is compiled into two engines, [`lockstep`] for a few rows and [`sliced`] for more, and a [`plan`] chooses
//! between them. Both add each row's leaves in the order of the plain [`walk`], so all three give the same bits.

mod batch;
mod classes;
mod combine;
pub(crate) mod cuda;
mod lockstep;
mod plan;
mod questions;
mod request;
mod shap;
mod sliced;
#[cfg(test)]
mod tests;
mod walk;
mod workspaces;

use std::path::Path;
use std::sync::Arc;

use once_cell::race::OnceBox;

use self::lockstep::Lockstep;
use self::questions::Questions;
use self::sliced::Sliced;
use self::workspaces::Workspaces;
use crate::base::buffer::check_room;
use crate::base::files::write_atomically;
use crate::model::formats::{self, native};
use crate::simd::Isa;
use crate::{Forest, Format, PredictParams, Result, Split, Tree};

/// A model, ready to score. It never changes, so threads share it without locks, and a clone is cheap.
#[derive(Clone)]
pub struct Model(Arc<Compiled>);

struct Compiled {
    forest: Forest,
    isa: Isa,
    lockstep: Lockstep,
    /// The engine, or why the forest can't have it.
    sliced: std::result::Result<(Sliced, Workspaces), &'static str>,
    /// Made at first use. Threads that race each make one, so none waits.
    shap_plan: OnceBox<crate::explain::Plan>,
    /// Likewise.
    on_device: OnceBox<cuda::DeviceForest>,
}

impl Model {
    /// A model of `forest`, once that is checked to be well formed.
    pub fn new(forest: Forest) -> Result<Self> {
        forest.validate().and_then(|()| Self::of_valid(forest))
    }

    fn of_valid(forest: Forest) -> Result<Self> {
        Self::try_compile(forest, Isa::select(None)?)
    }

    /// Fails unless there is room for so many `copies` of `forest`. Compiling it takes as much as two.
    pub(crate) fn check_room(forest: &Forest, copies: usize) -> Result<()> {
        let codes = |split: &Split| size_of_val(split.rule.codes().unwrap_or_default());
        let bytes =
            |tree: &Tree| size_of::<Tree>() + size_of_val(&tree.nodes[..]) + tree.splits().map(codes).sum::<usize>();
        check_room(copies * (forest.trees.iter().map(bytes).sum::<usize>() + size_of_val(&forest.coefficients[..])))
    }

    pub(crate) fn try_compile(forest: Forest, isa: Isa) -> Result<Self> {
        Self::check_room(&forest, 2).map(|()| Self::compile(forest, isa))
    }

    pub(crate) fn compile(forest: Forest, isa: Isa) -> Self {
        let questions = Questions::new(&forest);
        let lockstep = Lockstep::new(&forest, &questions);
        let sliced = Sliced::new(&forest, questions).map(|sliced| {
            let workspaces = Workspaces::new(sliced.workspace_bytes());
            (sliced, workspaces)
        });
        Self(Arc::new(Compiled { forest, isa, lockstep, sliced, shap_plan: OnceBox::new(), on_device: OnceBox::new() }))
    }

    /// Its trees, names and link.
    pub fn forest(&self) -> &Forest {
        &self.0.forest
    }

    /// The number of values that [`Self::predict`] gives for a row: the forest's outputs, or 1 for the best class.
    pub fn width(&self, params: &PredictParams) -> usize {
        if params.raw { self.forest().outputs() } else { self.forest().link.width(self.forest().outputs()) }
    }

    /// A model that by default predicts what this one does under the `raw`, `first_round` and `rounds` of `params`.
    pub fn narrowed(&self, params: &PredictParams) -> Result<Self> {
        self.derive(|forest| forest.narrowed(params))
    }

    /// The model of what `make` copies out of this one's forest.
    fn derive(&self, make: impl FnOnce(&Forest) -> Result<Forest>) -> Result<Self> {
        Self::check_room(self.forest(), 1).and_then(|()| Self::try_compile(make(self.forest())?, self.0.isa))
    }

    /// The model in the native format.
    pub fn to_bytes(&self) -> Vec<u8> {
        native::to_bytes(self.forest())
    }

    /// Reads a model of ours, of XGBoost or of LightGBM, told apart by their content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        formats::read(bytes).and_then(Self::of_valid)
    }

    /// Writes the model to a file in the native format, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.export(Format::Native, path)
    }

    /// Reads a file as [`Self::from_bytes`] does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        formats::load(path.as_ref()).and_then(Self::of_valid)
    }

    /// The model in `format`, or the reason why that can't express it.
    pub fn export_bytes(&self, format: Format) -> Result<Vec<u8>> {
        format.write(self.forest())
    }

    /// Writes [`Self::export_bytes`] to a file, atomically.
    pub fn export(&self, format: Format, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.export_bytes(format)?)
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Model({} features, {} trees)", self.forest().features, self.forest().trees.len())
    }
}
