//! Seeded, awkward runs, checked against the crowd's invariants, the reference, and twins that are run other ways.
//!
//! A run is a series of rounds. Each is made from its own seed alone, so a violation an hour into a soak comes back in
//! the first round of a run that starts from that seed.

mod controls;
mod figures;
mod orders;
mod refusals;
mod round;
mod stage;
mod twins;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use self::figures::figures;
use self::round::Round;
pub use self::stage::{random_clips, random_world};
use super::random::Random;
use super::reference::{Mismatch, Tally};
use crate::{Error, Options, Result, Scene};

/// One random round in this many begins with a short run of figures.
const WITH_FIGURES: u64 = 8;

/// What to run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// The first round's seed.
    pub seed: u64,
    /// A built-in scene, in place of random clips, worlds and commands.
    pub scene: Option<Scene>,
    /// The crowd's size, in place of an awkward one for each round.
    pub agents: Option<usize>,
    /// How the crowd that is held to the reference is run.
    pub options: Options,
    /// Leaves out walls' heights and the host's finer controls. A seed then keeps its round when more of those are added.
    pub basic: bool,
}

/// What a run did and found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Rounds begun.
    pub rounds: u64,
    /// Frames in all of them.
    pub frames: u64,
    /// Agents stepped, not counting the twins'.
    pub agent_steps: u64,
    /// Commands given.
    pub commands: u64,
    /// Bad commands that were refused.
    pub refusals: u64,
    /// What the reference compared.
    pub tally: Tally,
    /// What ended the run, if anything did.
    pub violation: Option<Violation>,
}

/// The first thing that was wrong, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The seed of its round.
    pub seed: u64,
    /// The step of that round, from 1.
    pub frame: u64,
    /// What was wrong.
    pub finding: Finding,
}

/// A value that is not what a check says that it should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The check: the invariants, the reference, a refusal or a twin.
    pub check: Box<str>,
    /// The step or command that came just before.
    pub after: Box<str>,
    /// The agent's stable number, unless it concerns the whole crowd.
    pub agent: Option<u64>,
    /// The field's name.
    pub field: Box<str>,
    /// The right value.
    pub expected: Box<str>,
    /// The crowd's.
    pub actual: Box<str>,
}

impl Finding {
    fn new(check: impl Display, mismatch: Mismatch) -> Self {
        let Mismatch { agent, field, expected, actual } = mismatch;
        let [check, field, expected, actual] = [check.to_string(), field, expected, actual].map(Box::from);
        Self { check, after: Box::default(), agent: Some(agent), field, expected, actual }
    }

    fn of_crowd(check: impl Display, field: impl Display, expected: impl Display, actual: impl Display) -> Self {
        Self { agent: None, ..Self::new(check, Mismatch::new(0, field, expected, actual)) }
    }

    fn refused(command: &str, error: &Error) -> Self {
        Self::of_crowd("sound commands", "result", "accepted", error).after(command)
    }

    /// From what [`Crowd::check`](crate::Crowd::check) says, which begins with the agent where there is one.
    fn unsound(error: &Error) -> Self {
        let named = error.message().strip_prefix("agent ").and_then(|rest| rest.split_once(": "));
        let (agent, fault) = named.map_or((None, error.message()), |(number, fault)| (number.parse().ok(), fault));
        Self { agent, ..Self::of_crowd("invariants", "state", "sound", fault) }
    }

    fn after(self, what: impl Display) -> Self {
        Self { after: what.to_string().into(), ..self }
    }
}

/// Runs rounds until there is a violation or `go_on`, which is asked before each frame, says to stop.
///
/// # Errors
/// If the plan's options or size are refused.
pub fn run(plan: &Plan, mut go_on: impl FnMut(&Report) -> bool) -> Result<Report> {
    let (builtin, mut report, mut seed) = (crate::clip::builtin(false)?, Report::default(), plan.seed);
    loop {
        let mut round = Round::new(plan, &builtin, seed)?;
        if plan.scene.is_none()
            && seed.is_multiple_of(WITH_FIGURES)
            && let Some(violation) = figures(seed, plan.options)?
        {
            return Ok(Report { violation: Some(violation), ..report });
        }
        for frame in 0..round.frames {
            if !go_on(&report) {
                return Ok(report);
            }
            report.rounds += u64::from(frame == 0);
            report.frames += 1;
            let checked = catch_unwind(AssertUnwindSafe(|| round.frame(frame, &mut report)));
            let panicked = || Finding::of_crowd("invariants", "panicked", false, true).after("a command or a step");
            if let Err(finding) = checked.unwrap_or_else(|_| Err(panicked())) {
                return Ok(Report { violation: Some(Violation { seed, frame: frame + 1, finding }), ..report });
            }
        }
        // Short enough to type, and to pass through any JSON reader.
        seed = Random::new(!seed).bits() >> 16;
    }
}
