//! Comparing with a saved result.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::report::{Measured, Report};
use crate::error::{Error, Result};
use crate::import::text::read_text;

/// A slowdown counts once it is this many times the two runs' noise.
const CERTAINTY: f64 = 3.0;
/// The most slowdown that is put down to noise, so that a busy machine cannot hide everything.
const MOST_NOISE: f64 = 1.0;
/// The most slowdown that is put down to the machine, when the yardsticks have slowed too.
const MOST_DRIFT: f64 = 1.5;

#[derive(Deserialize)]
pub(super) struct Saved {
    schema: u32,
    processor: Option<String>,
    settings: Option<Settings>,
    results: Vec<Before>,
}

#[derive(Deserialize, PartialEq)]
struct Settings {
    seed: u64,
    hash_frames: u64,
}

#[derive(Deserialize)]
struct Before {
    scene: String,
    agents: u64,
    threads: usize,
    #[serde(default)]
    chunk: usize,
    backend: String,
    ns_per_agent: f64,
    #[serde(default)]
    noise: f64,
    per_entity_ns: f64,
    streaming_ns: f64,
    hash: String,
}

#[derive(Serialize)]
pub(super) struct Change {
    #[serde(flatten)]
    pub case: Case,
    pub saved_ns_per_agent: f64,
    pub ns_per_agent: f64,
    /// 0.2 is a fifth slower.
    pub change: f64,
    pub allowed: f64,
    pub regressed: bool,
}

impl Saved {
    /// Refuses a file that has nothing to say about any of `cases`.
    pub(super) fn read(path: &Path, cases: &[Case]) -> Result<Self> {
        let help = "write one with `rootstep bench --save FILE`";
        let refuse = |message: String| Error::data(message).at(path.display()).with_help(help);
        let text = read_text(path).map_err(|error| error.with_help(help))?;
        let saved: Self =
            serde_json::from_str(&text).map_err(|cause| refuse(format!("this is not a saved result: {cause}")))?;
        if saved.schema != 1 {
            return Err(refuse(format!("its schema is {}, and this version reads 1", saved.schema)));
        }
        if let Some(index) = saved.results.iter().position(|before| !before.is_sound()) {
            return Err(refuse(format!("results[{index}] has a time that is not above zero, or negative noise")));
        }
        if cases.iter().all(|case| saved.find(case).is_none()) {
            return Err(refuse("it holds none of the cases that this run would measure".to_owned())
                .with_help("give the --scene, --agents, --threads, --chunk and --backend that it was saved with"));
        }
        Ok(saved)
    }

    fn find(&self, case: &Case) -> Option<&Before> {
        self.results.iter().find(|before| {
            (before.agents, before.threads, before.chunk) == (case.agents, case.threads, case.chunk)
                && before.scene == case.scene.to_string()
                && before.backend == case.backend.to_string()
        })
    }

    /// `tolerance` is in percent.
    pub(super) fn change(&self, now: &Measured, tolerance: f64) -> Option<Change> {
        let before = self.find(&now.case)?;
        let drift = (now.per_entity_ns / before.per_entity_ns).max(now.streaming_ns / before.streaming_ns);
        let allowed = allowance([before.noise, now.noise], drift, tolerance / 100.0);
        let change = now.ns_per_agent / before.ns_per_agent - 1.0;
        Some(Change {
            case: now.case,
            saved_ns_per_agent: before.ns_per_agent,
            ns_per_agent: now.ns_per_agent,
            change,
            allowed,
            regressed: change > allowed,
        })
    }

    /// Ways in which the two runs are not alike.
    pub(super) fn doubts(&self, report: &Report) -> Vec<String> {
        let mut doubts = Vec::new();
        if let Some(other) = self.processor.as_ref().filter(|&other| *other != report.machine.processor) {
            doubts.push(format!("the saved result is from another processor: {other}"));
        }
        let settings = Settings { seed: report.settings.seed, hash_frames: report.settings.hash_frames };
        for now in &report.results {
            match self.find(&now.case) {
                None => doubts.push(format!("{} is not in the saved result", now.case)),
                Some(before) if before.hash != now.hash && self.settings.as_ref() == Some(&settings) => {
                    doubts.push(format!("the hash of {} has changed from {} to {}", now.case, before.hash, now.hash));
                }
                Some(_) => {}
            }
        }
        doubts
    }
}

impl Before {
    fn is_sound(&self) -> bool {
        self.ns_per_agent.min(self.per_entity_ns).min(self.streaming_ns) > 0.0 && self.noise >= 0.0
    }
}

/// The slowdown that noise within the runs, and the machine's drift between them, can account for.
fn allowance([before, now]: [f64; 2], drift: f64, tolerance: f64) -> f64 {
    (1.0 + tolerance.max((CERTAINTY * libm::hypot(before, now)).min(MOST_NOISE))) * drift.clamp(1.0, MOST_DRIFT) - 1.0
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { case, saved_ns_per_agent: before, ns_per_agent: now, .. } = self;
        let [change, allowed] = [self.change, self.allowed].map(|share| share * 100.0);
        write!(f, "{case} went from {before:.2} to {now:.2} ns an agent: {change:+.0}%, with {allowed:.0}% allowed")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_and_a_slower_machine_widen_the_allowance() {
        let percent = |noise, drift| (allowance(noise, drift, 0.1) * 100.0).round();
        assert_eq!(percent([0.01, 0.01], 1.0), 10.0);
        assert_eq!(percent([0.06, 0.08], 1.0), 30.0);
        assert_eq!(percent([3.0, 4.0], 1.0), 100.0);
        assert_eq!(percent([0.0, 0.0], 1.2), 32.0);
        assert_eq!(percent([0.0, 0.0], 0.5), 10.0);
        assert_eq!(percent([0.0, 0.0], 10.0), 65.0);
    }
}
