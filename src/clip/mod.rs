//! From a root as authored to a baked clip, with its measurements and checks.

mod baked;

pub(crate) use baked::BakedKey;
pub use baked::{Clip, Marker, Playback};
