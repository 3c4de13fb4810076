//! What the stand-ins for `libxgboost.so` and `lib_lightgbm.so` share, besides `ferroboost::internals`.

mod crew;
pub mod handles;
mod numbers;
mod team;
mod threads;

pub use self::crew::{Crew, Membership};
pub use self::numbers::general;
pub use self::team::Team;
pub use self::threads::threads;
