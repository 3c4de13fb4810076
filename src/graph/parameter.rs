//! The arrays that modules learn by gradient descent.

use std::sync::Arc;

use ndarray::Array2;

use super::Module;
use super::value::{array_of, check_finite, copy_of, spell, zeros};
use crate::base::error::ensure;
use crate::{Matrix, Result};

/// One parameter's state, which is replaced rather than changed, so that a clone is a snapshot.
#[derive(Clone)]
pub(super) struct Learnt {
    pub values: Arc<Array2<f64>>,
    pub moments: Option<Arc<Moments>>,
}

/// Adam's running means of the gradient and of its square.
pub(super) struct Moments {
    pub steps: u64,
    pub first: Array2<f64>,
    pub second: Array2<f64>,
}

impl Learnt {
    pub fn new(values: Array2<f64>) -> Self {
        Self { values: Arc::new(values), moments: None }
    }

    pub fn shape(&self) -> [usize; 2] {
        self.values.dim().into()
    }
}

/// A handle to one of a module's parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    module: Module,
    index: usize,
}

impl Parameter {
    /// The module that has it.
    pub fn module(&self) -> &Module {
        &self.module
    }

    fn learnt(&self) -> Learnt {
        self.module.state().parameters[self.index].clone()
    }

    /// A copy of its values.
    pub fn values(&self) -> Result<Matrix<'static>> {
        copy_of(self.learnt().values.view()).map(Matrix::from)
    }

    /// The sum of the gradients that backward has given it since [`Module::zero_grad`].
    pub fn gradient(&self) -> Result<Matrix<'static>> {
        let (shape, state) = (self.learnt().shape(), self.module.state());
        state.gradients[self.index].as_ref().map_or_else(|| zeros(shape), |sum| copy_of(sum.view())).map(Matrix::from)
    }

    /// Replaces its values by others of the same shape. Adam starts afresh on them.
    pub fn set_values(&self, values: &Matrix) -> Result<()> {
        let (given, shape) = (values.shape(), self.learnt().shape());
        ensure!(given == shape, Shape, "the values are {}, but the parameter is {}", spell(given), spell(shape));
        let values = array_of(values)?;
        check_finite(values.view(), "parameter")?;
        self.module.state().parameters[self.index] = Learnt::new(values);
        self.module.note_change();
        Ok(())
    }
}

impl Module {
    /// Its parameters, frozen or not. A graph has those of its nodes, once each and in the order of registration.
    pub fn parameters(&self) -> Result<Vec<Parameter>> {
        let of_one = |module: Module| {
            let count = module.state().parameters.len();
            (0..count).map(move |index| Parameter { module: module.clone(), index })
        };
        Ok(self.members()?.into_iter().flat_map(of_one).collect())
    }

    /// Sets the gradient of each of its parameters to 0.
    pub fn zero_grad(&self) -> Result<()> {
        self.members()?.iter().for_each(|member| member.state().gradients.fill(None));
        Ok(())
    }
}
