//! The ways that a forest is stored.

pub(crate) mod native;
