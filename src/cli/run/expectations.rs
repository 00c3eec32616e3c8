//! Checking a scenario's expectations as it runs.

use crate::cli::console;
use crate::scenario::Simulation;

/// Failures after this many are only counted.
const MOST_SHOWN: u64 = 20;

#[derive(Default)]
pub(super) struct Expectations {
    failures: u64,
}

impl Expectations {
    /// Reports those that the present frame does not meet.
    pub(super) fn check(&mut self, simulation: &Simulation) {
        for failure in simulation.unmet_expectations() {
            self.failures += 1;
            if self.failures <= MOST_SHOWN {
                console::note(format_args!("expectation failed: {failure}"));
            }
        }
    }

    /// Sums up a run that has ended, and says whether every expectation held.
    pub(super) fn have_held(&self, simulation: &Simulation) -> bool {
        if let Some(time) = simulation.last_expectation().filter(|&time| !simulation.has_reached(time)) {
            console::warn(format_args!("the run ended before {time} s, so not every expectation was checked"));
        }
        if self.failures > MOST_SHOWN {
            console::note(format_args!(
                "expectations failed {} more",
                console::counted(self.failures - MOST_SHOWN, "time")
            ));
        }
        self.failures == 0
    }
}
