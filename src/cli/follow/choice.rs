//! A loop that was made from a raw clip, and why.

use std::path::PathBuf;

use crate::cli::clip_files::{ClipFile, Origin};
use crate::clip::{Clip, ClipSettings, Playback};

/// In metres a second.
const FASTEST_WALK: f64 = 2.2;

/// A clip as it was read, with what it takes to bake it again.
#[derive(Clone, Copy)]
pub(super) struct Raw<'a> {
    pub file: &'a ClipFile,
    pub clip: &'a Clip,
    pub origin: &'a Origin,
}

/// A loop, or why there is none.
pub(super) type Verdict<T = Choice> = Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Role {
    Idle,
    /// It goes straight ahead.
    Gait,
    /// It goes straight, but sideways or back.
    Step,
    Curve,
    /// It is left for locomotion to sort.
    AsGiven,
}

#[derive(Clone)]
pub(super) struct Choice {
    pub clip: Clip,
    pub role: Role,
    /// What was done to make it, in the order that it was done.
    pub reasons: Vec<String>,
    pub file: PathBuf,
    /// Its index, in a file that has several.
    pub animation: Option<usize>,
    pub settings: ClipSettings,
}

impl Choice {
    pub(super) fn is_walk(&self) -> bool {
        self.role == Role::Gait && speed(&self.clip) <= FASTEST_WALK
    }
}

impl Raw<'_> {
    pub(super) fn bake(&self, role: Role, settings: ClipSettings, reasons: Vec<String>) -> Verdict {
        let clip = self.origin.track.bake(self.clip.name(), &settings).map_err(|error| error.message().to_owned())?;
        Ok(Choice { clip, role, reasons, settings, ..self.as_given() })
    }

    pub(super) fn as_given(&self) -> Choice {
        Choice {
            clip: self.clip.clone(),
            role: Role::AsGiven,
            reasons: Vec::new(),
            file: self.file.path.clone(),
            animation: self.origin.animation.filter(|_| self.file.clips.len() > 1),
            settings: self.origin.settings.clone(),
        }
    }

    /// How tall its figure is, in metres.
    pub(super) fn stature(&self) -> f64 {
        self.origin.track.source.figure_height.unwrap_or(1.75)
    }

    pub(super) fn has_feet(&self) -> bool {
        self.origin.track.source.feet.is_some()
    }
}

pub(super) fn is_travelling_loop(clip: &Clip) -> bool {
    clip.playback() != Playback::Once && speed(clip) > 0.05
}

pub(super) fn is_straight_gait(clip: &Clip) -> bool {
    is_travelling_loop(clip) && bearing(clip).abs() < 0.3 && clip.turn().abs() < 0.2 * clip.duration()
}

/// The net metres a second of a loop.
pub(super) fn speed(clip: &Clip) -> f64 {
    let [x, _, z] = clip.travel();
    libm::hypot(x, z) / clip.duration().max(1e-9)
}

/// The way that a loop travels, in radians from the way that it faces.
pub(super) fn bearing(clip: &Clip) -> f64 {
    let [x, _, z] = clip.travel();
    libm::remainder(libm::atan2(x, z) - clip.turn() / 2.0, std::f64::consts::TAU)
}
