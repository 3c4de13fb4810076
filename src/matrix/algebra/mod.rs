//! Operations on matrices. Each gives the same bits for any format of its operands, and any number of threads.

mod convert;
mod elementwise;
mod merge;
mod normalise;
mod operators;
mod product;
mod reduce;
mod sddmm;
mod select;
mod softmax;
mod spmm;
mod stack;

pub use self::elementwise::{Operand, Operation};
pub use self::normalise::Normalisation;
pub use self::reduce::{Per, Reduction};
use super::Matrix;
use super::store::Stored;
use crate::base::workers::Workers;
use crate::{MatrixParams, Result};

/// The least work, in numbers read or written, that repays waking a thread.
const WORK_PER_THREAD: usize = 1 << 15;

fn workers_for(work: usize, params: &MatrixParams) -> Result<Workers> {
    params.validate()?;
    Workers::new(Workers::resolve(params.threads, work / WORK_PER_THREAD))
}

impl Matrix<'_> {
    /// The number of numbers stored.
    fn size(&self) -> usize {
        self.nnz() * self.components()
    }

    /// The whole of an operation on one matrix.
    fn derive<'a>(
        &'a self,
        params: &MatrixParams,
        operation: impl FnOnce(Stored<'a>, &Workers) -> Result<Stored<'a>>,
    ) -> Result<Matrix<'static>> {
        operation(self.stored()?, &workers_for(self.size(), params)?)?.into_matrix()
    }
}
