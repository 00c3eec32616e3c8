//! Checking a scenario's expectations as it runs.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cli::console;
use crate::scenario::Simulation;

/// What has come of them, as `run --json` gives it.
#[derive(Clone, Default, Serialize)]
pub(super) struct Expectations {
    /// The first failure of each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed_expectations: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unchecked_expectations: Vec<String>,
    /// By its place in the file: its first failure, and in how many frames it has failed.
    #[serde(skip)]
    failures: BTreeMap<usize, (String, u64)>,
}

impl Expectations {
    /// Notes those that the present frame does not meet.
    pub(super) fn check(&mut self, simulation: &Simulation) {
        for (place, sentence) in simulation.unmet_by_place() {
            self.failures.entry(place).or_insert((sentence, 0)).1 += 1;
        }
    }

    /// Sums up a run that began at `start`, and has ended.
    pub(super) fn finish(&mut self, simulation: &Simulation, start: f64) {
        let sentence = |(first, frames): &(String, u64)| match frames - 1 {
            0 => first.clone(),
            more => format!("{first}; it fails in {} too", console::counted(more, "later frame")),
        };
        self.failed_expectations = self.failures.values().map(sentence).collect();
        self.unchecked_expectations = simulation.unchecked_expectations(start);
    }

    /// Prints what was not checked and what failed, and says whether all that were checked held.
    pub(super) fn report(&self) -> bool {
        for reason in &self.unchecked_expectations {
            console::warn(format_args!("expectation not wholly checked: {reason}"));
        }
        for failure in &self.failed_expectations {
            console::note(format_args!("expectation failed: {failure}"));
        }
        self.failed_expectations.is_empty()
    }
}
