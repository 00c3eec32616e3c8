//! What a host decides about locomotion.

use crate::bank::{Bank, ClipId};
use crate::clip::Playback;
use crate::error::{Error, Result};
use crate::range::{self, MAX_SPEED};

/// The clips that steered agents choose from, and how they choose, for
/// [`Crowd::set_locomotion`](crate::Crowd::set_locomotion).
///
/// Looping clips are sorted by their measured speed and turn rate. Those that go straight ahead are the gaits, one that
/// stands is the idle, and those that turn are used on curves and for turning on the spot.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Locomotion {
    pub(super) clips: Option<Vec<ClipId>>,
    pub(super) idle: Option<ClipId>,
    pub(super) start: Option<ClipId>,
    pub(super) stop: Option<ClipId>,
    pub(super) starts_and_stops: bool,
    pub(super) blend_gaps: bool,
    pub(super) rates: [f64; 2],
    pub(super) hysteresis: f64,
    pub(super) max_turn_rate: f64,
    pub(super) fade: f64,
    pub(super) feedback: f64,
}

impl Default for Locomotion {
    fn default() -> Self {
        Self {
            clips: None,
            idle: None,
            start: None,
            stop: None,
            starts_and_stops: true,
            blend_gaps: true,
            rates: [0.6, 1.5],
            hysteresis: 0.15,
            max_turn_rate: 3.0 * std::f64::consts::PI,
            fade: 0.2,
            feedback: 3.0,
        }
    }
}

impl Locomotion {
    /// Every clip of the bank, and the defaults given below.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses from these clips alone. At least one must loop and travel.
    pub fn clips(self, clips: &[ClipId]) -> Self {
        Self { clips: Some(clips.to_vec()), ..self }
    }

    /// The clip to stand in. By default it is the stillest loop, and one with "idle" in its name comes first. With
    /// none, the slowest gait slows to a halt.
    pub fn idle(self, clip: ClipId) -> Self {
        Self { idle: Some(clip), ..self }
    }

    /// The one-shot that sets off from standing. By default it is one that does so and has "start" in its name.
    pub fn start(self, clip: ClipId) -> Self {
        Self { start: Some(clip), ..self }
    }

    /// The one-shot that comes to a stand. By default it is one that does so and has "stop" in its name.
    pub fn stop(self, clip: ClipId) -> Self {
        Self { stop: Some(clip), ..self }
    }

    /// Whether start and stop clips are used, as they are by default. Without them agents answer sooner.
    pub fn starts_and_stops(self, starts_and_stops: bool) -> Self {
        Self { starts_and_stops, ..self }
    }

    /// Whether speeds that lie too far from any clip's are made by blending two, as they are by default.
    pub fn blend_gaps(self, blend_gaps: bool) -> Self {
        Self { blend_gaps, ..self }
    }

    /// The slowest and fastest that a gait is played: 0.6 and 1.5 by default.
    pub fn rates(self, lowest: f64, highest: f64) -> Self {
        Self { rates: [lowest, highest], ..self }
    }

    /// How far past the border between two gaits, in metres a second, an agent keeps the one that it has: 0.15.
    pub fn hysteresis(self, hysteresis: f64) -> Self {
        Self { hysteresis, ..self }
    }

    /// The fastest turn, in radians a second: 3π, which is half a turn in a third of a second.
    pub fn max_turn_rate(self, max_turn_rate: f64) -> Self {
        Self { max_turn_rate, ..self }
    }

    /// The seconds that a change of gait takes, and so the least time between two: 0.2.
    pub fn fade(self, seconds: f64) -> Self {
        Self { fade: seconds, ..self }
    }

    /// The metres a second that are added for each metre that an agent is from its wanted position: 3.
    pub fn feedback(self, per_second: f64) -> Self {
        Self { feedback: per_second, ..self }
    }

    pub(super) fn check(&self, bank: &Bank) -> Result<()> {
        range::between("the lowest rate", self.rates[0], 0.01, 1.0)?;
        range::between("the highest rate", self.rates[1], 1.0, 100.0)?;
        range::between("the hysteresis", self.hysteresis, 0.0, MAX_SPEED)?;
        range::between("the greatest turn rate", self.max_turn_rate, 0.0, MAX_SPEED)?;
        range::between("the fade", self.fade, 0.0, 60.0)?;
        range::between("the feedback", self.feedback, 0.0, 1e3)?;
        self.clips.iter().flatten().try_for_each(|&clip| bank.clip(clip).map(drop))?;
        self.idle.map(|clip| bank.clip(clip)).transpose()?;
        for (role, clip) in [("start", self.start), ("stop", self.stop)] {
            let clip = clip.map(|clip| bank.clip(clip)).transpose()?;
            if let Some(clip) = clip.filter(|clip| clip.playback() != Playback::Once) {
                return Err(Error::argument(format!("the {role} clip {:?} never ends", clip.name()))
                    .with_help("bake it with playback \"once\""));
            }
        }
        Ok(())
    }
}
