//! From a root as authored to a baked clip, with its measurements and checks.

mod bake;
mod baked;
mod choices;
mod settings;
mod track;

pub(crate) use baked::BakedKey;
pub use baked::{Clip, Marker, Playback};
pub(crate) use choices::parse_unit;
pub use choices::{ClipRange, Forward, MotionSource, RootLock, Share, Up};
pub use settings::ClipSettings;
pub use track::RootTrack;
pub(crate) use track::{Feet, Hips, MAX_KEYS, Source};
