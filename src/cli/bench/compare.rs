//! Comparing with a saved result.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::report::{Measured, Report, Settings};
use super::verdict::{self, Speed, Verdict};
use crate::error::{Error, Result};
use crate::import::text::read_text;

/// The rounds behind a saved result that does not give them: the fewest that a scene is timed for.
const USUAL_ROUNDS: usize = 9;

/// What `--compare` holds a run to.
pub(super) struct Gate {
    saved: Saved,
    /// 0.1 allows a slowdown of a tenth.
    tolerance: f64,
    pub is_strict: bool,
}

#[derive(Deserialize)]
struct Saved {
    schema: u32,
    processor: Option<String>,
    settings: Option<Settings>,
    results: Vec<Before>,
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
    rounds: Option<usize>,
    p99_ms: Option<f64>,
    bytes_per_agent: Option<f64>,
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
    pub verdict: Verdict,
    /// The names of the checks with each verdict.
    pub failed: Vec<&'static str>,
    pub undecided: Vec<&'static str>,
    /// How many times the case was measured.
    pub attempts: usize,
    #[serde(skip)]
    pub checks: Vec<Check>,
}

/// One figure, set against the saved one.
pub(super) struct Check {
    name: &'static str,
    pub verdict: Verdict,
    /// Whether it is a timing, which another measurement may overturn.
    is_timed: bool,
    /// Whether it failed in this measurement, whatever became of that verdict.
    is_over_limit: bool,
    /// What changed, in words that follow the case's name.
    pub text: String,
}

impl Check {
    fn timed(name: &'static str, verdict: Verdict, text: String) -> Self {
        Self { name, verdict, is_timed: true, is_over_limit: verdict == Verdict::Failed, text }
    }

    fn exact(name: &'static str, verdict: Verdict, text: String) -> Self {
        Self { is_timed: false, ..Self::timed(name, verdict, text) }
    }
}

impl Change {
    /// Whether no further measurement could change the verdict.
    pub(super) fn is_certain(&self) -> bool {
        self.verdict == Verdict::Passed
            || self.checks.iter().any(|check| !check.is_timed && check.verdict == Verdict::Failed)
    }

    /// Marks down to undecided the timings that failed here but not in the measurement before.
    pub(super) fn confirm_with(&mut self, earlier: &Self) {
        for check in self.checks.iter_mut().filter(|check| check.is_timed && check.verdict == Verdict::Failed) {
            if !earlier.checks.iter().any(|other| other.name == check.name && other.is_over_limit) {
                check.verdict = Verdict::Undecided;
            }
        }
        self.sum_up();
    }

    fn sum_up(&mut self) {
        let names =
            |verdict| self.checks.iter().filter(|check| check.verdict == verdict).map(|check| check.name).collect();
        self.failed = names(Verdict::Failed);
        self.undecided = names(Verdict::Undecided);
        self.verdict = self.checks.iter().map(|check| check.verdict).max().unwrap_or(Verdict::Passed);
        self.regressed = self.verdict == Verdict::Failed;
    }
}

impl Saved {
    fn read(path: &Path) -> Result<Self> {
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
        Ok(saved)
    }

    fn find(&self, case: &Case) -> Option<&Before> {
        self.results.iter().find(|before| {
            (before.agents, before.threads, before.chunk) == (case.agents, case.threads, case.chunk)
                && before.scene == case.scene
                && before.backend == case.backend.to_string()
        })
    }

    /// Refuses cases of which it has nothing to say or, if `is_strict`, not everything.
    fn check_covers(&self, cases: &[&Case], settings: &Settings, is_strict: bool) -> Result<()> {
        let help = "give the input, --scene, --agents, --threads, --chunk and --backend that it was saved with";
        if cases.iter().all(|case| self.find(case).is_none()) {
            return Err(Error::data("it holds none of the cases that this run would measure").with_help(help));
        }
        if !is_strict {
            return Ok(());
        }
        let lacks = |what: String| {
            Error::data(format!("--strict needs {what}")).with_help("write it with `rootstep bench --save FILE`")
        };
        let saved = self.settings.as_ref().ok_or_else(|| lacks("its `settings`".to_owned()))?;
        if let Some(flag) = saved.difference(settings) {
            return Err(Error::data(format!("it was saved with another {flag}, so --strict cannot compare the runs"))
                .with_help("give the flags that its `settings` show"));
        }
        for case in cases {
            let before = self.find(case).ok_or_else(|| lacks(format!("a result for {case}")).with_help(help))?;
            if [before.p99_ms, before.bytes_per_agent].iter().any(|figure| figure.is_none_or(|figure| figure <= 0.0)) {
                return Err(lacks(format!("a `p99_ms` and a `bytes_per_agent` above zero for {case}")));
            }
        }
        Ok(())
    }
}

