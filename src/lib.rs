//! Moves crowds by their animation's root motion: fast, exact at any frame rate, and the same to the bit on every
//! processor.
//!
//! A [`RootTrack`], imported or built in code, is baked into a [`Clip`]. Clips go into a [`Bank`]. A [`Crowd`] holds
//! agents that play them, and [`Crowd::step`] moves those agents. Start with [`Crowd`], which has an example.
//!
//! Axes are right-handed, with +Y up and +Z forward. Units are metres, seconds and radians, and positive yaw turns +Z
//! toward +X.
//!
//! | Feature | Adds |
//! |---|---|
//! | `import` | BVH, glTF and CSV clip files |
//! | `fbx` (default) | FBX clip files; needs a C compiler |
//! | `scenario` | Scenario files |
//! | `follow` | Following trajectory files, with `scenario` |
//! | `sqlite` (default) | JuPedSim's SQLite files, with `follow`; needs a C compiler |
//! | `lab` | `Comparison`, and what the benches use, which is no part of the public API |
//! | `cli` (default) | The binary, with `import`, `scenario`, `follow` and `lab` |

mod error;
mod file_header;
mod memory;
mod output;
mod range;
mod spelling;
#[cfg(feature = "cli")]
mod wording;

mod bank;
mod crowd;
mod feature;
mod figure;
mod locomotion;
mod playback;
mod simd;
mod skeleton;
mod snapshot;
mod step;
mod store;
mod world;

mod clip;
#[cfg(feature = "import")]
mod import;

mod scenario;
mod timing;

#[cfg(feature = "cli")]
mod export;
#[cfg(feature = "follow")]
mod follow;
#[cfg(feature = "cli")]
mod record;

#[cfg(feature = "lab")]
#[doc(hidden)]
pub mod lab;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use bank::{Bank, ClipId, ClipView, Delta};
pub use crowd::{
    Agent, Apply, Approach, Attach, Blend, BlendSpace, Chunk, Crowd, Extraction, FacingShortfall, Ground,
    Inertialization, Instance, Montage, MontageChange, Move, Movement, Offset, OffsetMode, Options, Play, Reach,
    Settings, Space, Spawn, Steer, Step, Teleport, Transform, Warp, Weighted,
};
#[cfg(feature = "lab")]
pub use lab::reference::{Comparison, Mismatch};
pub use locomotion::Locomotion;
pub use playback::{Event, EventKind};
pub use scenario::{Scenario, Scene, Simulation};
pub use simd::Backend;
pub use skeleton::{Figure, Joint, Limb};
pub use snapshot::Snapshot;
pub use store::{AgentId, Heading};
pub use world::{Terrain, World};

pub use clip::{
    CheckSettings, Clip, ClipRange, ClipSettings, ClipSource, Fault, Finding, Forward, Marker, Measurements,
    MotionSource, Playback, RootLock, RootTrack, Share, Up,
};

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "follow")]
pub use follow::{FollowReport, FollowSettings, GroundAxes, Heights, Trajectory, TrajectoryPlayer, TrajectorySettings};
#[cfg(feature = "import")]
pub use import::{Importer, import_clips};

/// Runs the Rust examples of the README and the manual as tests. `.ci/manual-check` fails if a page is missing here.
#[cfg(all(doctest, feature = "cli"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;

    #[doc = include_str!("../docs/guides/figures.md")]
    struct Figures;

    #[doc = include_str!("../docs/guides/in-your-engine.md")]
    struct InYourEngine;

    #[doc = include_str!("../docs/guides/profile.md")]
    struct Profile;

    #[doc = include_str!("../docs/guides/stress.md")]
    struct Stress;

    #[doc = include_str!("../docs/reference/clips.md")]
    struct Clips;

    #[doc = include_str!("../docs/reference/locomotion.md")]
    struct Locomotion;

    #[doc = include_str!("../docs/reference/long-lived.md")]
    struct LongLived;

    #[doc = include_str!("../docs/reference/scenarios.md")]
    struct Scenarios;

    #[doc = include_str!("../docs/reference/trajectories.md")]
    struct Trajectories;

    #[doc = include_str!("../docs/reference/world.md")]
    struct World;
}
