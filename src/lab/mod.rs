//! Tools that measure the engine and try to break it. They are not part of the public API.
pub mod baseline;
pub mod measure;
mod random;
pub mod reference;
pub mod streaming;
pub mod stress;
pub mod timer;
