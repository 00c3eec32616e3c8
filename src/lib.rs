//! Moves crowds by their animation's root motion.

mod error;
mod output;

mod clip;
#[cfg(feature = "import")]
mod import;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use clip::{
    CheckSettings, Clip, ClipRange, ClipSettings, Fault, Finding, Forward, Marker, Measurements, MotionSource,
    Playback, RootLock, RootTrack, Share, Up,
};

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "import")]
pub use import::{Importer, import_clips};
