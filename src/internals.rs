//! What the drop-ins in this workspace share with the engine. It is not part of the API: any release may change it,
//! and with it every item that is marked `#[doc(hidden)]`.

pub use crate::base::buffer::{try_collect, try_push, try_reserve, try_with_capacity, try_zeroed};
pub use crate::base::error::ensure;
pub use crate::base::files::write_atomically;
pub use crate::base::workers::{Workers, lock, ranges};
pub use crate::binning::sample::{draw_rows, rows_by_weight};
pub use crate::boost::dropout::Dropped;
pub use crate::boost::revise::Revision;
pub use crate::boost::reweigh::Refitted;
pub use crate::boost::running::RunningScores;
pub use crate::boost::stepper::{Gradients, Stepper};
pub use crate::boost::vectors::with_a_tree_for_each_output;
pub use crate::capi::arrow_numbers::{take_arrow_arrays, take_arrow_stream};
pub use crate::capi::border::{borrow, check_pointer, numbers, slice, slice_mut, slot, text, texts};
pub use crate::capi::status::caught;
pub use crate::dataset::hash_features;
pub use crate::explain::paths::path_attributions;
pub use crate::matrix::construct::adopt_compressed;
pub use crate::metric::query_areas::{QueryArea, mean_query_area};

/// Sums over the workers of a group.
pub mod totals {
    use crate::Result;
    use crate::base::exact_sum::ExactSum;
    use crate::collective::Group;
    pub use crate::collective::group::sum_over;

    /// Replaces each word by its sum.
    pub fn sum_words(group: &Group, words: &mut [i64]) -> Result<()> {
        group.sum(words)
    }

    /// The sum of every worker's `terms`, which is the same however they are shared.
    pub fn exact_total(group: &Group, terms: impl Iterator<Item = f64>) -> Result<f64> {
        let parts = group.gather(&ExactSum::from_iter(terms))?;
        Ok(parts.into_iter().fold(ExactSum::default(), ExactSum::merge).value())
    }
}

/// LightGBM's bins and model text.
pub mod lightgbm {
    pub use crate::binning::lightgbm::{BinRules, bin_numbers, fit, fit_all, missing_values};
    pub use crate::model::formats::lightgbm::{bit_set, decision, read, readable, recognises, words_for};

    /// LightGBM takes any magnitude up to this for zero.
    pub const ZERO_BAND: f64 = crate::binning::missing::ZERO_BAND;
}

/// XGBoost's documents.
pub mod xgboost {
    pub use crate::model::formats::xgboost::questions::least_above;
    pub use crate::model::formats::xgboost::{
        CODE_BOUND, as_stored, category_names, document, export_tree, import, json, objective, parse, ubjson,
    };
}

/// The GPU back end.
pub mod cuda {
    use crate::Result;
    pub use crate::gpu::{Compiled, find_device};

    /// Each program as NVRTC compiles it for a compute capability, with the names of its kernels.
    pub fn compile_all(architecture: i32) -> Result<Vec<(Compiled, Vec<&'static str>)>> {
        let target = crate::gpu::Target { architecture, major_version: i32::MAX };
        let programs = [&crate::cuda::TRAINING, &crate::predict::cuda::SCORING];
        programs.iter().map(|program| Ok((program.compile(target)?, program.kernels()))).collect()
    }
}
