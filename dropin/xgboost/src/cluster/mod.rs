//! XGBoost's tracker and communicator. The tracker only introduces the workers, who then form the engine's ring.

pub mod communicator;
mod messages;
pub mod reduction;
pub mod tracker;
