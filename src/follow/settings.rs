//! What a host decides about reading a trajectory, and about following it.

use crate::error::Result;
use crate::locomotion::Locomotion;
use crate::range;
use crate::spelling::spelled;

/// The two of a file's axes that lie on the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GroundAxes {
    /// As on a map, with z up. The file's x and y become our x and −z.
    Xy,
    /// Our own, with y up.
    Xz,
}

/// What a file's heights are of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Heights {
    /// The floor, on which agents then stand.
    Floor,
    /// A tracked head. Each person's own height is taken off.
    Head,
    /// Nothing of use. Every agent stands at zero.
    Ignore,
}

spelled!(GroundAxes, "a ground plane", Xy = "xy", Xz = "xz");
spelled!(Heights, "a kind of height", Floor = "floor", Head = "head", Ignore = "ignore");

/// How to read a [`Trajectory`](super::Trajectory), where its file does not say or is wrong.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct TrajectorySettings {
    pub(super) fps: Option<f64>,
    pub(super) unit: Option<f64>,
    pub(super) columns: Option<String>,
    pub(super) ground: Option<GroundAxes>,
    pub(super) heights: Option<Heights>,
}

impl TrajectorySettings {
    /// Everything comes from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// The file's frames in a second.
    pub fn fps(self, fps: f64) -> Self {
        Self { fps: Some(fps), ..self }
    }

    /// The metres in one of the file's units.
    pub fn unit(self, metres_per_unit: f64) -> Self {
        Self { unit: Some(metres_per_unit), ..self }
    }

    /// The names of the columns in order, such as `frame,id,x,-,y`. A `-` skips one.
    pub fn columns(self, names: impl Into<String>) -> Self {
        Self { columns: Some(names.into()), ..self }
    }

    /// The axes that lie on the ground. By default they are told by how y and z vary along each path.
    pub fn ground(self, ground: GroundAxes) -> Self {
        Self { ground: Some(ground), ..self }
    }

    /// What the heights are of. By default they are of heads if the lowest lie from 0.8 to 2.3 m.
    pub fn heights(self, heights: Heights) -> Self {
        Self { heights: Some(heights), ..self }
    }

    pub(super) fn column_names(&self) -> Option<Vec<&str>> {
        self.columns.as_ref().map(|names| names.split(',').map(str::trim).collect())
    }
}

/// How a [`TrajectoryPlayer`](super::TrajectoryPlayer) animates its agents.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct FollowSettings {
    pub(super) dt: Option<f64>,
    pub(super) smoothing: f64,
    pub(super) max_gap: Option<f64>,
    pub(super) infer_facing: bool,
    pub(super) plant_feet: bool,
    pub(super) seed: u64,
    pub(super) size_spread: f64,
    pub(super) styles: Vec<Locomotion>,
}

impl Default for FollowSettings {
    fn default() -> Self {
        Self {
            dt: None,
            smoothing: 0.6,
            max_gap: None,
            infer_facing: false,
            plant_feet: true,
            seed: 0,
            size_spread: 0.05,
            styles: Vec::new(),
        }
    }
}

impl FollowSettings {
    /// The defaults given below.
    pub fn new() -> Self {
        Self::default()
    }

    /// The seconds in a frame. By default the frames are the trajectory's own.
    pub fn dt(self, seconds: f64) -> Self {
        Self { dt: Some(seconds), ..self }
    }

    /// The seconds over which paths are smoothed: 0.6.
    pub fn smoothing(self, seconds: f64) -> Self {
        Self { smoothing: seconds, ..self }
    }

    /// Someone who is unseen for longer leaves, and enters again: 2 s, or three of the file's intervals.
    pub fn max_gap(self, seconds: f64) -> Self {
        Self { max_gap: Some(seconds), ..self }
    }

    /// Whether the way to face is worked out from each path even where the file has headings. By default it is not.
    pub fn infer_facing(self, infer_facing: bool) -> Self {
        Self { infer_facing, ..self }
    }

    /// Whether agents whose clips have legs [plant their feet](crate::Settings::plant_feet). By default they do.
    pub fn plant_feet(self, plant_feet: bool) -> Self {
        Self { plant_feet, ..self }
    }

    /// With each person's id, it picks their style, phase and size: 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most by which an agent's scale differs from 1: 0.05.
    pub fn size_spread(self, size_spread: f64) -> Self {
        Self { size_spread, ..self }
    }

    /// Adds a style: clips that one agent may mix. Each agent keeps to one of the styles that is fast enough for it.
    ///
    /// With none, all use [`FollowSettings::locomotion`].
    pub fn style(mut self, locomotion: Locomotion) -> Self {
        self.styles.push(locomotion);
        self
    }

    /// What to make a style from. A recorded path cannot wait for an agent, so gaits change sooner and stretch
    /// further than in a game.
    pub fn locomotion() -> Locomotion {
        Locomotion::new().rates(0.5, 1.6).hysteresis(0.3).fade(0.15)
    }

    pub(crate) fn check(&self) -> Result<()> {
        range::between("--smoothing", self.smoothing, 0.0, 60.0)?;
        range::between("--dt", self.dt.unwrap_or(1.0), 1e-4, 60.0)?;
        range::between("--max-gap", self.max_gap.unwrap_or(0.0), 0.0, 3600.0)?;
        range::between("--size-spread", self.size_spread, 0.0, 0.5).map(drop)
    }
}
