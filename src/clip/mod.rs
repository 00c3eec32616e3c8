//! From a root as authored to a baked clip, with its measurements and checks.

mod bake;
mod baked;
mod builtin;
mod check;
mod check_source;
mod choices;
mod contacts;
mod cycle;
mod feet;
mod finding;
mod footing;
mod joints;
mod math;
mod measure;
mod mirror;
mod resample;
mod sample;
mod settings;
mod source;
mod spike;
mod split;
mod take;
#[cfg(test)]
mod tests;
mod track;
mod yaw;

pub(crate) use baked::BakedKey;
pub use baked::{Clip, Marker, Playback};
pub(crate) use builtin::builtin;
#[cfg(feature = "scenario")]
pub(crate) use choices::parse_unit;
pub use choices::{ClipRange, Forward, MotionSource, RootLock, Share, Up};
pub use finding::{CheckSettings, Fault, Finding};
pub(crate) use footing::Footing;
#[cfg(feature = "follow")]
pub(crate) use footing::LEAST_TRAVEL;
#[cfg(feature = "import")]
pub(crate) use joints::{Basis, JointTake};
pub use measure::Measurements;
#[cfg(feature = "import")]
pub(crate) use resample::exact_grid;
#[cfg(feature = "cli")]
pub(crate) use sample::TracePoint;
pub use settings::ClipSettings;
pub use source::ClipSource;
#[cfg(feature = "import")]
pub(crate) use spike::false_turns;
pub use track::RootTrack;
pub(crate) use track::{Feet, MAX_KEYS};
#[cfg(feature = "import")]
pub(crate) use track::{Hips, OtherUp, Rotations, Source};