impl Gate {
    /// `tolerance` is in percent.
    pub(super) fn read(
        path: &Path,
        cases: &[&Case],
        settings: &Settings,
        tolerance: f64,
        is_strict: bool,
    ) -> Result<Self> {
        let saved = Saved::read(path)?;
        saved.check_covers(cases, settings, is_strict).map_err(|error| error.at(path.display()))?;
        Ok(Self { saved, tolerance: tolerance / 100.0, is_strict })
    }

    pub(super) fn change(&self, now: &Measured) -> Option<Change> {
        let before = self.saved.find(&now.case)?;
        let speed = Speed {
            ratio: now.ns_per_agent / before.ns_per_agent,
            noise: [before.noise, now.noise],
            rounds: [before.rounds.unwrap_or(USUAL_ROUNDS), now.rounds],
            yardsticks: [now.per_entity_ns / before.per_entity_ns, now.streaming_ns / before.streaming_ns],
        };
        let (verdict, allowed) =
            if self.is_strict { speed.strictly(self.tolerance) } else { speed.leniently(self.tolerance) };
        let change = speed.ratio - 1.0;
        let mut text = format!(
            "went from {:.2} to {:.2} ns an agent: {:+.0}%",
            before.ns_per_agent,
            now.ns_per_agent,
            change * 100.0
        );
        text += &match verdict {
            Verdict::Undecided => format!(", give or take {:.0}%", speed.error() * 100.0),
            _ => format!(", with {:.0}% allowed", allowed * 100.0),
        };
        let mut checks = vec![Check::timed("speed", verdict, text)];
        if self.is_strict {
            checks.extend(self.strict_checks(before, now, &speed)?);
        }
        let mut change = Change {
            case: now.case.clone(),
            saved_ns_per_agent: before.ns_per_agent,
            ns_per_agent: now.ns_per_agent,
            change,
            allowed,
            regressed: false,
            verdict,
            failed: Vec::new(),
            undecided: Vec::new(),
            attempts: 1,
            checks,
        };
        change.sum_up();
        Some(change)
    }

    fn strict_checks(&self, before: &Before, now: &Measured, speed: &Speed) -> Option<[Check; 3]> {
        let p99 = before.p99_ms?;
        let bytes = before.bytes_per_agent?;
        let replayed = now.replayed_p99_ms.unwrap_or(now.p99_ms);
        Some([
            Check::timed(
                "tail",
                speed.tail(now.p99_ms / p99, replayed / p99, self.tolerance),
                format!("has a longer tail: p99 went from {p99:.4} to {:.4} ms", now.p99_ms),
            ),
            Check::exact(
                "memory",
                verdict::memory(now.bytes_per_agent / bytes),
                format!("takes more memory: it went from {bytes:.1} to {:.1} bytes an agent", now.bytes_per_agent),
            ),
            Check::exact(
                "hash",
                if before.hash == now.hash { Verdict::Passed } else { Verdict::Failed },
                format!("has a changed hash: it went from {} to {}", before.hash, now.hash),
            ),
        ])
    }

    /// Ways in which the two runs are not alike, and slowdowns that were let through.
    pub(super) fn doubts(&self, report: &Report) -> Vec<String> {
        let mut doubts = Vec::new();
        if let Some(other) = self.saved.processor.as_ref().filter(|&other| *other != report.machine.processor) {
            doubts.push(format!("the saved result is from another processor: {other}"));
        }
        if self.is_strict {
            return doubts;
        }
        let difference = self.saved.settings.as_ref().map(|settings| settings.difference(&report.settings));
        if let Some(Some(flag)) = difference {
            doubts.push(format!("the saved result was measured with another {flag}, so hashes are not compared"));
        }
        for now in &report.results {
            match self.saved.find(&now.case) {
                None => doubts.push(format!("{} is not in the saved result", now.case)),
                Some(before) if before.hash != now.hash && difference == Some(None) => {
                    doubts.push(format!("the hash of {} has changed from {} to {}", now.case, before.hash, now.hash));
                }
                Some(_) => {}
            }
        }
        for change in report.comparison.iter().filter(|change| !change.regressed && change.change > self.tolerance) {
            let percent = change.change * 100.0;
            doubts.push(format!(
                "{} is {percent:.0}% slower, which noise may explain; --strict would not assume so",
                change.case
            ));
        }
        doubts
    }
}

impl Before {
    fn is_sound(&self) -> bool {
        self.ns_per_agent.min(self.per_entity_ns).min(self.streaming_ns) > 0.0 && self.noise >= 0.0
    }
}
