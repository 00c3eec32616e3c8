//! What the checks are asked for, and what they report.

use std::fmt;

use super::track::in_bounds;
use crate::error::{Error, Result};

/// A kind of fault. It prints and parses as a word such as `seam` or `no-travel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fault {
    /// The root starts away from the origin.
    Origin,
    /// The root starts turned from its rest rotation, or the figure is built facing another way than `forward`.
    Facing,
    /// The figure does not stand along +Y.
    Up,
    /// The figure or its travel has an implausible size.
    Size,
    /// The hips travel or turn on top of the root.
    Hips,
    /// A loop's pose, limbs or speed jump where it wraps.
    Seam,
    /// A nearly straight loop creeps sideways, or turns a little.
    Drift,
    /// The root leaps between two frames.
    Spike,
    /// The clip neither travels nor turns.
    NoTravel,
    /// One clip does not end as the next begins.
    Transition,
    /// The net distance is not the wanted one.
    Distance,
    /// The mean speed is not the wanted one.
    Speed,
}

/// One fault in a clip, with its figure and its fix.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub fault: Fault,
    /// Its size, in `unit`.
    pub figure: f64,
    /// `m`, `m/s` or `deg`.
    pub unit: &'static str,
    /// What is wrong, with the figure in it.
    pub message: String,
    /// How to mend it.
    pub fix: String,
}

impl Finding {
    pub(super) fn new(
        fault: Fault,
        (figure, unit): (f64, &'static str),
        message: String,
        fix: impl Into<String>,
    ) -> Self {
        Self { fault, figure, unit, message, fix: fix.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}\n  fix: {}", self.fault, self.message, self.fix)
    }
}

/// What to hold a clip to, beyond the checks that every clip gets.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct CheckSettings {
    pub(super) distance: Option<f64>,
    pub(super) speed: Option<f64>,
    pub(super) tolerance: f64,
    pub(super) allowed: Vec<Fault>,
}

impl Default for CheckSettings {
    fn default() -> Self {
        Self { distance: None, speed: None, tolerance: 0.05, allowed: Vec::new() }
    }
}

impl CheckSettings {
    /// No wanted distance or speed, and no fault allowed.
    pub fn new() -> Self {
        Self::default()
    }

    /// The net distance that the clip should cover.
    pub fn distance(self, metres: f64) -> Self {
        Self { distance: Some(metres), ..self }
    }

    /// The mean speed that the clip should have along its path.
    pub fn speed(self, metres_per_second: f64) -> Self {
        Self { speed: Some(metres_per_second), ..self }
    }

    /// How far the distance or speed may be off, as a share of what is wanted. The default is 0.05.
    pub fn tolerance(self, share: f64) -> Self {
        Self { tolerance: share, ..self }
    }

    /// Leaves a kind of fault unreported.
    pub fn allow(mut self, fault: Fault) -> Self {
        self.allowed.push(fault);
        self
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let values = [
            ("the wanted distance", self.distance),
            ("the wanted speed", self.speed),
            ("the tolerance", Some(self.tolerance)),
        ];
        for (what, value) in values {
            in_bounds(what, value.as_slice())?;
            if let Some(value) = value.filter(|&value| value < 0.0) {
                return Err(Error::argument(format!("{what} is {value}, but cannot be negative")));
            }
        }
        Ok(())
    }
}
