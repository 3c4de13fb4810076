//! The Rust type behind each opaque C type. `preamble.h` declares the C side.

/// The lifetime stands for the caller's promise that the viewed memory outlasts the handle's use.
pub type FerroMatrix = crate::Matrix<'static>;
pub type FerroDataset = crate::Dataset;
pub type FerroBooster = crate::Booster;
pub type FerroModel = crate::Model;
pub type FerroBinMapper = crate::BinMapper;
pub type FerroBinColumnBuilder = crate::BinColumnBuilder;
pub type FerroBinColumn = crate::BinColumn;
pub type FerroHistogram = crate::Histogram;
pub type FerroPartitioner = crate::RowPartitioner;
pub type FerroQuery = crate::RankedQuery;
