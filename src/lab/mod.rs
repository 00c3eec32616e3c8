//! Tools that measure the engine and try to break it. They are not part of the public API.
pub mod baseline;
pub mod measure;
#[cfg(feature = "cli")]
mod random;
pub mod reference;
pub mod streaming;
#[cfg(feature = "cli")]
pub mod stress;
pub mod timer;
