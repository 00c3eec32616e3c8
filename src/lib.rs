//! Moves crowds by their animation's root motion.

mod error;
mod output;

mod clip;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use clip::{
    Clip, ClipRange, ClipSettings, Forward, Marker, MotionSource, Playback, RootLock, RootTrack, Share, Up,
};

pub use error::{Error, ErrorKind, Result};
