//! The Rust type behind each opaque C type. `preamble.h` declares the C side.

/// The lifetime stands for the caller's promise that the viewed memory outlasts the handle's use.
pub type FerroMatrix = crate::Matrix<'static>;
pub type FerroFrame = crate::frame::Frame;
pub type FerroDataset = crate::Dataset;
pub type FerroDatasetBuilder = crate::DatasetBuilder;
pub type FerroListener = std::net::TcpListener;
pub type FerroGroup = crate::collective::Group;
pub type FerroBooster = crate::Booster;
pub type FerroCancelToken = crate::CancelToken;
pub type FerroCheckpoint = crate::Checkpoint;
pub type FerroCrossValidation = crate::CrossValidation;
pub type FerroModel = crate::Model;
pub type FerroBinMapper = crate::BinMapper;
pub type FerroBinColumnBuilder = crate::BinColumnBuilder;
pub type FerroBinColumn = crate::BinColumn;
pub type FerroBinIterator = crate::BinIterator;
pub type FerroOrderedBins = crate::OrderedBins;
pub type FerroHistogram = crate::Histogram;
pub type FerroPartitioner = crate::RowPartitioner;
pub type FerroQuery = crate::RankedQuery;
pub type FerroModule = crate::graph::Module;
pub type FerroGraph = crate::graph::Graph;
pub type FerroGraphTrainer = crate::graph::Trainer;
