//! The parameters of operations on matrices.

use super::Simd;
use crate::base::limits::MAX_THREADS;
use crate::base::param_syntax::parameters;

parameters! {
    /// The parameters of an operation on matrices. None changes a result.
    MatrixParams {
        /// The most threads to use; 0 is the cores that the process may use.
        threads: usize = 0, 0.0..=MAX_THREADS as f64;
        /// The highest instruction set to use. All give the same bits.
        simd: Option<Simd> = None, ..;
    }
}
