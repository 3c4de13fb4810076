//! Matrix Market files.

mod header;
mod read;
mod write;

pub use self::read::read_matrix_market;
pub use self::write::write_matrix_market;
