//! Moves crowds by their animation's root motion.

mod envelope;
mod error;
mod memory;
mod output;
mod range;
mod spelling;

mod bank;
mod crowd;
mod kernel;
mod locomotion;
mod simd;
mod store;
mod world;

mod clip;
#[cfg(feature = "import")]
mod import;

mod scenario;

#[doc(hidden)]
pub mod lab;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use bank::{Bank, ClipId, ClipView, Delta};
pub use crowd::{
    Agent, Apply, Approach, Attach, Blend, BlendSpace, Chunk, Crowd, Extraction, Instance, Montage, Move, Movement,
    Offset, OffsetMode, Options, Play, Settings, Snapshot, Spawn, Steer, Step, Teleport, Transform, Warp, Weighted,
};
pub use kernel::{Event, EventKind};
pub use locomotion::Locomotion;
pub use scenario::{Scenario, Scene, Simulation};
pub use simd::Backend;
pub use store::{AgentId, Heading};
pub use world::{Terrain, World};

pub use clip::{
    CheckSettings, Clip, ClipRange, ClipSettings, Fault, Finding, Forward, Marker, Measurements, MotionSource,
    Playback, RootLock, RootTrack, Share, Up,
};

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "import")]
pub use import::{Importer, import_clips};
