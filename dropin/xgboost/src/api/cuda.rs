//! The calls that take data in a GPU's memory. They fail, as in XGBoost's build for the CPU.

use std::ffi::c_int;

use ferroboost::Error;

use super::border::guard;

/// In C's calling conventions the caller clears up the arguments, so a function may leave them unread.
macro_rules! refuse {
    ($($name:ident),+) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name() -> c_int {
            guard(|| Err(Error::Unsupported("XGBoost version not compiled with GPU support.".into())))
        }
    )+};
}

refuse!(
    XGDMatrixCreateFromCudaArrayInterface,
    XGDMatrixCreateFromCudaColumnar,
    XGProxyDMatrixSetDataCudaArrayInterface,
    XGProxyDMatrixSetDataCudaColumnar,
    XGBoosterPredictFromCudaArray,
    XGBoosterPredictFromCudaColumnar
);
