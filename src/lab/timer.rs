//! Stage times, as the benches take them.

use crate::error::Result;
use crate::feature::Stage;
use crate::scenario::Simulation;
use crate::timing::{COMMANDS, OTHER, Recording, name};

/// Every stage, in the order of reports.
const STAGES: [Stage; 14] = {
    use Stage::*;
    [Decide, Plain, Schedule, Advance, Events, Extract, Mix, Warp, Apply, Walls, Terrain, Offset, Ground, Attach]
};

/// Every name that [`Frame::stages`] can give, in its order.
pub fn names() -> impl Iterator<Item = &'static str> {
    [COMMANDS].into_iter().chain(STAGES.map(name)).chain([OTHER])
}

/// A frame of a simulation that was run under the timer.
#[derive(Debug)]
pub struct Frame(Recording);

impl Frame {
    /// Runs the next frame.
    pub fn record(simulation: &mut Simulation) -> Result<Self> {
        Recording::of_frame(simulation).map(Self)
    }

    /// Nanoseconds of wall time in the commands, in each stage that ran, and in the rest of the step.
    pub fn stages(&self) -> Vec<(String, f64)> {
        self.0.stages().into_iter().map(|(name, time)| (name.to_owned(), time)).collect()
    }
}
