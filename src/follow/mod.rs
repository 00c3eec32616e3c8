//! Animating a crowd simulator's or a tracker's trajectories, and measuring how well the clips kept to them.
//!
//! A reader gathers rows into a [`Trajectory`]. The [`TrajectoryPlayer`] cuts it into visits, plans a smooth path and
//! a facing for each as its agent enters, and steers the agent along that plan.

mod facing;
mod filter;
mod ground;
mod heights;
mod path;
mod plan;
mod plausible;
mod player;
pub(crate) mod read;
mod report;
mod settings;
mod slide;
mod steering;
mod styles;
mod tally;
mod trajectory;
mod visits;

pub use self::player::TrajectoryPlayer;
pub use self::report::FollowReport;
#[cfg(feature = "cli")]
pub(crate) use self::report::Moment;
pub use self::settings::{FollowSettings, GroundAxes, Heights, TrajectorySettings};
pub use self::trajectory::Trajectory;
